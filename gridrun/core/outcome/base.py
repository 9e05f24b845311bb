"""The contract for an outcome: how it is split, checked and described."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Strings, Vector


@dataclass(frozen=True, eq=False)
class Outcome:
    kind: ClassVar[str]  # its name in stored files
    noun: ClassVar[str]  # and in messages
    metric: ClassVar[str]  # the default headline
    measures: ClassVar[tuple[str, ...]]  # the cube's variables for each fold
    outputs: ClassVar[tuple[str, ...]] = ("score",)  # and for each tested sample
    coarsely: ClassVar[str]  # the `coarse` classes in words, such as "an early event"
    remedy: ClassVar[str] = "Use cv=stratified."  # for a fold that is `lacking`

    values: np.ndarray  # the first axis is the samples

    @classmethod
    def of(cls, labels: Strings) -> Self:
        """From each sample's outcome as text."""
        raise NotImplementedError

    @property
    def labels(self) -> Strings:
        """What `of` takes."""
        raise NotImplementedError

    def take(self, rows: Indices | Mask) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def varies(self) -> bool:
        """Whether any two samples differ in it."""
        return bool((self.values != self.values[:1]).any())

    @property
    def strata(self) -> Indices:
        """A number from 0 for each sample. Folds and resamples keep each number's share."""
        raise NotImplementedError

    @property
    def codes(self) -> Indices:
        """Each sample's class, which is 0 for all where the outcome has no classes."""
        return np.zeros(len(self.values), np.int64)

    @property
    def coarse(self) -> Indices:
        """The outcome cut into classes, for the checks of the data that need some."""
        raise NotImplementedError

    @property
    def coarse_names(self) -> tuple[str, ...]:
        return self.score_names

    def contrasts(self, cohort: Indices | None = None) -> Matrix:
        """Samples × scores: the outcome as numbers, with which a gene can be correlated."""
        raise NotImplementedError

    @property
    def score_names(self) -> tuple[str, ...]:
        """What a model gives each sample a score for."""
        raise NotImplementedError

    @property
    def n_scores(self) -> int:
        return len(self.score_names)

    def guess(self) -> tuple[int, Vector]:
        """The class and the scores to predict where nothing is known of a sample."""
        raise NotImplementedError

    def columns(self) -> dict[str, np.ndarray]:
        """The outcome by role, as users get it back."""
        raise NotImplementedError

    def describe(self) -> str:
        """For a list such as "60 samples, 2,000 genes, 3 classes"."""
        raise NotImplementedError

    def lacking(self, units: Indices, least: int) -> str:
        """What fewer than `least` units have, such as "the event". Empty if nothing is."""
        return ""

    def obstacle(self, units: Indices, n_folds: int) -> str:
        """Why this cannot be learnt and tested in so many folds, as in "has only one class"."""
        raise NotImplementedError


class Quantity(Outcome):
    """An outcome for which a model gives each sample one number, and no class."""

    halves: ClassVar[tuple[str, str]]  # the names of the `coarse` classes

    def residuals(self, cohort: Indices | None = None) -> Vector:
        """How far each sample is above what is usual in its cohort."""
        raise NotImplementedError

    @property
    def coarse_names(self) -> tuple[str, ...]:
        return self.halves

    def contrasts(self, cohort: Indices | None = None) -> Matrix:
        residuals = self.residuals(cohort)
        return residuals[:, None] / (residuals.std() or 1)


def texts(values: Iterable[str]) -> Strings:
    return np.array(list(values), object)
