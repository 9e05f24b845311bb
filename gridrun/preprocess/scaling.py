"""Putting every gene on the same scale."""

from dataclasses import dataclass
from math import inf

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.jit import kernel
from gridrun.preprocess.base import State, Step
from gridrun.preprocess.summary import summarise


@dataclass(frozen=True, kw_only=True)
class MinMax(Step):
    """Map each gene's training range onto 0 to 1. Test values may fall outside."""

    def fit(self, X: Matrix) -> State:
        low, high = extremes(X)
        return low, 1 / np.where(high > low, high - low, 1.0)

    def apply(self, X: Matrix, state: State) -> None:
        _shift_and_scale(X, *state)

    def lowest(self, lowest_input: float) -> float:
        return 0.0


@dataclass(frozen=True, kw_only=True)
class ZScore(Step):
    """Give each gene a training mean of 0 and a population standard deviation of 1."""

    def fit(self, X: Matrix) -> State:
        mean, variance = summarise(X)
        return mean, 1 / np.sqrt(np.where(variance > 0, variance * (1 - 1 / len(X)), 1.0))

    def apply(self, X: Matrix, state: State) -> None:
        _shift_and_scale(X, *state)

    def lowest(self, lowest_input: float) -> float:
        return -inf


@kernel
def extremes(X: Matrix) -> tuple[Vector, Vector]:
    """Each gene's least and greatest value."""
    low, high = X[0].copy(), X[0].copy()
    last = len(X) - 1
    for row in range(1, len(X), 4):  # four rows at a time quarter the writes
        a, b, c, d = X[row], X[min(row + 1, last)], X[min(row + 2, last)], X[min(row + 3, last)]
        for gene in range(len(low)):
            low[gene] = min(low[gene], min(min(a[gene], b[gene]), min(c[gene], d[gene])))
            high[gene] = max(high[gene], max(max(a[gene], b[gene]), max(c[gene], d[gene])))
    return low, high


@kernel
def _shift_and_scale(X: Matrix, origin: Vector, factor: Vector) -> None:
    for row in range(len(X)):
        values = X[row]
        for gene in range(len(values)):
            values[gene] = (values[gene] - origin[gene]) * factor[gene]
