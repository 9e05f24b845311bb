"""Which classes and samples are called wrongly. It applies to classes."""

from functools import partial

import numpy as np

from gridrun.analysis import class_rates, confusion, misclassified, roc
from gridrun.report import figures
from gridrun.report.exhibits import Exhibits, Figure, Listing, Section, rows_of
from gridrun.report.layout import COLOURS
from gridrun.report.subject import Subject

_MOST_ROWS = 60


def section(subject: Subject) -> Section | None:
    if not subject.results.classes:
        return None
    folded = bool(subject.found.get("decision"))
    return Section("Where does it go wrong?", [*_errors(subject)], folded=folded)


def _errors(subject: Subject) -> Exhibits:
    results, chosen = subject.results, subject.configuration
    counts, classes = confusion(results, None, chosen).to_numpy(), results.classes
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    texts = np.char.mod("%g", counts.round(1))
    if len(classes) <= _MOST_ROWS:
        caption = "Rows are true classes and columns are predictions, in samples. "
        if (counts % 1).any():
            caption += "One that the repeats call differently is shared out. "
        caption += "This section is about the chosen configuration, so it shares its optimism."
        title = "of the true class"
        draw = partial(figures.heat_map, classes, classes, shares, title, (0, 1), texts)
        yield Figure("confusion", "Confusion matrix", caption, draw)
    if not subject.found.get("decision"):  # or that section has these
        yield from _by_class(subject)
    if len(wrong := misclassified(results, None, chosen)):
        yield Listing(
            "misclassified",
            "Samples that were wrong every time",
            "One that nearly every configuration gets wrong may be mislabelled or unusual. "
            "Check it at the source: dropping it for being wrong would inflate the accuracy.",
            {"Sample": "", "Label": "", "Called": "", "Tests": ",d", "Wrong in grid": ".0%"},
            rows_of(wrong),
            12,
        )


def _by_class(subject: Subject) -> Exhibits:
    results, chosen = subject.results, subject.configuration
    if curves := roc(results, None, chosen):
        worst = sorted(curves, key=lambda name: curves[name].auc)[: len(COLOURS)]
        caption = "A class against the rest, within each fold, averaged over the folds."
        if len(worst) < len(curves):
            caption += f" Shown: the {len(worst)} hardest classes."
        shown = {name: curves[name] for name in curves if name in worst}
        yield Figure("roc", "ROC curve", caption, partial(figures.roc_curves, shown))
    yield Listing(
        "classes",
        "Sensitivity and specificity",
        "Of a class’s samples, the share found; of the other samples, the share not mistaken "
        "for it." + " No ROC is drawn: that takes a classifier with scores, and folds that test "
        "several classes together, since two folds’ scores cannot be compared." * (not curves),
        {"Class": "", "Sensitivity": ".1%", "Specificity": ".1%"},
        rows_of(class_rates(results, None, chosen).reset_index()),
    )
