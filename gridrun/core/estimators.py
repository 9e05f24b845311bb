"""Running other people's estimators and functions reproducibly."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridrun.core.errors import unknown
from gridrun.core.method import Method
from gridrun.core.outcome import Classes, Outcome, Survival
from gridrun.core.training import Training

LIBRARIES = ("sklearn.", "sksurv.")  # whose estimators a stored file may name
_FOR_CLASSES = {"f_classif", "chi2", "mutual_info_classif"}  # which would take numbers for classes


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin(Method):
    """A method that wraps an object from outside gridrun."""

    cost = 1000.0

    plugin: Any

    @property
    def outcomes(self) -> tuple[type[Outcome], ...]:  # type: ignore[override]
        """All, unless the plug-in or a part of it is known to be for one."""
        parts = [self.plugin, *getattr(self.plugin, "get_params", dict)().values()]
        if any(map(_is_from_scikit_survival, parts)):
            return (Survival,)
        names = {getattr(part, "__name__", "") for part in parts}
        return (Classes,) if names & _FOR_CLASSES else (Outcome,)

    @property
    def foreign(self) -> bool:
        return True


def _is_from_scikit_survival(value: Any) -> bool:
    return any(kind.__module__.startswith("sksurv.") for kind in type(value).__mro__)


def target(train: Training) -> np.ndarray:
    """The `y` that a plug-in gets. Of survival, it is scikit-survival's array of records."""
    if isinstance(outcome := train.samples.outcome, Survival):
        records = np.empty(len(train.y), [("event", bool), ("time", float)])
        records["event"], records["time"] = outcome.event, outcome.time
        return records
    return train.y


def seeded_clone(estimator: Any, train: Training) -> Any:
    """An unfitted copy, with the fold's seed wherever `random_state` was left unset.

    It will see classes as numbers, so a `class_weight` is keyed by those in place of their names.
    """
    from sklearn.base import clone

    copy = clone(estimator, safe=False)
    changes: dict[str, Any] = {}
    classes = getattr(train.samples.outcome, "names", ())
    for path, value in (copy.get_params() if hasattr(copy, "get_params") else {}).items():
        name = path.rpartition("__")[2]
        if name == "random_state" and value is None:
            changes[path] = train.seed
        elif name == "class_weight" and isinstance(value, dict) and classes:
            for label in set(map(str, value)).difference(classes):
                raise unknown("class", label, classes)
            changes[path] = {classes.index(str(label)): value[label] for label in value}
    return copy.set_params(**changes) if changes else copy


def by_position(answer: Any) -> np.ndarray:
    """A plug-in's answer as a plain array, in the order of its index or keys, NaN where masked.

    A DataFrame's columns are put in order too if they are numbers from 0.
    """
    if type(answer) is np.ndarray:
        return answer
    if isinstance(answer, Mapping) or hasattr(answer, "sort_index"):
        import pandas as pd

        table = pd.DataFrame(pd.Series(answer) if isinstance(answer, Mapping) else answer)
        if not are_positions(table.index):
            raise ValueError("gave an index that is not the positions from 0, each once")
        table = table.sort_index(axis="columns") if are_positions(table.columns) else table
        answer = table.sort_index().squeeze(axis="columns").to_numpy()
    return np.where(answer.mask, np.nan, answer) if np.ma.is_masked(answer) else np.asarray(answer)


def are_positions(labels: Any) -> bool:
    """Whether these are the numbers from 0, each once, in any order."""
    return set(labels) == set(range(len(labels)))


def seeded_call(function: Callable[..., Any], train: Training) -> Any:
    """Call `function(X, y)`, with the fold's seed if it has an unset `random_state`."""
    seed = inspect.signature(function).parameters.get("random_state")
    unset = seed is not None and seed.default is None
    further: dict[str, Any] = {"random_state": train.seed} if unset else {}
    if takes_names(function) and train.names:
        further["gene_names"] = train.names.symbols
    return function(train.X, target(train), **further)


def takes_names(function: Callable[..., Any]) -> bool:
    return "gene_names" in inspect.signature(function).parameters
