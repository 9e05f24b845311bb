"""`cube.gridrun`: the analysis functions, with the cube as their first argument."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import xarray as xr

from gridrun.analysis import (
    choice,
    cohorts,
    comparisons,
    covariates,
    decisions,
    predictions,
    selections,
    survival,
)


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def method(self: "Accessor", *args: Any, **kwargs: Any) -> Any:
        return function(self._cube, *args, **kwargs)

    return method


@xr.register_dataset_accessor("gridrun")
class Accessor:
    """A sliced cube answers for its slice."""

    def __init__(self, cube: xr.Dataset) -> None:
        self._cube = cube

    estimate = _method(choice.estimate)
    best_cell = _method(choice.best_cell)
    recommend = _method(choice.recommend)
    added_value = _method(covariates.added_value)
    decision = _method(decisions.decision)
    by_cohort = _method(cohorts.by_cohort)
    genes = _method(selections.genes)
    stability = _method(selections.stability)
    overlap = _method(selections.overlap)
    confusion = _method(predictions.confusion)
    class_rates = _method(predictions.class_rates)
    roc = _method(predictions.roc)
    misclassified = _method(predictions.misclassified)
    risk_groups = _method(survival.risk_groups)
    compare = _method(comparisons.compare)
    rivals = _method(comparisons.rivals)
    rank = _method(comparisons.rank)
