"""How the grid's sizes, selectors and classifiers compare. It always applies."""

from functools import partial

import numpy as np

from gridrun.analysis import rivals
from gridrun.analysis.bootstrap import TIE
from gridrun.analysis.selections import agreement
from gridrun.report import figures
from gridrun.report.exhibits import Exhibits, Figure, Listing, Section, rows_of
from gridrun.report.figures import Curve
from gridrun.report.layout import COLOURS
from gridrun.report.subject import Subject
from gridrun.report.words import count

# How much a figure holds and stays readable. The tables have everything.
_MOST_PANELS, _MOST_BARS, _MOST_ROWS, _MOST_OVERLAPS, _MOST_POINTS = 12, 24, 60, 20, 60
_MOST_LISTED = 50_000  # configurations, in a table


def section(subject: Subject) -> Section:
    parts = (_sizes, _pairings, _ties, _selectors, _agreement)
    exhibits = [exhibit for part in parts for exhibit in part(subject)]
    alone = len(subject.arms) * len(subject.classifiers) == 1
    title = "How many genes?" if alone else "How many genes, and which methods?"
    return Section(title, exhibits, folded=alone)


def _only(shown: int, total: int, what: str) -> str:
    return f" Shown: the {shown} best of {total:,} {what}." if total > shown else ""


