"""Whether the result carries over to another cohort. It applies where there are several."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from gridrun.analysis.cohorts import directions
from gridrun.analysis.expression import own_pipeline
from gridrun.analysis.findings import Findings
from gridrun.analysis.selections import picks
from gridrun.arrays import Indices, Matrix
from gridrun.metrics.base import Metric
from gridrun.preprocess.alignment.logarithms import LogByCohort
from gridrun.preprocess.pipeline import Pipeline
from gridrun.report import figures, words
from gridrun.report.exhibits import Exhibits, Figure, Listing, Section
from gridrun.report.figures import Mark
from gridrun.report.subject import Subject

_MOST_COHORTS, _MOST_GENES, _MOST_POINTS = 40, 20, 1000
_ALIGNMENTS = {
    "Align": (
        "Each cohort was standardised and centred between its classes. For a cohort without "
        "training samples, the mix of classes was estimated from its values."
    ),
    "ComBat": "Cohorts were adjusted to the training samples by ComBat (Johnson et al., 2007).",
    "ZScoreByCohort": "Each gene was standardised within each cohort.",
}


def section(subject: Subject) -> Section | None:
    found, metric = subject.found, subject.metric
    if not found["cohorts"]:
        return None
    pipeline = own_pipeline(subject.results, subject.number).filling_gaps()
    exhibits = [*_scores(found, metric), *_transfer(subject), *_genes(subject, pipeline)]
    methods = " ".join(_methods(subject, pipeline))
    title = "Does it work in another cohort?"
    return Section(title, exhibits, [*words.transfer(found, metric)], methods, ["12d", "23b"])


def _methods(subject: Subject, pipeline: Pipeline) -> Iterator[str]:
    yield "Cohorts were joined on the genes that all of them measure."
    if pipeline.goes_by_cohort:
        yield from filter(None, (_ALIGNMENTS.get(type(step).__name__) for step in pipeline.steps))
        yield "As the one exception, this uses a left-out cohort’s values, but never its outcome."
    if subject.results.trials.cohorts:
        yield "Scores were computed within each cohort, and then averaged with equal weights."
    if subject.found["cohorts"]["new"]:
        yield (
            "The interval was widened by the variance between the cohorts’ scores, to a "
            "prediction interval for a new cohort (Higgins, Thompson and Spiegelhalter, 2009)."
        )


def _scores(found: Findings, metric: Metric) -> Exhibits:
    scores, estimate = found["cohorts"]["scores"], found["estimate"]
    marks = [
        Mark(f"{name} ({row['n_samples']:,})", row["value"], row["low"], row["high"], row["chance"])
        for name, row in scores.items()
        if row["value"] is not None
    ]
    if len(marks) > 1:
        overall = "A new cohort" if found["cohorts"]["new"] else "Their mean"
        last = Mark(overall, estimate["value"], estimate["low"], estimate["high"], found["chance"])
        how = "a model of the others" if found["cohorts"]["new"] else "cross-validation over all"
        yield Figure(
            "forest",
            "Each cohort’s score",
            f"By {how}, with its number of samples. Bars are 95% intervals, and the dashed line "
            "is guessing.",
            partial(
                figures.intervals, [*marks[:_MOST_COHORTS], last], metric.heading, 230, metric.form
            ),
        )


def _transfer(subject: Subject) -> Exhibits:
    found, form = subject.found, subject.metric.form
    within = words.within_cohorts(found)
    if matrix := found["controls"].get("transfer"):
        scores = np.array(matrix["scores"], float)
        yield Figure(
            "transfer",
            "Trained on one cohort, tested on another",
            "Rows train and columns test. Where they are the same cohort, it is cross-validated.",
            partial(figures.heat_map, matrix["trained"], matrix["tested"], scores, **subject.scale),
        )
    across = "From the others" if found["cohorts"]["left_out"] else "With all"
    yield Listing(
        "cohorts",
        "Within a cohort, and across cohorts",
        "By itself is five-fold cross-validation within the cohort, which is what a study of that "
        "cohort alone would report.",
        {"Cohort": "", "Samples": ",d", "By itself": form, across: form, "Low": form, "High": form},
        [
            [name, row["n_samples"], within.get(name), row["value"], row["low"], row["high"]]
            for name, row in found["cohorts"]["scores"].items()
        ],
    )


def _genes(subject: Subject, pipeline: Pipeline) -> Exhibits:
    results = subject.results
    counts, ranks, _ = picks(results, subject.arm, subject.size)
    panel = np.arange(len(counts))[:_MOST_POINTS]
    if counts.any():  # by how often and how early the folds selected them
        panel = np.lexsort((ranks, -counts))[: max(1, round(results.n_genes[subject.number]))]
    logged = Pipeline(steps=(LogByCohort(),)).filling_gaps()
    before, after = (_prepared(subject, steps, panel) for steps in (logged, pipeline))
    yield from _picture(subject, before, after, pipeline.goes_by_cohort)
    if counts.any():
        yield from _directions(subject, after, panel)


def _prepared(subject: Subject, pipeline: Pipeline, panel: Indices) -> Matrix:
    """Every sample's panel. An external cohort, whose rows come last, is taken as a new one."""
    results, trained = subject.results, subject.results.training_rows
    X = np.array(results.data["expression"].variable.compute(), float)
    cohort = results.samples.cohort
    assert cohort is not None
    pipeline.fit_apply(X, trained.sum(), results.samples.take(trained), cohort[~trained])
    return X.take(panel, axis=1)


