"""Each sample's nearest neighbours in every class, by range-scaled Manhattan distance."""

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.jit import kernel, summing_kernel
from gridrun.nearest import offer

# Two tiles of rows × genes stay in the processor's cache, and no samples × samples matrix is held.
_ROWS, _GENES = 128, 384


@kernel
def nearest_by_class(
    X: Matrix, y: Indices, low: Vector, scale: Vector, k: int
) -> tuple[Indices, Matrix]:
    """The rows (−1 where there are too few) and their distances, as samples × classes × k."""
    n_samples, n_genes = X.shape
    shape = (n_samples, y.max() + 1, k)
    rows, distances = np.full(shape, -1), np.full(shape, np.inf)
    height = min(_ROWS, (n_samples + 3) // 4 * 4)
    upper, lower = np.zeros((height, _GENES)), np.zeros((height, _GENES))
    sums = np.zeros(n_samples)
    for first in range(0, n_samples, _ROWS):
        n_first = min(_ROWS, n_samples - first)
        # Meeting the earlier blocks in order, then itself, offers every row its rivals in order.
        for second in range(0, first + 1, _ROWS):
            same = first == second
            n_second = n_first if same else _ROWS
            overlaps = np.zeros((height, height))
            for start in range(0, n_genes, _GENES):
                width = min(_GENES, n_genes - start)
                _load(X[first : first + n_first], start, width, low, scale, upper)
                if not same:
                    _load(X[second : second + _ROWS], start, width, low, scale, lower)
                for i in range(0, n_first, 4):
                    for j in range(0, i + 1 if same else n_second, 4):
                        _add_overlaps(upper, i, upper if same else lower, j, width, overlaps)
                if second == 0:
                    for i in range(n_first):
                        sums[first + i] += _sum(upper[i, :width])
            for i in range(n_first):
                for j in range(i if same else n_second):
                    # |a − b| = a + b − 2 min(a, b), and a minimum is the cheaper instruction.
                    distance = sums[first + i] + sums[second + j] - 2 * overlaps[i, j]
                    for row, other in ((first + i, second + j), (second + j, first + i)):
                        if distance < distances[row, y[other], k - 1]:
                            offer(distances[row, y[other]], rows[row, y[other]], distance, other)
    return rows, distances


@kernel
def _load(X: Matrix, start: int, width: int, low: Vector, scale: Vector, tile: Matrix) -> None:
    origin, factor = low[start:], scale[start:]
    for row in range(len(X)):
        values, out = X[row, start:], tile[row]
        for gene in range(width):
            out[gene] = (values[gene] - origin[gene]) * factor[gene]


@summing_kernel
def _sum(values: Vector) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@kernel
def _least(a: float, b: float) -> float:
    return a if a < b else b  # one instruction, unlike min(), which must mind NaN


@summing_kernel
def _add_overlaps(upper: Matrix, i: int, lower: Matrix, j: int, width: int, out: Matrix) -> None:
    """Add Σ min(a, b) for four rows against four, whose sixteen sums stay in registers."""
    s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = 0.0
    s20 = s21 = s22 = s23 = s30 = s31 = s32 = s33 = 0.0
    A, B = upper[i : i + 4], lower[j : j + 4]
    for gene in range(width):
        b0, b1, b2, b3 = B[0, gene], B[1, gene], B[2, gene], B[3, gene]
        s00, s01, s02, s03 = _step(A[0, gene], b0, b1, b2, b3, s00, s01, s02, s03)
        s10, s11, s12, s13 = _step(A[1, gene], b0, b1, b2, b3, s10, s11, s12, s13)
        s20, s21, s22, s23 = _step(A[2, gene], b0, b1, b2, b3, s20, s21, s22, s23)
        s30, s31, s32, s33 = _step(A[3, gene], b0, b1, b2, b3, s30, s31, s32, s33)
    sums = (s00, s01, s02, s03, s10, s11, s12, s13, s20, s21, s22, s23, s30, s31, s32, s33)
    for place in range(16):
        out[i + place // 4, j + place % 4] += sums[place]


@summing_kernel
def _step(
    a: float, b0: float, b1: float, b2: float, b3: float, s0: float, s1: float, s2: float, s3: float
) -> tuple[float, float, float, float]:
    return s0 + _least(a, b0), s1 + _least(a, b1), s2 + _least(a, b2), s3 + _least(a, b3)
