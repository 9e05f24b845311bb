"""Scores that divide the gap between class means by the spread: Welch's t and signal-to-noise."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.core.training import Training
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.contrast import contrasts, mean_magnitude, quotient


@dataclass(frozen=True, kw_only=True)
class WelchT(Filter):
    """The magnitude of Welch's t, which lets the classes differ in variance.

    Interpreted: more classes average the magnitude of each against the rest, a class of one sample
    borrows the other side's variance, and a gene with no spread in any class scores infinity.
    """

    def score(self, train: Training) -> Vector:
        return mean_magnitude(train, _statistic(train))


def welch(train: Training) -> tuple[Matrix, Matrix]:
    """t, positive where the contrast's class is higher, and its degrees of freedom.

    Both are contrasts × genes. Where Welch's degrees are undefined, Student's stand in.
    """
    sides = contrasts(train)
    own, rest = sides.variance / sides.size, sides.rest_variance / sides.rest_size
    with np.errstate(divide="ignore", invalid="ignore"):
        share = own / (own + rest)
        degrees = 1 / (share**2 / (sides.size - 1) + (1 - share) ** 2 / (sides.rest_size - 1))
    return _statistic(train), np.where(degrees > 0, degrees, max(len(train.y) - 2, 1))


def _statistic(train: Training) -> Matrix:
    sides = contrasts(train)
    squared_error = sides.variance / sides.size + sides.rest_variance / sides.rest_size
    return quotient(sides.difference, np.sqrt(squared_error))


@dataclass(frozen=True, kw_only=True)
class Snr(Filter):
    """The gap between two class means over the sum of their standard deviations (Golub 1999).

    Interpreted: more classes average the magnitude of each against the rest, a class of one sample
    borrows the other side's deviation, and a gene with no spread in any class scores infinity.
    """

    def score(self, train: Training) -> Vector:
        return mean_magnitude(train, signed_snr(train))


def signed_snr(train: Training) -> Matrix:
    """Contrasts × genes, positive where the contrast's class is higher. May be infinite."""
    sides = contrasts(train)
    return quotient(sides.difference, np.sqrt(sides.variance) + np.sqrt(sides.rest_variance))
