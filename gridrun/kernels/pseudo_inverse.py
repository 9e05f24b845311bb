"""Solving with a positive semi-definite matrix: by Cholesky where that is safe."""

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.kernels.jit import kernel, summing_kernel

# A pivot only bounds the least eigenvalue from above, so it must clear the cut by a wide margin.
_MARGIN = 1e4


def solve_symmetric(matrix: Matrix, right: Matrix, power: int, cut: float) -> Matrix:
    """`right @ pinv(matrix) ** power`, where eigenvalues up to `cut` count as zero.

    Only the lower triangle of `matrix` is read.
    """
    upper, solution = matrix.T.copy(), right.copy()
    if _factorise(upper, cut * _MARGIN):
        _substitute(upper, solution, power)
        return solution
    values, vectors = np.linalg.eigh(matrix)
    kept = vectors[:, values > cut]
    return (right @ kept / values[values > cut] ** power) @ kept.T


@kernel
def _factorise(matrix: Matrix, least_pivot: float) -> bool:
    """Overwrite the upper triangle with U, where UᵀU is the matrix; False at a small pivot."""
    n = len(matrix)
    for i in range(n):
        row = matrix[i, i:]
        fours = i - i % 4
        for k in range(0, fours, 4):  # four rows at a time quarter the writes to `row`
            a, b, c, d = matrix[k, i:], matrix[k + 1, i:], matrix[k + 2, i:], matrix[k + 3, i:]
            a0, b0, c0, d0 = a[0], b[0], c[0], d[0]
            for j in range(n - i):
                row[j] -= (a0 * a[j] + b0 * b[j]) + (c0 * c[j] + d0 * d[j])
        for k in range(fours, i):
            a = matrix[k, i:]
            a0 = a[0]
            for j in range(n - i):
                row[j] -= a0 * a[j]
        if not row[0] > least_pivot:
            return False
        scale = 1 / np.sqrt(row[0])
        for j in range(n - i):
            row[j] *= scale
    return True


@kernel
def _substitute(upper: Matrix, right: Matrix, times: int) -> None:
    """Overwrite each row of `right` with the solution of UᵀU x = row, so many times over."""
    n = len(upper)
    for _ in range(times):
        for i in range(n):
            row, reciprocal = upper[i, i + 1 :], 1 / upper[i, i]
            for x in range(len(right)):  # the rows' turns overlap in the processor
                right[x, i] = value = right[x, i] * reciprocal
                rest = right[x, i + 1 :]
                for j in range(len(rest)):
                    rest[j] -= value * row[j]
        for i in range(n - 1, -1, -1):
            row, reciprocal = upper[i, i + 1 :], 1 / upper[i, i]
            for x in range(len(right)):
                right[x, i] = (right[x, i] - dot(row, right[x, i + 1 :])) * reciprocal


@summing_kernel
def dot(a: Vector, b: Vector) -> float:
    """The inner product of `a` with the start of `b`."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
