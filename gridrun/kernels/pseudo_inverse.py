"""Solving with a positive semi-definite matrix: by Cholesky where that is safe."""

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.kernels.jit import kernel, summing_kernel

# A pivot only bounds the least eigenvalue from above, so it must clear the cut by a wide margin.
_MARGIN = 1e4


@kernel
def solve_symmetric(matrix: Matrix, right: Matrix, power: int, cut: float) -> Matrix:
    """`pinv(matrix) ** power @ right`, where eigenvalues up to `cut` count as zero."""
    upper = matrix.copy()
    if _factorise(upper, cut * _MARGIN):
        solution = right.copy()
        for _ in range(power):
            _substitute(upper, solution)
        return solution

    values, columns = np.linalg.eigh(matrix)
    vectors = columns.T
    rotated = np.dot(vectors, right)
    for i in range(len(values)):
        factor = values[i] ** -float(power) if values[i] > cut else 0.0
        for j in range(right.shape[1]):
            rotated[i, j] *= factor
    return np.dot(columns, rotated)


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
def _substitute(upper: Matrix, right: Matrix) -> None:
    """Overwrite `right` with the solution of UᵀU x = right."""
    n = len(upper)
    x = np.empty(n)
    for column in range(right.shape[1]):
        for i in range(n):
            x[i] = right[i, column]
        for i in range(n):
            x[i] = value = x[i] / upper[i, i]
            row, rest = upper[i, i + 1 :], x[i + 1 :]
            for j in range(len(rest)):
                rest[j] -= value * row[j]
        for i in range(n - 1, -1, -1):
            x[i] = (x[i] - _dot(upper[i, i + 1 :], x[i + 1 :])) / upper[i, i]
            right[i, column] = x[i]


@summing_kernel
def _dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
