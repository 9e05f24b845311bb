"""The support vector machine's dual problem, solved on a kernel matrix.

This is sequential minimal optimisation with the second-order choice of pair of Fan, Chen and Lin
(2005). It stops by LIBSVM's rule and rounds the kernel to single precision as LIBSVM does, so
that the two reach the same solution and not merely one within the tolerance.
"""

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Matrix, Vector
from gridrun.jit import kernel

TOLERANCE = 1e-3
_MAX_STEPS = 100_000_000
_LEAST_CURVATURE = 1e-12


@kernel
def solve(gram: Matrix, signs: Vector, C: float, tolerance: float, coefficients: Vector) -> float:
    """Fit in place the `coefficients` (sign × multiplier) of the rows, and return the intercept.

    The decision value of x is `intercept + Σ coefficients[i] · K(row i, x)`, positive for the rows
    whose sign is +1. Zeros are a cold start, and an earlier solution is a warm one.
    """
    n = len(signs)
    rounded = np.empty((n, n), np.float32)
    diagonal, low, high = np.empty(n), np.empty(n), np.empty(n)
    residuals = signs.copy()  # sign − decision value, without the intercept
    for i in range(n):
        diagonal[i] = gram[i, i]
        low[i], high[i] = min(0.0, C * signs[i]), max(0.0, C * signs[i])
        for j in range(n):
            rounded[i, j] = gram[i, j]
        if coefficients[i] != 0:
            for j in range(n):
                residuals[j] -= coefficients[i] * rounded[i, j]

    for _ in range(_MAX_STEPS):
        up, down, step = _worst_pair(
            rounded, diagonal, residuals, coefficients, low, high, tolerance
        )
        if down < 0:
            break
        room_up, room_down = high[up] - coefficients[up], coefficients[down] - low[down]
        step = min(step, room_up, room_down)
        # A coefficient that reaches its bound must sit exactly on it.
        coefficients[up] = high[up] if step == room_up else coefficients[up] + step
        coefficients[down] = low[down] if step == room_down else coefficients[down] - step
        raised, lowered = rounded[up], rounded[down]
        for j in range(n):
            residuals[j] -= step * (np.float64(raised[j]) - np.float64(lowered[j]))
    return _intercept(residuals, coefficients, low, high)


@kernel
def _worst_pair(
    gram: NDArray[np.float32],
    diagonal: Vector,
    residuals: Vector,
    coefficients: Vector,
    low: Vector,
    high: Vector,
    tolerance: float,
) -> tuple[int, int, float]:
    """The coefficient to raise, the one to lower (−1 once optimal), and the best free step."""
    up, highest = 0, -np.inf
    for i in range(len(residuals)):
        residual = residuals[i] if coefficients[i] < high[i] else -np.inf
        if residual >= highest:
            up, highest = i, residual

    down, best_gain, step, widest = -1, 0.0, 0.0, 0.0
    row = gram[up]
    for j in range(len(residuals)):
        gap = highest - residuals[j]
        if gap > 0 and coefficients[j] > low[j]:
            widest = max(widest, gap)
            curvature = diagonal[up] + diagonal[j] - 2.0 * row[j]
            if curvature <= 0:
                curvature = _LEAST_CURVATURE
            gain = gap * gap / curvature
            if gain >= best_gain:
                down, best_gain, step = j, gain, gap / curvature
    return up, down if widest >= tolerance else -1, step


@kernel
def _intercept(residuals: Vector, coefficients: Vector, low: Vector, high: Vector) -> float:
    """The mean residual on the margin or, with no row there, the middle of what is allowed."""
    total, n_free, floor, ceiling = 0.0, 0, -np.inf, np.inf
    for i in range(len(residuals)):
        if coefficients[i] <= low[i]:
            floor = max(floor, residuals[i])
        elif coefficients[i] >= high[i]:
            ceiling = min(ceiling, residuals[i])
        else:
            total += residuals[i]
            n_free += 1
    return total / n_free if n_free else (floor + ceiling) / 2
