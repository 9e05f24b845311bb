"""Each gene's correlation with a number."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.outcome import Number, centred
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.selectors.base import Filter


@dataclass(frozen=True, kw_only=True)
class Correlation(Filter):
    """The magnitude of Pearson's correlation, with the target centred in each cohort."""

    outcomes = (Number,)

    def score(self, train: Training) -> Vector:
        y = centred(train.y, train.samples.cohort)
        return _correlations(*train.unscaled, y / (np.linalg.norm(y) or 1))


@kernel
def _correlations(X: Matrix, rows: Indices, unit: Vector) -> Vector:
    # Not a matrix product, whose rounding differs between columns and would break ties.
    n_genes, origin = X.shape[1], X[rows[0]]
    sums, squares, products = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes)
    for place in range(len(rows)):
        values, weight = X[rows[place]], unit[place]
        for gene in range(n_genes):
            value = values[gene] - origin[gene]
            sums[gene] += value
            squares[gene] += value * value
            products[gene] += value * weight
    for gene in range(n_genes):
        spread = np.sqrt(squares[gene] - sums[gene] ** 2 / len(rows))
        products[gene] = abs(products[gene]) / spread
    return products
