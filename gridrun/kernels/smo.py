"""The support vector machine's dual problem, solved on a kernel matrix.

This is sequential minimal optimisation with the second-order choice of pair of Fan, Chen and Lin
(2005). It stops by LIBSVM's rule and rounds the kernel to single precision as LIBSVM does, so
that the two reach the same solution and not merely one within the tolerance.
"""

from typing import Any

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.kernels.jit import kernel

TOLERANCE = 1e-3
_MAX_STEPS = 100_000_000
_LEAST_CURVATURE = 1e-12
_STEPS_BETWEEN_SHRINKS = 1000
_STEPS_TO_CHECK = 10
_ROW_BITS = 2**16 - 1
_MAGNITUDE_BITS = 2**63 - 1
_NO_ROW = -(2**63)
# The solver's state is these five vectors. A residual is sign − decision value, with no intercept.
COEFFICIENT, RESIDUAL, LOW, HIGH, DIAGONAL = range(5)


def most_rows(n_genes: Any) -> Any:
    """Up to here, a linear machine's Gram matrix saves more time than its memory is worth."""
    return np.minimum(6 * n_genes, _ROW_BITS)


@kernel
def solve(
    gram: Matrix, signs: Vector, C: float, tolerance: float, coefficients: Vector, patience: int = 0
) -> float:
    """Fit in place the `coefficients` (sign × multiplier) of the rows, and return the intercept.

    The decision value of x is `intercept + Σ coefficients[i] · K(row i, x)`, positive for the rows
    whose sign is positive. Zeros are a cold start, and an earlier solution is a warm one. Given
    `patience`, it gives up after about that many steps, and then returns NaN. A sign's magnitude
    is the row's weight, which multiplies its `C`.
    """
    n = len(signs)
    state = start(signs, C, coefficients)
    for i in range(n):
        state[DIAGONAL, i] = gram[i, i]
        _account(gram, state, i, coefficients[i])

    # A long run sets aside the rows that rest on a bound, and now and then checks them again.
    steps_left = patience if patience else _MAX_STEPS
    block, part, steps = gram, state, min(steps_left, _STEPS_BETWEEN_SHRINKS)
    rows, shrunk = np.empty(0, np.int64), False
    while True:
        solved = descend(block, part, tolerance, steps)
        steps_left -= steps
        if shrunk:
            for i in range(len(rows)):
                row = rows[i]
                _account(gram, state, row, part[COEFFICIENT, i] - state[COEFFICIENT, row])
                state[COEFFICIENT, row] = part[COEFFICIENT, i]
            block, part, steps = gram, state, min(steps, _STEPS_TO_CHECK)
        elif solved or steps_left <= 0:
            break
        else:
            rows, part = _unsettled(state)
            block, steps = submatrix(gram, rows), _STEPS_BETWEEN_SHRINKS + 4 * len(rows)
        shrunk = not shrunk
    for i in range(n):
        coefficients[i] = state[COEFFICIENT, i]
    return intercept(state) if solved or not patience else np.nan


@kernel
def start(signs: Vector, C: float, coefficients: Vector) -> Matrix:
    """The state, but for its diagonal and the coefficients' effect on the residuals."""
    state = np.empty((5, len(signs)))
    for i in range(len(signs)):
        state[COEFFICIENT, i], state[RESIDUAL, i] = coefficients[i], 1.0 if signs[i] > 0 else -1.0
        state[LOW, i], state[HIGH, i] = min(0.0, C * signs[i]), max(0.0, C * signs[i])
    return state


@kernel
def submatrix(gram: Matrix, rows: Indices) -> Matrix:
    """The kernel matrix of only these rows."""
    block = np.empty((len(rows), len(rows)))
    for i in range(len(rows)):
        source = gram[rows[i]]
        for j in range(len(rows)):
            block[i, j] = source[np.uint64(rows[j])]
    return block


@kernel
def _account(gram: Matrix, state: Matrix, row: int, change: float) -> None:
    """Bring the residuals up to date with a change in one row's coefficient."""
    if change != 0:
        for j in range(len(gram)):
            state[RESIDUAL, j] -= change * np.float32(gram[row, j])


