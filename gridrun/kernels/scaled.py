"""Rows that are scaled as they are read.

Many selectors need only the class moments and then a few columns. Writing out a whole scaled matrix
for each fold would cost them more than their own work.
"""

from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.kernels.jit import inlined, kernel

# A gene with no more spread than this counts as constant. Its squares could underflow to zero, and
# dividing a test value by its spread could overflow single precision.
NEGLIGIBLE = 1e-20


class Scaled(NamedTuple):
    """Stands for `(values[rows] - origin) * factor`, in which each gene runs from 0 to 1."""

    values: Matrix
    rows: Indices
    origin: Vector
    factor: Vector
    room: Matrix  # for `whole`: memory that is reused costs less than fresh pages

    def whole(self) -> Matrix:
        _fill(*self)
        return self.room

    def take(self, columns: Indices) -> Matrix:
        origin, factor = self.origin[columns], self.factor[columns]  # checks the bounds
        return _take(self.values, self.rows, origin, factor, columns % len(self.origin))


@inlined
def scale(value: float, gene: int, origin: Vector | None, factor: Vector | None) -> float:
    """Without an origin, the value as it is. Kernels are compiled apart for that case."""
    if origin is None or factor is None:
        return value
    return (value - origin[gene]) * factor[gene]


@kernel
def _fill(values: Matrix, rows: Indices, origin: Vector, factor: Vector, out: Matrix) -> None:
    for place in range(len(rows)):
        source, target = values[rows[place]], out[place]
        for gene in range(len(source)):
            target[gene] = scale(source[gene], gene, origin, factor)


@kernel
def _take(
    values: Matrix, rows: Indices, origin: Vector, factor: Vector, columns: Indices
) -> Matrix:
    out = np.empty((len(rows), len(columns)))
    for place in range(len(rows)):
        source, target = values[rows[place]], out[place]
        for gene in range(len(columns)):
            target[gene] = scale(source[np.uint64(columns[gene])], gene, origin, factor)
    return out
