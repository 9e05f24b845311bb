"""Putting every gene on the same scale."""

from dataclasses import dataclass
from math import inf

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.jit import kernel
from gridrun.preprocess.base import State, Step
from gridrun.preprocess.summary import summarise


@dataclass(frozen=True, kw_only=True)
class MinMax(Step):
    """Map each gene's training range onto 0 to 1. Test values may fall outside."""

    def fit(self, X: Matrix) -> State:
        return _unit_range(*extremes(X))

    def apply(self, X: Matrix, state: State) -> None:
        _shift_and_scale(X, *state)

    def fit_into(self, X: Matrix, order: Indices, n_train: int, out: Matrix) -> None:
        # The default step earns a shortcut: the rows are copied as they are scaled.
        _scale_rows(X, order, *_unit_range(*_extremes(X, order[:n_train])), out)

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


def _unit_range(low: Vector, high: Vector) -> tuple[Vector, Vector]:
    return low, 1 / np.where(high > low, high - low, 1.0)


def extremes(X: Matrix) -> tuple[Vector, Vector]:
    """Each gene's least and greatest value."""
    return _extremes(X, np.arange(len(X)))


@kernel
def _extremes(X: Matrix, rows: Indices) -> tuple[Vector, Vector]:
    low, high = X[rows[0]].copy(), X[rows[0]].copy()
    last = len(rows) - 1
    for i in range(1, len(rows), 4):  # four rows at a time quarter the writes
        a, b = X[rows[i]], X[rows[min(i + 1, last)]]
        c, d = X[rows[min(i + 2, last)]], X[rows[min(i + 3, last)]]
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


@kernel
def _scale_rows(X: Matrix, rows: Indices, origin: Vector, factor: Vector, out: Matrix) -> None:
    """Not for use in place: a loop that may overwrite its input is not vectorised."""
    for place in range(len(rows)):
        values, scaled = X[rows[place]], out[place]
        for gene in range(len(values)):
            scaled[gene] = (values[gene] - origin[gene]) * factor[gene]
