"""Filling in missing values: what the methods share, and the simplest of them."""

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.kernels.jit import kernel
from gridrun.preprocess.base import VALUES, Constants, State, Step
from gridrun.preprocess.summary import summarise


class Imputer(Step):
    """Fills gaps from within the gene's training range. A gene with no training value becomes 0."""

    imputes = True
    takes_missing = True

    def lowest(self, lowest_input: float) -> float:
        return min(lowest_input, 0.0)


class ImputeMean(Imputer):
    """Fill a gap with the gene's training mean."""

    layout = (VALUES,)

    def fit(self, X: Matrix) -> State:
        return (summarise(X).mean,)

    def apply(self, X: Matrix, state: State) -> None:
        fill_with_means(X, *state)

    def constants(self, state: State) -> Constants:
        return {"mean": state[0]}


@kernel
def fill_with_means(X: Matrix, mean: Vector) -> None:
    """Fill every gap, and zero the genes whose mean is unknown."""
    for row in range(len(X)):
        values = X[row]
        for gene in range(len(values)):
            value = mean[gene] if np.isnan(values[gene]) else values[gene]
            values[gene] = 0.0 if np.isnan(mean[gene]) else value
