"""The figures and tables about one data set."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gridrun.analysis import class_rates, confusion, misclassified, rivals, roc
from gridrun.analysis.bootstrap import TIE
from gridrun.analysis.expression import standardised
from gridrun.analysis.findings import Findings
from gridrun.analysis.results import Results
from gridrun.analysis.selections import agreement, gene_table
from gridrun.arrays import Indices, Matrix
from gridrun.metrics.base import Metric
from gridrun.report import figures
from gridrun.report.exhibits import Figure, Listing, Section
from gridrun.report.figures import COLOURS, Curve, Mark
from gridrun.report.words import count

Exhibits = Iterator[Figure | Listing]

# How much a figure holds and stays readable. The tables have everything.
_MOST_PANELS, _MOST_BARS, _MOST_ROWS, _MOST_OVERLAPS = 12, 24, 60, 20
_MOST_GENES, _MOST_SAMPLES, _MOST_POINTS = 40, 200, 60


def headline_figure(found: Findings, metric: Metric) -> Figure:
    chance, controls, estimate = found["chance"], found["controls"], found["estimate"]
    honest = {"Honest estimate": estimate, "Nested cross-validation": controls.get("nested")}
    marks = [Mark(name, e["value"], e["low"], e["high"], chance) for name, e in honest.items() if e]
    if found["best_cell"]["optimistic"]:
        marks.append(Mark("Best score (optimistic)", found["best_cell"]["value"], chance=chance))
    for key in ("recommended_procedure", "all_genes", "random_genes", "majority_class"):
        if key in controls:
            name = key.replace("_", " ").capitalize()
            marks.append(Mark(name, controls[key]["score"], chance=chance))
    caption = "The bar is the 95% interval, and the dashed line is guessing."
    draw = partial(figures.intervals, marks, metric.heading, form=metric.form)
    return Figure("estimate", "The estimate and its controls", caption, draw)


def sections(results: Results, found: Findings) -> list[Section]:
    """About the recommended configuration, or the best where none is recommended."""
    if found["best_cell"] is None:
        return []
    view = _View(results, results.number(found["recommendation"] or found["best_cell"]))
    selectors = "Do the selectors differ?" if len(results.arms) > 1 else "Do the folds agree?"
    parts = {
        "Which genes?": [*view.panel()],
        "How many genes, and which methods?": [*view.sizes(), *view.pairings(), *view.ties(found)],
        selectors: [*view.selectors(), *view.agreement()],
        "Where does it go wrong?": [*view.errors()] if results.classes else [],
    }
    return [Section(title, exhibits) for title, exhibits in parts.items() if exhibits]


def _rows(table: pd.DataFrame) -> list[tuple[Any, ...]]:
    return list(table.itertuples(index=False, name=None))


def _best_first(scores: Matrix) -> Indices:
    """The rows that have any score, by their mean."""
    ran = np.flatnonzero(~np.isnan(scores).all(axis=1))
    return ran[np.argsort(-np.nanmean(scores[ran], axis=1), kind="stable")]


def _only(shown: int, total: int, what: str) -> str:
    return f" Shown: the {shown} best of {total:,} {what}." if total > shown else ""


class _View:
    def __init__(self, results: Results, number: int) -> None:
        self.results, self.number = results, number
        self.configuration = results.configuration(number)
        self.arm, self.size, self.classifier = results.position(number)
        self.numbers = np.arange(results.complete.size).reshape(results.shape)
        self.scores = results.scores.reshape(results.shape)
        self.scale: dict[str, Any] = {"title": results.metric.heading, "form": results.metric.form}
        by_arm = results.merits.reshape(results.shape)
        by_classifier = by_arm.swapaxes(0, 2)
        self.arms = _best_first(by_arm.reshape(len(by_arm), -1))
        self.classifiers = _best_first(by_classifier.reshape(len(by_classifier), -1))
        self.at_size = f"{list(results.axes)[-2]} = {results.sizes[self.size]}"

    def panel(self) -> Exhibits:
        results = self.results
        X, y = standardised(results, self.number)
        table = gene_table(results, self.number, X, y)
        panel = table[table["in_panel"]]
        if panel.empty:
            return
        shown = panel.head(_MOST_GENES).sort_values(["in_class", "direction"], kind="stable")
        samples = np.argsort(y, kind="stable")[:: -(-len(y) // _MOST_SAMPLES)]
        z = X[np.ix_(samples, shown.index)]
        names = results.outcome.coarse_names
        some = f", in {len(samples)} of the {len(y):,} samples" * (len(samples) < len(y))
        yield Figure(
            "expression",
            "The panel’s expression",
            f"The {count(len(shown), 'gene')} that the folds selected most often{some}. They "
            "were picked for going with the outcome, so the picture is no evidence of accuracy.",
            partial(figures.expression_map, list(shown["name"]), z, y[samples], names),
        )
        table["change"] = [f"{g.direction} in {g.in_class}" for g in table.itertuples()]
        columns = {"name": ("Gene", ""), "gene": ("Identifier", "")}
        if table["name"].equals(table["gene"]):
            del columns["gene"]
        table["reliable"] = np.where(table["reliable"], "yes", "no")
        columns |= {
            "reliable": ("Reliable", ""),
            "q_value": ("q-value", ".2g"),
            "frequency": ("Selected in", ".0%"),
            "mean_rank": ("Mean rank", ".1f"),
            "change": ("Direction", ""),
            "effect": ("Effect (SD)", "+.1f"),
            "stand_ins": ("Stand-ins (correlation)", ""),
        }
        yield Listing(
            "genes",
            "Which genes can be trusted",
            f"Reliable genes: {panel['reliable'].sum() or 'none'} of the panel’s {len(panel):,}, "
            f"and {(table['reliable'] == 'yes').sum():,} of all {X.shape[1]:,}, which the CSV file "
            "lists. They go with the outcome at a false-discovery rate of 10%. Being "
            f"selected is no such evidence: the {count(results.n_folds, 'fold')} can agree on "
            "noise. A stand-in is a gene outside the panel with a correlation of 0.7 or more. "
            "For the list fitted on all samples, run gridrun panel.",
            dict(columns.values()),
            _rows(table[list(columns)]),
            min(len(panel), 25),
        )

    def sizes(self) -> Exhibits:
        results, panels = self.results, {}
        arms = [self.arm, *self.arms[self.arms != self.arm][: _MOST_PANELS - 1]]
        classifiers = np.sort(self.classifiers[: len(COLOURS)])
        for arm in arms:
            panel = {}
            for classifier in classifiers:
                at = self.numbers[arm, :, classifier]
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
                + _only(_MOST_PANELS, len(self.arms), "selectors")
                + _only(len(COLOURS), len(self.classifiers), "classifiers"),
                partial(figures.curves, panels, **self.scale),
            )

    def pairings(self) -> Exhibits:
        results, arms, classifiers = self.results, self.arms[:_MOST_ROWS], self.classifiers[:30]
        scores = np.ma.masked_invalid(self.scores[arms][..., classifiers])
        if len(arms) * len(classifiers) > 1:
            rows = [results.arms[arm] for arm in arms]
            columns = [results.classifiers[classifier] for classifier in classifiers]
            means = scores.mean(axis=1).filled(np.nan)
            draw = partial(figures.heat_map, rows, columns, means, **self.scale)
            caption = "Each pair’s mean over the panel sizes, the best first."
            caption += _only(_MOST_ROWS, len(self.arms), "selectors")
            yield Figure("methods", "Selectors and classifiers", caption, draw)

    def ties(self, found: Findings) -> Exhibits:
        results, advice = self.results, found["recommendation"]
        if advice is None:
            return
        at = np.flatnonzero(results.distinct)
        tied = results.merits[at] >= results.merits[results.best] - advice["standard_error"] - TIE
        tied &= ~results.is_control[at]
        by_size = np.where(tied, results.n_genes[at], np.inf)
        order = np.lexsort((-results.merits[at], by_size, at != self.number))
        at, tied = at[order], tied[order]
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
            "error of the best. These scores are not corrected for choosing among them.",
            headings | {"Score": results.metric.form, "Ties": ""},
            list(zip(*(column.tolist() for column in columns), strict=True)),
            max(8, min(len(self.arms), 28)),
        )

    def selectors(self) -> Exhibits:
        results, form = self.results, self.results.metric.form
        table = rivals(results, configuration=self.configuration)
        shown, own = table.head(_MOST_ROWS), results.classifiers[self.classifier]
        arms = np.unravel_index(shown.index, results.shape)[0]
        classifiers = np.sort(self.classifiers)
        if len(arms) * len(classifiers) > _MOST_BARS or len(classifiers) > len(COLOURS):
            classifiers = np.array([self.classifier])
        at = {results.classifiers[c]: self.numbers[arms, self.size, c] for c in classifiers}
        scores = {name: results.scores[numbers] for name, numbers in at.items()}
        errors = {name: results.standard_errors(numbers) for name, numbers in at.items()}
        draw = partial(figures.bars, list(shown["selector"]), scores, errors, **self.scale)
        where = f"At {self.at_size}, with {own}" if len(at) == 1 else f"At {self.at_size}"
        if len(arms) * len(classifiers) > 1:
            yield Figure(
                "bars", "Score by selector", f"{where}. Lines are one standard error.", draw
            )
        # A fold that lacks a class has no score to compare with the others'.
        tested = np.nonzero(results.test_fold >= 0)
        n_present = np.unique([results.test_fold[tested], results.y[tested[1]]], axis=1).shape[1]
        comparable = results.n_folds > 1 and n_present == results.n_folds * (results.y.max() + 1)
        if comparable and results.metric.name in results.outcome.measures:
            by_fold = results.by_fold(results.metric.name)[shown.index]
            folds = dict(zip(shown["selector"], by_fold, strict=True))
            held = f"Boxes hold the middle half of {count(results.n_folds, 'fold')}."
            caption = f"At {self.at_size}, with {own}. {held}"
            draw = partial(figures.boxes, folds, **self.scale)
            yield Figure("folds", "Spread over the folds", caption, draw)
        if len(table) > 1:
            yield Listing(
                "selectors",
                f"Each selector against {results.arms[self.arm]}",
                f"At {self.at_size}, with {own}: the corrected resampled t-test, with Holm’s "
                "adjustment over all pairs of selectors, since any could have been the reference."
                + " Random genes are a control, and their p is not adjusted."
                * bool(results.is_control[table.index].any()),
                {"Selector": "", "Genes": ",.0f", "Score": form, "SE": form, "p": ".2g"},
                _rows(table),
            )

    def agreement(self) -> Exhibits:
        stability, overlap = agreement(self.results, self.configuration)
        stability = stability.dropna().sort_values(ascending=False, kind="stable").head(_MOST_ROWS)
        if len(stability):
            caption = f"At {self.at_size}: 1 is the same genes every time, and 0 is chance."
            if not self.results.redrawn:
                caption += " Folds share most of their samples, so a new cohort would agree less."
            title = "Nogueira’s stability index"
            draw = partial(figures.bars, list(stability.index), {"": stability}, None, title, ".2f")
            yield Figure("stability", "Do the folds pick the same genes?", caption, draw)
        names = [name for arm in self.arms if (name := self.results.arms[arm]) in overlap.index]
        if len(shown := names[:_MOST_OVERLAPS]) > 1:
            meaning = "of the genes that either picks in a fold, the share that both do"
            caption = f"At {self.at_size}: {meaning}.{_only(len(shown), len(names), 'selectors')}"
            shares = overlap.loc[shown, shown]
            draw = partial(figures.heat_map, shown, shown, shares, "Jaccard index", (0, 1))
            yield Figure("overlap", "Do the selectors pick the same genes?", caption, draw)

    def errors(self) -> Exhibits:
        results, chosen = self.results, self.configuration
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
            "for it."
            + " No ROC is drawn: that takes a classifier with scores, and folds that test "
            "several classes together, since two folds’ scores cannot be compared." * (not curves),
            {"Class": "", "Sensitivity": ".1%", "Specificity": ".1%"},
            _rows(class_rates(results, None, chosen).reset_index()),
        )
        if len(wrong := misclassified(results, None, chosen)):
            yield Listing(
                "misclassified",
                "Samples that were wrong every time",
                "One that nearly every configuration gets wrong may be mislabelled or unusual. "
                "Check it at the source: dropping it for being wrong would inflate the accuracy.",
                {"Sample": "", "Label": "", "Called": "", "Tests": ",d", "Wrong in grid": ".0%"},
                _rows(wrong),
                12,
            )
