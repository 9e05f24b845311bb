"""Refitting one of a cube's configurations on all its samples."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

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
from gridrun.classifiers.base import Classifier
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
from gridrun.selectors.base import Selector, select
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
    recipe = _Recipe.of(results, results.configuration(number))
    if genes is not None:
        results = OnSharedGenes(results, genes)
        results.rerun(recipe.pipeline, recipe.selector, recipe.size(results), recipe.classifier)
        headline = results.estimate(number, headline)
    aim = aim_of(results.attrs, Aim.within(report).given)
    model = _model(results, number, recipe, aim)
    tests = reliability(results, standardised(results, number)[0]).iloc[model.panel]
    about = {
        "dataset": results.name,
        "matrix": _matrix_option(results.attrs["config"]["dataset"].get(results.name)),
        "configuration": results.configuration(number),
        "estimate": headline._asdict(),
        "new_cohort": results.trials.cohorts_are_new,
        "shared_genes": genes is not None,
        "cautions": _doubts(results, number, headline, model.joint),
        "cut_off": dict(list(aim.targets.items())[: model.rule is not None]),
        "gene_tests": tests.to_dict("list"),
    }
    return replace(model, about=about | model.about)


class _Recipe(NamedTuple):
    """A configuration's methods, built from the specs that the cube holds."""

    specs: dict[str, Any]
    pipeline: Pipeline
    selector: Selector
    classifier: Classifier
    n_genes: int  # as the grid asked for

    @classmethod
    def of(cls, results: Results, configuration: Configuration) -> Self:
        axes = ("preprocess", "selector", "classifier")
        specs = {axis: trusted(axis, results.spec(axis, configuration)) for axis in axes}
        selector, classifier = as_selector(specs["selector"]), as_classifier(specs["classifier"])
        pipeline = as_pipeline(specs["preprocess"]).filling_gaps()
        for module, digest in plugin_sources(pipeline, selector, classifier).items():
            if results.attrs["plugin_sources"].get(module, digest) != digest:
                raise InputError(
                    f"The plug-in {module} has changed since this grid ran: run it again."
                )
        axis: Any = "k" if "k" in configuration else "ratio"
        (n_genes,) = Sizes(axis, (configuration[axis],)).counts(results.data.sizes["gene"])
        return cls(specs, pipeline, selector, classifier, n_genes)

    def size(self, results: Results) -> int:
        """How many genes to select among those of `results`."""
        most = results.data.sizes["gene"]
        return most if isinstance(self.selector, Signature) else min(self.n_genes, most)


def _model(results: Results, number: int, recipe: _Recipe, aim: Aim) -> Model:
    # An external cohort stays a test set: pooling it in would make a model that was never tested.
    samples = results.samples.take(results.training_rows)
    parts, prepared = _fitted_parts(results, number, recipe, aim, samples)
    # The table is read again only now, so that it is never held twice.
    raw = results.training_expression().take(parts["panel"], axis=1)
    if isinstance(recipe.classifier, TopScoringPairs):
        kept, pairs = _pairs(recipe.classifier, Training(raw, samples))
        raw = prepared = raw.take(kept, axis=1)
        parts |= {"pairs": pairs, "panel": parts["panel"][kept], "refit": None}
        parts |= {"preprocess": [], "states": [], "scale_free": False}
    outcome = samples.outcome
    model = Model(
        about={"gridrun": gridrun.__version__},
        outcome={
            "kind": outcome.kind,
            "names": [*outcome.score_names],
            "levels": [*outcome.coarse_names],
        },
        genes=results.data["gene"].values.tolist(),
        symbols=results.gene_names[parts["panel"]].tolist(),
        collapse=Collapse.found_in(results.data),
        covariates=results.fields["covariates"],
        profile=Profile.of(raw, prepared, outcome.coarse),
        **parts,
    )
    model = _with_reference(model.fitted(), prepared, samples)
    if not model.is_sound():
        raise InputError("A step's state or the classifier's weights have the wrong type or shape.")
    has_own_scale = model.joint or not isinstance(recipe.classifier, AveragedLda)
    return model if has_own_scale else _with_calibrated_scale(model)


def _fitted_parts(
    results: Results, number: int, recipe: _Recipe, aim: Aim, samples: Samples
) -> tuple[dict[str, Any], Matrix]:
    """The fields of `Model` that take every gene, and the panel's preprocessed values."""
    specs, pipeline, selector, classifier, _ = recipe
    seed, size, outcome = results.attrs["config"]["seed"], recipe.size(results), samples.outcome
    X = results.training_expression()
    first_rows = X[:5].copy()
    X, states = call_once(seed, _fit, pipeline, X, samples)
    parts: dict[str, Any] = {
        "preprocess": specs["preprocess"],
        "classifier": specs["classifier"],
        "seed": seed,
        "states": states,
        "scale_free": _is_scale_free(pipeline, states, first_rows),
    }

    train, as_read = Training(X, samples, seed, pipeline.factors(states), results.names), None
    if classifier.unprocessed:
        as_read = Training(results.training_expression(), samples, seed)
    both = Prevalidation(selector=selector, classifier=classifier)
    gene_scores = cache(partial(call_once, seed, Prevalidation.scores, both, train, size, as_read))
    parts["rule"], adjustment = fit_rule(results, number, aim, gene_scores), None
    if isinstance(outcome, Survival):
        parts["hazard"] = Hazard.of(samples, with_covariates(gene_scores(), samples)[:, 0])
    if samples.covariates is not None:
        parts["joint"] = Baseline(samples).joined(gene_scores())
        train, adjustment = adjusted(train)

    if not len(panel := call_once(seed, select, selector, train, size)):
        name = results.configuration(number)["selector"]
        raise InputError(f"{name} keeps no gene of {results.name}, so there is no panel.")
    parts |= {"panel": panel, "adjustment": adjustment and adjustment.genes(panel)}
    train = train.genes(panel)
    if isinstance(classifier, Linear):  # from the rows as a fold has them, with all that they know
        parts["hyperplanes"] = call_once(seed, type(classifier).hyperplanes, classifier, train)
    else:
        groups = np.empty(0, np.int64) if samples.groups is None else samples.groups
        labels = np.array([] if results.classes else outcome.labels, str)
        parts["refit"] = Refit(train.X, outcome.codes, groups, np.empty(0), labels)
    return parts, X.take(panel, axis=1)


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