def _picture(subject: Subject, before: Matrix, after: Matrix, is_aligned: bool) -> Exhibits:
    results, rows = subject.results, slice(None, None, -(-len(before) // _MOST_POINTS))
    assert results.samples.cohort is not None
    if before.shape[1] < 2:
        return
    titles = "Before", "After alignment" if is_aligned else "After, with no alignment"
    views = {title: _components(X[rows]) for title, X in zip(titles, (before, after), strict=True)}
    cohorts = results.cohort_names, results.samples.cohort[rows]
    classes = results.outcome.coarse_names, results.y[rows]
    yield Figure(
        "alignment",
        "The samples, by cohort and by outcome",
        "The first two principal components of the panel’s genes, on a log scale. Cohorts should "
        "mingle once they are aligned. The genes were picked for going with the outcome, so the "
        "picture is no evidence of accuracy.",
        partial(figures.sample_maps, views, cohorts, classes),
    )


def _components(X: Matrix) -> Matrix:
    centred = X - X.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T


def _directions(subject: Subject, X: Matrix, panel: Indices) -> Exhibits:
    results = subject.results
    correlations, marked = directions(X, results.samples)
    n_known = np.count_nonzero(~np.isnan(correlations), axis=1)
    agreeing = np.maximum((correlations > 0).sum(axis=1), (correlations < 0).sum(axis=1))
    names, cohorts = results.gene_names[panel].tolist(), results.cohort_names
    towards = [results.outcome.score_names[score] for score in marked]
    shown: Any = slice(_MOST_GENES), slice(_MOST_COHORTS)
    labels = names if len(set(towards)) == 1 else list(map("{} ({})".format, names, towards))
    title = f"Correlation with {towards[0] if len(set(towards)) == 1 else 'the class'}"
    yield Figure(
        "directions",
        "Does each gene keep its direction?",
        f"{np.sum(agreeing == n_known):,} of the panel’s {words.count(len(panel), 'gene')} point "
        "the same way in every cohort. They were selected on these cohorts, so some do by chance.",
        partial(
            figures.heat_map,
            labels[:_MOST_GENES],
            cohorts[:_MOST_COHORTS],
            correlations[shown],
            title,
            (-1, 1),
            form=".2f",
        ),
    )
    along = correlations * np.sign(np.nansum(correlations, axis=1, keepdims=True))
    order = np.argsort(np.fmin.reduce(along, axis=1), kind="stable")  # by each one's worst cohort
    yield Listing(
        "directions",
        "The genes that agree least",
        "Each gene’s correlation with the outcome in each cohort.",
        {"Gene": "", "With": "", "Keeps its direction": ""} | {f"In {c}": "+z.2f" for c in cohorts},
        [
            [
                names[g],
                towards[g],
                "yes" if agreeing[g] == n_known[g] else "no",
                *correlations[g].tolist(),
            ]
            for g in order
        ],
        8,
    )
