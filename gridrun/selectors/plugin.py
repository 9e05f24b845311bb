"""Turning a name, a spec, a score function or a scikit-learn selector into a selector."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, get_args, get_origin

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.errors import InputError
from gridrun.core.estimators import (
    Plugin,
    by_position,
    seeded_call,
    seeded_clone,
    takes_names,
    target,
)
from gridrun.core.options import as_spec, instantiate, target_of
from gridrun.core.outcome import Classes, Number, Outcome, Survival
from gridrun.core.training import Training, moments
from gridrun.selectors.base import Filter, Selector, SubsetSelector, scores
from gridrun.selectors.filters.anova import Anova
from gridrun.selectors.filters.correlation import Correlation
from gridrun.selectors.filters.survival import CoxScore

_SIZE_PARAMETERS = ("k", "n_features_to_select")


def as_selector(option: Any, **parameters: Any) -> Selector:
    """A parameter that is itself a selector, or a tuple of them, may be given by name too."""
    if not isinstance(option, str | Mapping):
        return option if isinstance(option, Selector) else _adapt(option)
    spec = as_spec("selector", option) | parameters
    target = target_of(spec)
    if _is_selector(target):
        for field in fields(target):  # type: ignore[arg-type]
            if field.name in spec:
                spec[field.name] = _convert(spec[field.name], field.type)
    return as_selector(instantiate(spec))


def _convert(value: Any, annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(item, get_args(annotation)[0]) for item in items)
    return as_selector(value) if _is_selector(annotation) else value


def _is_selector(kind: Any) -> bool:
    return inspect.isclass(kind) and issubclass(kind, Selector)


def _adapt(plugin: Any) -> Selector:
    if hasattr(plugin, "as_selector"):  # one of gridrun's own transformers
        return plugin.as_selector()
    if isinstance(plugin, type):
        raise InputError(f"Give an instance of {plugin.__name__}, not the class.")
    if hasattr(plugin, "get_support") and hasattr(plugin, "get_params"):
        parameters = plugin.get_params(deep=False)
        if "score_func" in parameters and parameters.keys() & {"k", "percentile"}:
            return ScoreFunction(plugin=parameters["score_func"])
        for name in _SIZE_PARAMETERS:
            if name in parameters:
                return SizedEstimator(plugin=plugin, size_parameter=name)
        if "cv" in parameters:
            return PooledEstimator(plugin=plugin, pool=Association())
        return SubsetEstimator(plugin=plugin)
    if any(hasattr(step, "get_support") for step in _steps(plugin)):
        from sklearn.base import OneToOneFeatureMixin

        for step in _steps(plugin):
            if not (hasattr(step, "get_support") or isinstance(step, OneToOneFeatureMixin)):
                raise InputError(f"A selector's steps must select or scale genes, unlike {step!r}.")
        return SubsetEstimator(plugin=plugin)
    if callable(plugin):
        return ScoreFunction(plugin=plugin)
    raise InputError(f"{plugin!r} is neither a score function nor a scikit-learn selector.")


@dataclass(frozen=True, kw_only=True)
class Association(Filter):
    """The usual test of one gene, for whichever kind of outcome it is given."""

    outcomes = (Outcome,)

    def score(self, train: Training) -> Vector:
        tests = {Classes: Anova(), Survival: CoxScore(), Number: Correlation()}
        return scores(train, tests[type(train.samples.outcome)])


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoreFunction(Plugin, Filter):
    """A function of `(X, y)` that returns scores, or `(scores, p_values)`."""

    @property
    def needs_names(self) -> bool:  # type: ignore[override]
        return takes_names(self.plugin)

    def score(self, train: Training) -> Vector:
        result = seeded_call(self.plugin, train)
        if result is None:
            raise ValueError("returned nothing")
        return result[0] if isinstance(result, tuple) else result


@dataclass(frozen=True, kw_only=True, eq=False)
class SizedEstimator(Plugin, Selector):
    """A selector that can be told how many genes to keep, such as `RFE`."""

    size_parameter: str

    def select(self, train: Training, size: int) -> Indices:
        varies = moments(train).varies
        varying = np.flatnonzero(varies)
        if size > len(varying):
            return np.argsort(~varies, kind="stable")[:size]
        estimator = seeded_clone(self.plugin, train).set_params(**{self.size_parameter: size})
        return varying[_support(estimator, train.genes(varying))]


@dataclass(frozen=True, kw_only=True, eq=False)
class SubsetEstimator(Plugin, Selector):
    """A selector that decides how many genes to keep, such as `SelectFdr`, or a pipeline.

    It sees every gene: in a pool that was chosen with the labels, noise looks significant.
    """

    def select(self, train: Training, size: int) -> Indices:
        estimator = seeded_clone(self.plugin, train)
        if "max_features" in estimator.get_params(deep=False):
            estimator.set_params(max_features=size)
        return _support(estimator, train)[:size]


@dataclass(frozen=True, kw_only=True, eq=False)
class PooledEstimator(Plugin, SubsetSelector):
    """A search by cross-validation, such as `RFECV`, which on every gene could take days."""

    def choose(self, candidates: Training) -> Indices:
        return _support(seeded_clone(self.plugin, candidates), candidates)


def _steps(estimator: Any) -> list[Any]:
    """A pipeline's steps, or else the estimator alone."""
    steps = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    return [step for step in steps if step not in (None, "passthrough")]


def _support(estimator: Any, train: Training) -> Indices:
    """The genes that a selector keeps, best first by its own measure, or else by `Association`."""
    try:
        estimator.fit(train.X, target(train))
    except ValueError as error:
        if "meets the variance threshold" not in str(error):  # VarianceThreshold keeps nothing
            raise
        return np.empty(0, np.int64)
    genes, merits = np.arange(train.n_genes), scores(train, Association())
    for step in _steps(estimator):
        if hasattr(step, "get_support"):
            own, kept = _merits(step), np.asarray(step.get_support())
            kept = kept if kept.dtype == bool else kept.astype(np.int64)
            genes, merits = genes[kept], (own if own.shape == genes.shape else merits)[kept]
    return genes[np.argsort(-merits, kind="stable")]


def _merits(selector: Any) -> Vector:
    """What a fitted selector judged the genes by. Empty if it does not say."""
    model = getattr(selector, "estimator_", selector)
    if hasattr(model, "coef_"):
        return np.linalg.norm(np.atleast_2d(model.coef_), getattr(selector, "norm_order", 1), 0)
    own = getattr(selector, "scores_", getattr(selector, "variances_", ()))
    return by_position(getattr(model, "feature_importances_", own)).astype(float)
