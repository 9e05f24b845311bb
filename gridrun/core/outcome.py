"""What is to be predicted. Each kind of outcome knows how it is split, shuffled and checked."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from gridrun.arrays import Indices, Mask
from gridrun.core.errors import some


@dataclass(frozen=True, eq=False)
class Outcome:
    kind: ClassVar[str]  # its name in messages and stored files

    values: np.ndarray  # the first axis is the samples

    def take(self, rows: Indices | Mask) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def strata(self) -> Indices:
        """A number for each sample. Folds and resamples keep each number's share."""
        raise NotImplementedError

    @property
    def n_scores(self) -> int:
        """How many scores a model gives each sample."""
        return 1

    def lacking(self, units: Indices, least: int) -> str:
        """In words, the part of the outcome that fewer than `least` units have, if any."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """`values` are class numbers from 0."""

    kind = "classes"

    names: tuple[str, ...] = ()  # by class number, where the classes have any

    @property
    def strata(self) -> Indices:
        return self.values

    @property
    def n_scores(self) -> int:
        return len(self.names) or int(self.values.max()) + 1

    def lacking(self, units: Indices, least: int) -> str:
        labels = self.values if least == 1 else np.unique([self.values, units], axis=1)[0]
        scarce = np.flatnonzero(np.bincount(labels, minlength=self.n_scores) < least)
        return f"class {some(repr(self.names[label]) for label in scarce)}" if len(scarce) else ""
