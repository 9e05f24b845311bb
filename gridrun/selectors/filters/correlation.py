"""Each gene's correlation with a number."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.outcome import Number, centred
from gridrun.core.training import Training, moments
from gridrun.kernels.jit import kernel
from gridrun.kernels.scaled import Scaled
from gridrun.selectors.base import Filter


@dataclass(frozen=True, kw_only=True)
class Correlation(Filter):
    """The magnitude of Pearson's correlation, with the target centred in each cohort."""

    outcomes = (Number,)

    def score(self, train: Training) -> Vector:
        y = centred(train.y, train.samples.cohort)
        products = _products(*train.unscaled, y / (np.linalg.norm(y) or 1))
        factor = train.source.factor if isinstance(train.source, Scaled) else 1
        return abs(products) * factor / np.sqrt(moments(train).squares[0])


@kernel
def _products(X: Matrix, rows: Indices, unit: Vector) -> Vector:
    # Not a matrix product, whose rounding differs between columns and would break ties.
    products, origin, last = np.zeros(X.shape[1]), X[rows[0]], len(rows) - 1
    for place in range(1, len(rows), 2):  # two rows at a time halve the writes
        a, b = X[rows[place]], X[rows[place + 1 if place < last else 0]]
        p, q = unit[place], unit[min(place + 1, last)]
        for gene in range(len(products)):
            products[gene] += (a[gene] - origin[gene]) * p + (b[gene] - origin[gene]) * q
    return products