def _sizes(subject: Subject) -> Exhibits:
    results, panels = subject.results, {}
    arms = [subject.arm, *subject.arms[subject.arms != subject.arm][: _MOST_PANELS - 1]]
    classifiers = np.sort(subject.classifiers[: len(COLOURS)])
    for arm in arms:
        panel = {}
        for classifier in classifiers:
            at = subject.numbers[arm, :, classifier]
            at = at[results.distinct[at] & (results.n_genes[at] > 0)]  # for a log axis
            at = at[np.argsort(results.n_genes[at])][:: len(at) // _MOST_POINTS + 1]
            if len(at):
                errors = results.standard_errors(at)
                curve = Curve(results.n_genes[at], results.scores[at], errors)
                panel[results.classifiers[classifier]] = curve
        # All genes would be a lone point far to the right. The heat map has it.
        if any(curve.x.min() < results.data.sizes["gene"] for curve in panel.values()):
            panels[results.arms[arm]] = panel
    if any(len(curve.x) > 1 for panel in panels.values() for curve in panel.values()):
        yield Figure(
            "sizes",
            "Score against the number of genes",
            "Bands are one standard error, and lines are shifted a little so that none is "
            "hidden. Where a line is flat, more genes add nothing."
            + _only(_MOST_PANELS, len(subject.arms), "selectors")
            + _only(len(COLOURS), len(subject.classifiers), "classifiers"),
            partial(figures.curves, panels, **subject.scale),
        )


def _pairings(subject: Subject) -> Exhibits:
    results = subject.results
    arms = subject.arms[:_MOST_ROWS]
    classifiers = subject.classifiers[:30]
    scores = np.ma.masked_invalid(subject.scores[arms][..., classifiers])
    if len(arms) * len(classifiers) > 1:
        rows = [results.arms[arm] for arm in arms]
        columns = [results.classifiers[classifier] for classifier in classifiers]
        means = scores.mean(axis=1).filled(np.nan)
        draw = partial(figures.heat_map, rows, columns, means, **subject.scale)
        caption = "Each pair’s mean over the panel sizes, the best first."
        caption += _only(_MOST_ROWS, len(subject.arms), "selectors")
        yield Figure("methods", "Selectors and classifiers", caption, draw)


def _ties(subject: Subject) -> Exhibits:
    results, advice = subject.results, subject.found["recommendation"]
    if advice is None:
        return
    at = np.flatnonzero(results.distinct)
    tied = results.merits[at] >= results.merits[results.best] - advice["standard_error"] - TIE
    tied &= ~results.is_control[at]
    by_size = np.where(tied, results.n_genes[at], np.inf)
    order = np.lexsort((-results.merits[at], by_size, at != subject.number))
    at, tied = at[order[:_MOST_LISTED]], tied[order[:_MOST_LISTED]]
    arms, sizes, classifiers = np.unravel_index(at, results.shape)
    columns = [
        np.array(results.arms, object)[arms],
        np.array(results.sizes)[sizes],
        results.n_genes[at],
        np.array(results.classifiers, object)[classifiers],
        results.scores[at].round(6),
        np.where(tied, "yes", "no"),
    ]
    headings = {"Selector": "", list(results.axes)[-2]: "g", "Genes": ",.0f", "Classifier": ""}
    yield Listing(
        "configurations",
        "The recommendation and what ties with it",
        "The recommendation comes first, and then its ties, which are within one standard "
        "error of the best. These scores are not corrected for choosing among them."
        + f" Listed: the first {len(at):,} of {len(order):,}."
        * (len(at) < len(order)),
        headings | {"Score": results.metric.form, "Ties": ""},
        list(zip(*(column.tolist() for column in columns), strict=True)),
        max(8, min(len(subject.arms), 28)),
    )


def _selectors(subject: Subject) -> Exhibits:
    results, form = subject.results, subject.results.metric.form
    table = rivals(results, configuration=subject.configuration)
    shown, own = table.head(_MOST_ROWS), results.classifiers[subject.classifier]
    arms = np.unravel_index(shown.index, results.shape)[0]
    classifiers = np.sort(subject.classifiers)
    if len(arms) * len(classifiers) > _MOST_BARS or len(classifiers) > len(COLOURS):
        classifiers = np.array([subject.classifier])
    at = {results.classifiers[c]: subject.numbers[arms, subject.size, c] for c in classifiers}
    scores = {name: results.scores[numbers] for name, numbers in at.items()}
    errors = {name: results.standard_errors(numbers) for name, numbers in at.items()}
    draw = partial(figures.bars, list(shown["selector"]), scores, errors, **subject.scale)
    where = f"At {subject.at_size}, with {own}" if len(at) == 1 else f"At {subject.at_size}"
    if len(arms) * len(classifiers) > 1:
        yield Figure("bars", "Score by selector", f"{where}. Lines are one standard error.", draw)
    # A fold that lacks a class has no score to compare with the others'.
    tested, n_folds = np.nonzero(results.first_repeats >= 0), int(results.first_repeats.max()) + 1
    n_classes = results.y.max() + 1
    n_present = len(np.unique(results.test_fold[tested] * n_classes + results.y[tested[1]]))
    comparable = n_folds > 1 and n_present == n_folds * n_classes
    if comparable and results.metric.name in results.outcome.measures:
        by_fold = results.chunked(results.metric.name).read(shown.index.to_numpy(), n_folds)
        folds = dict(zip(shown["selector"], by_fold, strict=True))
        held = f"Boxes hold the middle half of {count(n_folds, 'fold')}."
        caption = f"At {subject.at_size}, with {own}. {held}"
        draw = partial(figures.boxes, folds, **subject.scale)
        yield Figure("folds", "Spread over the folds", caption, draw)
    if len(table) > 1:
        yield Listing(
            "selectors",
            f"Each selector against {results.arms[subject.arm]}",
            f"At {subject.at_size}, with {own}: the corrected resampled t-test, with Holm’s "
            "adjustment over all pairs of selectors, since any could have been the reference."
            + " Random genes are a control, and their p is not adjusted."
            * bool(results.is_control[table.index].any()),
            {"Selector": "", "Genes": ",.0f", "Score": form, "SE": form, "p": ".2g"},
            rows_of(table),
        )


def _agreement(subject: Subject) -> Exhibits:
    stability, overlap = agreement(subject.results, subject.configuration)
    stability = stability.dropna().sort_values(ascending=False, kind="stable").head(_MOST_ROWS)
    if len(stability):
        caption = f"At {subject.at_size}: 1 is the same genes every time, and 0 is chance."
        if not subject.results.redrawn:
            caption += " Folds share most of their samples, so a new cohort would agree less."
        title = "Nogueira’s stability index"
        draw = partial(figures.bars, list(stability.index), {"": stability}, None, title, ".2f")
        yield Figure("stability", "Do the folds pick the same genes?", caption, draw)
    names = [name for arm in subject.arms if (name := subject.results.arms[arm]) in overlap.index]
    if len(shown := names[:_MOST_OVERLAPS]) > 1:
        meaning = "of the genes that either picks in a fold, the share that both do"
        caption = f"At {subject.at_size}: {meaning}.{_only(len(shown), len(names), 'selectors')}"
        shares = overlap.loc[shown, shown]
        draw = partial(figures.heat_map, shown, shown, shares, "Jaccard index", (0, 1))
        yield Figure("overlap", "Do the selectors pick the same genes?", caption, draw)
