"""All that a grid knows of its samples, other than their expression."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix
from gridrun.core.outcome import Outcome

FEWEST_IN_COHORT = 8  # samples, for a new cohort to be aligned


@dataclass(frozen=True, eq=False)
class Samples:
    """Each field has an entry for each sample, or is None. A new field needs no further code."""

    outcome: Outcome
    groups: Indices | None = None  # samples with one number are never split
    cohort: Indices | None = None
    covariates: Matrix | None = None

    def __len__(self) -> int:
        return len(self.outcome.values)

    @property
    def units(self) -> Indices:
        """A number for each sample, shared by those that are not independent."""
        return np.arange(len(self)) if self.groups is None else self.groups

    def take(self, rows: Indices | Mask) -> Self:
        arrays = {name: None if v is None else v[rows] for name, v in self._arrays().items()}
        return type(self)(self.outcome.take(rows), **arrays)

    def identity(self) -> list[Any]:
        """Every value that a result can depend on, for a digest."""
        values, *about = vars(self.outcome).values()
        further = [item for item in list(self._arrays().items())[1:] if item[1] is not None]
        return [values, self.groups, *about, *further]

    def shuffled(self, random: np.random.Generator) -> Self:
        """Groups swap outcomes whole, within a cohort. One with several shuffles its own."""
        values = self.outcome.values
        _, first, units = np.unique(self.units, return_index=True, return_inverse=True)
        differs = (values != values[first][units]).reshape(len(self), -1).any(axis=1)
        mixed = np.bincount(units, differs) > 0
        cohorts = np.zeros(len(first)) if self.cohort is None else self.cohort[first]
        for cohort in np.unique(cohorts):
            pure = ~mixed & (cohorts == cohort)
            first[pure] = random.permutation(first[pure])
        donors = first[units]
        for unit in np.flatnonzero(mixed):
            donors[units == unit] = random.permutation(np.flatnonzero(units == unit))
        return replace(self, outcome=self.outcome.take(donors))

    def _arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "outcome"}
