"""Putting every gene on the same scale."""

from math import inf

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.kernels.jit import kernel
from gridrun.kernels.scaled import NEGLIGIBLE, scale
from gridrun.preprocess.base import VALUES, Constants, State, Step
from gridrun.preprocess.summary import summarise


class MinMax(Step):
    """Map each gene's training range onto 0 to 1. Test values may fall outside."""

    layout = (VALUES, VALUES)

    def fit(self, X: Matrix) -> State:
        return unit_range(X, np.arange(len(X)))

    def constants(self, state: State) -> Constants:
        return {"origin": state[0], "factor": state[1]}

    def apply(self, X: Matrix, state: State) -> None:
        _shift_and_scale(X, *state)

    def lowest(self, lowest_input: float) -> float:
        return 0.0


class ZScore(Step):
    """Give each gene a training mean of 0 and a population standard deviation of 1."""

    layout = (VALUES, VALUES)

    def fit(self, X: Matrix) -> State:
        genes = summarise(X)
        variance = np.where(genes.varies, genes.variance * (1 - 1 / len(X)), 1.0)
        return genes.mean, 1 / np.sqrt(variance)

    def constants(self, state: State) -> Constants:
        return {"origin": state[0], "factor": state[1]}

    def apply(self, X: Matrix, state: State) -> None:
        _shift_and_scale(X, *state)

    def lowest(self, lowest_input: float) -> float:
        return -inf


def extremes(X: Matrix) -> tuple[Vector, Vector]:
    """Each gene's least and greatest value."""
    return _extremes(X, np.arange(len(X)))


def unit_range(X: Matrix, rows: Indices) -> tuple[Vector, Vector]:
    """The origins and factors that map `X[rows]` onto 0 to 1."""
    low, high = _extremes(X, rows)
    width = np.subtract(high, low, out=high)
    width[width <= NEGLIGIBLE] = 1
    return low, np.reciprocal(width, out=width)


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
            values[gene] = scale(values[gene], gene, origin, factor)
