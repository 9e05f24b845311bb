"""Refitting one of a cube's configurations on all its samples."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gridrun
from gridrun.analysis import estimate
from gridrun.analysis.bootstrap import Estimate
from gridrun.analysis.cautions import cautions
from gridrun.analysis.choice import chosen_number
from gridrun.analysis.decisions import aim_of
from gridrun.analysis.expression import standardised
from gridrun.analysis.findings import shown_number
from gridrun.analysis.kept import last_report
from gridrun.analysis.results import Configuration, Cube, Results
from gridrun.analysis.selections import reliability
from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.averaged_lda import AveragedLda
from gridrun.classifiers.ktsp import Pairs, TopScoringPairs
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.aim import Aim
from gridrun.core.errors import InputError
from gridrun.core.outcome import Survival
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.covariates.adjustment import adjusted
from gridrun.covariates.joint import Baseline, Joint
from gridrun.data.collapse import Collapse
from gridrun.grid.sandbox import call_once
from gridrun.grid.sealed import plugin_sources
from gridrun.grid.spec import Sizes
from gridrun.model.decision import fit_rule
from gridrun.model.hazard import Hazard
from gridrun.model.model import Model
from gridrun.model.parts import Profile, Refit
from gridrun.model.prevalidation import Prevalidation, with_covariates
from gridrun.model.shared_genes import OnSharedGenes
from gridrun.model.trust import trusted
from gridrun.preprocess.alignment.reference import Reference
from gridrun.preprocess.base import State
from gridrun.preprocess.pipeline import Pipeline, as_pipeline
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from gridrun.selectors.signature import Signature

_LEAST_SLOPE = 1e-3  # with none, every class would tie


def fit_panel(
    output: str | Path,
    dataset: str | None = None,
    *,
    metric: str | None = None,
    genes: Any = None,
    **choice: str | float,
) -> Model:
    """Refit the recommended configuration on all of a data set's training samples.

    Args:
        output: A run's output folder.
        dataset: The data set's name, which is needed where the cube has several.
        metric: What to choose by; by default, what the last report chose by.
        genes: Another platform's table, as `predict` takes it, or its genes' names. Only those
            are used, and the configuration is cross-validated again for its estimate.
        **choice: Labels that fix axes, as in `selector="anova", k=10`. The axes are `preprocess`
            (if swept), `selector`, `k` or `ratio`, and `classifier`. The others take what is
            recommended among the configurations that are left.

    Returns:
        The model, to `save` or to give to `predict`. Its genes are `symbols`, best first, and
        `about` has its configuration, estimate and cautions.
    """
    report = last_report(output)
    results = Cube(output, metric or report.get("metric")).results(dataset)
    number, headline = _chosen(results, choice)
    configuration = results.configuration(number)
    methods = ("preprocess", "selector", "classifier")
    specs = {axis: trusted(axis, results.spec(axis, configuration)) for axis in methods}
    selector, classifier = as_selector(specs["selector"]), as_classifier(specs["classifier"])
    pipeline = as_pipeline(specs["preprocess"]).filling_gaps()
    for module, digest in plugin_sources(pipeline, selector, classifier).items():
        if results.attrs["plugin_sources"].get(module, digest) != digest:
            raise InputError(f"The plug-in {module} has changed since this grid ran: run it again.")

    axis: Any = "k" if "k" in configuration else "ratio"
    (size,) = Sizes(axis, (configuration[axis],)).counts(results.data.sizes["gene"])
    if genes is not None:
        results = OnSharedGenes(results, genes)
    n_genes = results.data.sizes["gene"]
    size = n_genes if isinstance(selector, Signature) else min(size, n_genes)
    if isinstance(results, OnSharedGenes):
        results.rerun(pipeline, selector, size, classifier)
        headline = results.estimate(number, headline)

    # An external cohort stays a test set: pooling it in would make a model that was never tested.
    rows, seed = results.training_rows, results.attrs["config"]["seed"]
    X, samples = results.training_expression(), results.samples.take(rows)
    first_rows, outcome = X[:5].copy(), samples.outcome
    groups = np.empty(0, np.int64) if results.groups is None else results.groups[rows]
    X, states = call_once(seed, _fit, pipeline, X, samples)
    train = Training(X, samples, seed, pipeline.factors(states), results.names)
    aim = aim_of(results.attrs, Aim.within(report).given)
    as_read = (
        Training(results.training_expression(), samples, seed) if classifier.unprocessed else None
    )
    both = Prevalidation(selector=selector, classifier=classifier)
    gene_scores = cache(partial(call_once, seed, Prevalidation.scores, both, train, size, as_read))
    rule = fit_rule(results, number, aim, gene_scores)
    hazard = adjustment = joint = None
    if isinstance(outcome, Survival):
        hazard = Hazard.of(samples, with_covariates(gene_scores(), samples)[:, 0])
    if samples.covariates is not None:
        joint = Baseline(samples).joined(gene_scores())
        train, adjustment = adjusted(train)
    panel = call_once(seed, select, selector, train, size)
    if len(panel) == 0:
        raise InputError(
            f"{configuration['selector']} keeps no gene of {results.name}, so there is no panel."
        )

    prepared, train = X.take(panel, axis=1), train.genes(panel)
    labels = np.array([] if results.classes else outcome.labels, str)
    refit, hyperplanes = Refit(train.X, outcome.codes, groups, np.empty(0), labels), None
    if isinstance(classifier, Linear):  # from the rows as a fold has them, with all that they know
        hyperplanes = call_once(seed, type(classifier).hyperplanes, classifier, train)
    del (
        X,
        train,
        as_read,
        gene_scores,
    )  # the table is read again below, so that it is never held twice
    raw = results.training_expression().take(panel, axis=1)
    pairs = None
    if isinstance(classifier, TopScoringPairs):
        kept, pairs = _pairs(classifier, Training(raw, samples))
        panel, raw = panel[kept], raw.take(kept, axis=1)
        prepared, pipeline, states, specs["preprocess"] = raw, Pipeline(), [], []
    tests = reliability(results, standardised(results, number)[0]).iloc[panel]
    model = Model(
        about={
            "dataset": results.name,
            "matrix": _matrix_option(results.attrs["config"]["dataset"].get(results.name)),
            "configuration": configuration,
            "estimate": headline._asdict(),
            "new_cohort": results.trials.cohorts_are_new,
            "shared_genes": genes is not None,
            "cautions": _doubts(results, number, headline, joint),
            "cut_off": dict(list(aim.targets.items())[: rule is not None]),
            "gene_tests": tests.to_dict("list"),
            "gridrun": gridrun.__version__,
        },
        genes=results.data["gene"].values.tolist(),
        collapse=Collapse.found_in(results.data),
        symbols=results.gene_names[panel].tolist(),
        outcome={
            "kind": outcome.kind,
            "names": [*outcome.score_names],
            "levels": [*outcome.coarse_names],
        },
        preprocess=specs["preprocess"],
        classifier=specs["classifier"],
        seed=seed,
        scale_free=_is_scale_free(pipeline, states, first_rows),
        states=states,
        panel=panel,
        profile=Profile.of(raw, prepared, outcome.coarse),
        hyperplanes=hyperplanes,
        pairs=pairs,
        refit=None if hyperplanes or pairs else refit,
        covariates=results.fields["covariates"],
        adjustment=adjustment and adjustment.genes(panel),
        joint=joint,
        rule=rule,
        hazard=hazard,
    ).fitted()
    model = _with_reference(model, prepared, samples)
    if not model.is_sound():
        raise InputError("A step's state or the classifier's weights have the wrong type or shape.")
    return (
        _with_calibrated_scale(model)
        if isinstance(classifier, AveragedLda) and not joint
        else model
    )


def _chosen(results: Results, choice: Configuration) -> tuple[int, Estimate]:
    """The configuration that is recommended among those with these labels, and its estimate."""
    headline = estimate(results)
    among = results.among(choice)  # after the estimate, to reuse the predictions that it read
    fixed = len(choice) == len(results.axes)  # then even the random control may be refitted
    number = among.best if fixed else chosen_number(among, None)
    if number == shown_number(results):
        return number, headline
    # A choice made by hand gets the worse of its own estimate and the whole grid's.
    return number, min(headline, estimate(among), key=lambda e: results.metric.sign * e.value)


def _doubts(results: Results, number: int, headline: Estimate, joint: Joint | None) -> list[str]:
    doubts = []
    if not headline.beats(results.trials.chance, results.metric):
        doubts.append("This model is not shown to beat guessing.")
    if joint and not joint.weight:
        doubts.append("The genes add too little to get a weight: only the covariates count.")
    return [*doubts, *cautions(results, number)]


def _matrix_option(spec: Any) -> str | None:
    """Which of a file's values the data set was read from, if that was named."""
    matrix = spec.get("matrix") if isinstance(spec, dict) else None
    return matrix if isinstance(matrix, str) else None