@kernel
def _bits(value: float) -> int:
    """An integer that sorts as `value` does, where that is not negative.

    Vector instructions can find the largest integer, but not the place of the largest float. So
    the searches below compare these, with the row's number in place of their last bits.
    """
    return int(np.float64(value).view(np.int64))


@kernel
def descend(gram: Matrix, state: Matrix, tolerance: float, max_steps: int) -> bool:
    """Move one pair of coefficients at a time, and tell whether that reached the optimum."""
    coefficients, residuals, diagonal = state[COEFFICIENT], state[RESIDUAL], state[DIAGONAL]
    low, high = state[LOW], state[HIGH]
    n = len(gram)
    up, down, step = np.uint64(0), np.uint64(0), 0.0
    for turn in range(max_steps + 1):
        best = _NO_ROW
        for j in range(n):
            change = np.float64(np.float32(gram[up, j])) - np.float64(np.float32(gram[down, j]))
            residual = residuals[j] - step * change
            residuals[j] = residual
            key = _bits(residual)
            key ^= key >> 63 & _MAGNITUDE_BITS  # puts negative values in order too
            best = max(best, key & ~_ROW_BITS | j if coefficients[j] < high[j] else _NO_ROW)
        up = np.uint64(best & _ROW_BITS)

        highest, own = residuals[up], diagonal[up]
        best, widest = 0, 0
        for j in range(n):
            gap = highest - residuals[j]
            gap = gap if (coefficients[j] > low[j]) & (gap > 0) else 0.0
            widest = max(widest, _bits(gap))
            gain = gap * gap / _curvature(own, diagonal[j], gram[up, j])
            best = max(best, _bits(gain) & ~_ROW_BITS | j)
        if widest < _bits(tolerance) or turn == max_steps:
            break
        down = np.uint64(best & _ROW_BITS)

        step = (highest - residuals[down]) / _curvature(own, diagonal[down], gram[up, down])
        room_up, room_down = high[up] - coefficients[up], coefficients[down] - low[down]
        step = min(step, room_up, room_down)
        # A coefficient that reaches its bound must sit exactly on it.
        coefficients[up] = high[up] if step == room_up else coefficients[up] + step
        coefficients[down] = low[down] if step == room_down else coefficients[down] - step
    return widest < _bits(tolerance)


@kernel
def _curvature(first: float, second: float, product: float) -> float:
    curvature = first + second - 2.0 * np.float64(np.float32(product))
    return curvature if curvature > 0 else _LEAST_CURVATURE


@kernel
def _unsettled(state: Matrix) -> tuple[Indices, Matrix]:
    """The rows in some pair whose move would improve the solution, and their state."""
    coefficients, residuals = state[COEFFICIENT], state[RESIDUAL]
    highest, lowest = -np.inf, np.inf
    for i in range(len(residuals)):
        if coefficients[i] < state[HIGH, i]:
            highest = max(highest, residuals[i])
        if coefficients[i] > state[LOW, i]:
            lowest = min(lowest, residuals[i])
    rows, n = np.empty(len(residuals), np.int64), 0
    for i in range(len(residuals)):
        rises = coefficients[i] < state[HIGH, i] and residuals[i] >= lowest
        falls = coefficients[i] > state[LOW, i] and residuals[i] <= highest
        rows[n] = i
        n += rises or falls
    part = np.empty((len(state), n))
    for field in range(len(state)):
        for i in range(n):
            part[field, i] = state[field, rows[i]]
    return rows[:n], part


@kernel
def intercept(state: Matrix) -> float:
    """The mean residual on the margin or, with no row there, the middle of what is allowed."""
    total, n_free, floor, ceiling = 0.0, 0, -np.inf, np.inf
    for i in range(state.shape[1]):
        residual = state[RESIDUAL, i]
        if state[COEFFICIENT, i] <= state[LOW, i]:
            floor = max(floor, residual)
        elif state[COEFFICIENT, i] >= state[HIGH, i]:
            ceiling = min(ceiling, residual)
        else:
            total += residual
            n_free += 1
    return total / n_free if n_free else (floor + ceiling) / 2
