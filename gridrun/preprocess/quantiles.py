"""Giving every sample the same distribution of values."""

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector, row_blocks
from gridrun.kernels.jit import kernel
from gridrun.preprocess.base import SOME_GENES, THEIR_VALUES, Constants, State, Step
from gridrun.preprocess.scaling import extremes


class ToReference(Step):
    """Replace each value by the reference's value at its rank within the sample.

    Ties take their middle rank. Genes that are constant in the training rows, filtered ones
    among them, take no part and become 0.
    """

    cost = 20.0
    across_genes = True
    layout = (SOME_GENES, THEIR_VALUES)

    def reference(self, X: Matrix, genes: Indices) -> Vector:
        """One value for each of the genes, ascending."""
        raise NotImplementedError

    def fit(self, X: Matrix) -> State:
        low, high = extremes(X)
        varying = np.flatnonzero(high > low)
        return varying, self.reference(X, varying)

    def apply(self, X: Matrix, state: State) -> None:
        varying, reference = state
        for rows in row_blocks(X):
            values = rows.take(varying, axis=1)
            rows[:] = 0
            _assign(rows, varying, np.sort(values), np.argsort(values), reference)


class Quantile(ToReference):
    """Quantile normalisation (Bolstad et al. 2003), to the mean of the sorted training rows."""

    def reference(self, X: Matrix, genes: Indices) -> Vector:
        total = np.zeros(len(genes))
        for rows in row_blocks(X):
            total += np.sort(rows.take(genes, axis=1)).sum(axis=0)
        return total / len(X)

    def lowest(self, lowest_input: float) -> float:
        return min(lowest_input, 0.0)


class Rank(ToReference):
    """Each gene's rank within its sample, as a share of the genes: the highest gets 1."""

    def reference(self, X: Matrix, genes: Indices) -> Vector:
        return np.arange(1, len(genes) + 1) / len(genes)

    def constants(self, state: State) -> Constants:
        return {"ranked": dict.fromkeys(state[0], 1)}

    def lowest(self, lowest_input: float) -> float:
        return 0.0


@kernel
def _assign(
    out: Matrix, genes: Indices, ascending: Matrix, order: Indices, reference: Vector
) -> None:
    for row in range(len(out)):
        ranked, first = order[row], 0
        while first < len(genes):
            last = first
            while last + 1 < len(genes) and ascending[row, last + 1] == ascending[row, first]:
                last += 1
            middle = (reference[(first + last) // 2] + reference[(first + last + 1) // 2]) / 2
            for place in range(first, last + 1):
                out[row, genes[ranked[place]]] = middle
            first = last + 1