def _pairs(classifier: TopScoringPairs, train: Training) -> tuple[Indices, Pairs]:
    """The columns that the pairs use, and the pairs by their places among those."""
    genes, classes = classifier.pairs(train)
    if not len(genes):
        raise InputError("No two of the selected genes change their order between the classes.")
    places, kept = pd.factorize(genes.ravel())
    return kept, Pairs(places.reshape(-1, 2), classes)


def _with_reference(model: Model, prepared: Matrix, samples: Samples) -> Model:
    if model.pairs or model.pipeline.goes_by_cohort:
        return model
    origin, factor = model.rescaling
    values, as_one = prepared / factor + origin, replace(samples, cohort=None)
    return replace(model, reference=Reference.of(values, as_one, len(model.genes)))


def _with_calibrated_scale(model: Model) -> Model:
    """Give the log-odds of `averaged_lda`, whose scale is arbitrary, that of the calibration."""
    if not (model.rule and model.hyperplanes):
        return model
    weights, intercepts, kind = model.hyperplanes
    factor = max(model.rule.slope, _LEAST_SLOPE)
    scaled = Hyperplanes(factor * weights, factor * intercepts, kind)
    return replace(model, hyperplanes=scaled, rule=model.rule.scaled(factor))


def _fit(pipeline: Pipeline, X: Matrix, samples: Samples) -> tuple[Matrix, list[State]]:
    return X, pipeline.fit_apply(X, len(X), samples)


def _is_scale_free(pipeline: Pipeline, states: list[State], raw: Matrix) -> bool:
    """Whether multiplying a sample by 4 leaves nearly all of its prepared values as they were."""
    if pipeline.goes_by_cohort:
        return True
    prepared, scaled = raw.copy(), 4 * raw
    pipeline.apply(prepared, states)
    pipeline.apply(scaled, states)
    varies = np.ptp(prepared, axis=0) > 0
    return bool(varies.any() and np.isclose(scaled, prepared)[:, varies].mean() > 0.9)
