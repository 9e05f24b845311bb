"""The support vector machine's dual problem on more rows than a kernel matrix can hold.

SMO runs on a block of the rows that break the conditions for an optimum most, and matrix products
carry the block's changes to all the others (Joachims 1999).
"""

from collections.abc import Callable

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.kernels import smo

Kernel = Callable[[Matrix, Matrix], Matrix]

_BLOCK = 1024


def solve_in_blocks(kernel: Kernel, X: Matrix, signs: Vector, C: float) -> tuple[Vector, float]:
    """The rows' coefficients and the intercept, as `smo.solve` defines them."""
    state = smo.start(signs, C, np.zeros(len(X)))
    coefficients, residuals = state[smo.COEFFICIENT], state[smo.RESIDUAL]
    while True:
        rising = np.where(coefficients < state[smo.HIGH], residuals, -np.inf)
        falling = np.where(coefficients > state[smo.LOW], residuals, np.inf)
        violation = rising.max() - falling.min()
        if not violation >= smo.TOLERANCE:
            return coefficients, smo.intercept(state)
        rows = np.union1d(
            np.argsort(-rising, kind="stable")[: _BLOCK // 2],
            np.argsort(falling, kind="stable")[: _BLOCK // 2],
        )
        block, part = X[rows], state.take(rows, axis=1)
        gram = kernel(block, block)
        part[smo.DIAGONAL] = gram.diagonal()
        # Solving a block closely is wasted while the rest is far from the optimum.
        smo.descend(gram, part, max(smo.TOLERANCE / 2, violation / 10), 100 * _BLOCK)
        residuals -= expand(kernel, part[None, smo.COEFFICIENT] - coefficients[rows], block, X)[0]
        coefficients[rows] = part[smo.COEFFICIENT]


def expand(kernel: Kernel, coefficients: Matrix, X: Matrix, points: Matrix) -> Matrix:
    """Machines × points: Σ coefficient × kernel(row of X, point), a block of points at a time."""
    used = coefficients.any(axis=0)
    if not used.all():
        coefficients, X = coefficients[:, used], X[used]
    starts = range(0, len(points) or 1, _BLOCK)
    return np.hstack([coefficients @ kernel(X, points[i : i + _BLOCK]) for i in starts])
