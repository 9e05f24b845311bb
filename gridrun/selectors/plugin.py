"""Score functions and scikit-learn selectors, behind gridrun's contract."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.errors import InputError
from gridrun.estimators import Plugin, seeded_call, seeded_clone
from gridrun.selectors.anova import Anova
from gridrun.selectors.base import Filter, Selector, SubsetSelector, best_first
from gridrun.training import Training, moments

_SIZE_PARAMETERS = ("k", "n_features_to_select", "max_features")


def adapt(plugin: Any) -> Selector:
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
        return SubsetEstimator(plugin=plugin, pool=Anova())
    if callable(plugin):
        return ScoreFunction(plugin=plugin)
    raise InputError(f"{plugin!r} is neither a score function nor a scikit-learn selector.")


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoreFunction(Plugin, Filter):
    """A function of `(X, y)` that returns scores, or `(scores, p_values)`."""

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
class SubsetEstimator(Plugin, SubsetSelector):
    """A selector that decides how many genes to keep, such as `RFECV` or `SelectFdr`."""

    def choose(self, candidates: Training) -> Indices:
        return _support(seeded_clone(self.plugin, candidates), candidates)


def _support(estimator: Any, train: Training) -> Indices:
    """The genes that a selector keeps, in the order of its scores where it has any."""
    estimator.fit(train.X, train.y)
    kept = np.asarray(estimator.get_support())
    kept = np.flatnonzero(kept) if kept.dtype == bool else kept.astype(np.int64)
    if len(kept) and np.shape(getattr(estimator, "scores_", ())) == train.X.shape[1:]:
        return kept[best_first(np.fmax(np.asarray(estimator.scores_)[kept], -np.inf), len(kept))]
    return kept
