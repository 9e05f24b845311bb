"""The linear support vector machine on more samples than genes.

Mehrotra's predictor-corrector method takes a few dozen steps however many rows there are and
however the genes are scaled, which are the two things that slow SMO down. Each step solves one
linear system in the genes, as in Ferris and Munson (2002). As in `smo`, the magnitude of a row's
sign is its weight.
"""

from itertools import combinations

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.kernels.jit import kernel

_MAX_STEPS = 100
_TOLERANCE = 1e-8
_TOWARDS_BOUND = 0.99


def one_versus_one(y: Indices) -> Matrix:
    """Machines × rows: +1 and −1 for the two classes of each pair, and 0 for the others."""
    pairs = combinations(range(y.max() + 1), 2)
    return np.array([1.0 * (y == first) - (y == second) for first, second in pairs])


def fit_primal(X: Matrix, signs: Matrix, C: float) -> tuple[Matrix, Matrix]:
    """The machines' weights and coefficients, by a method that no scaling slows down."""
    if X.shape[1] > len(X):
        basis, reduced = np.linalg.qr((X - X.mean(axis=0)).T)
        weights, coefficients = fit_primal(reduced.T, signs, C)
        return weights @ basis.T, coefficients
    weights, coefficients = np.empty((len(signs), X.shape[1])), np.zeros(signs.shape)
    for machine, sides in enumerate(signs):
        rows = np.flatnonzero(sides)
        weights[machine], coefficients[machine, rows] = solve_primal(X[rows], sides[rows], C)
    return weights, coefficients


def best_intercepts(margins: Matrix, signs: Matrix) -> Vector:
    """For each machine, the intercept that gives its `margins` on the rows the least hinge loss."""
    intercepts = np.empty(len(signs))
    for machine, sides in enumerate(signs):
        # The loss falls until the kinks passed weigh as much as the positive rows, and is flat
        # where they weigh the same but for rounding.
        kinks = np.sign(sides) - margins[machine]
        order = kinks.argsort()
        passed = np.abs(sides[order]).cumsum() / sides[sides > 0].sum()
        intercepts[machine] = kinks[order[passed.searchsorted([1 - 1e-10, 1 + 1e-10])]].mean()
    return intercepts


def solve_primal(X: Matrix, signs: Vector, C: float) -> tuple[Vector, Vector]:
    """The weights of the genes and the coefficients (sign × multiplier) of the rows."""
    from scipy.linalg.lapack import dgetrf, dgetrs  # lu_solve's checks outweigh a small system

    row_weights, signs = np.abs(signs), np.sign(signs)
    # The intercept is the weight of a last column, and the only one that is not penalised.
    rows = signs[:, None] * np.column_stack([X - X.mean(axis=0), np.ones(len(X))])
    penalty = np.append(np.ones(X.shape[1]), 0.0)
    weights = np.zeros(len(penalty))
    # At the optimum, multiplier × surplus over the margin = (C − multiplier) × hinge loss = 0.
    duals, slacks = np.full((2, len(X)), C * row_weights / 2), np.ones((2, len(X)))

    for _ in range(_MAX_STEPS):
        gap = np.vdot(duals, slacks)
        if gap <= _TOLERANCE * (penalty @ weights**2 / 2 + C * (row_weights * slacks[1]).sum()):
            break
        stiffness = 1 / (slacks / duals).sum(axis=0)
        scaled = rows * np.sqrt(stiffness)[:, None]
        normal = scaled.T @ scaled
        # Rounding would lose the penalty beside large values, and copied genes be singular.
        normal.flat[:: len(normal) + 1] += np.maximum(penalty, 1e-14 * normal.diagonal())
        factors, pivots, _ = dgetrf(normal)
        imbalance = duals[0] @ rows - penalty * weights
        shortfall = 1 - rows @ weights + slacks[0] - slacks[1]

        pull = -slacks
        for _phase in ("predict", "correct"):
            force = stiffness * (shortfall + pull[0] - pull[1])
            weight_move = dgetrs(factors, pivots, imbalance + force @ rows)[0]
            dual_move = force - stiffness * (rows @ weight_move)
            length, next_duals, next_slacks, pull = _advance(duals, slacks, dual_move, pull, gap)
        weights, duals, slacks = weights + length * weight_move, next_duals, next_slacks
    return weights[:-1], signs * duals[0]


@kernel
def _advance(
    duals: Matrix, slacks: Matrix, multiplier_move: Vector, pull: Matrix, gap: float
) -> tuple[float, Matrix, Matrix, Matrix]:
    """How much of a move stays inside the bounds, where that leads, and the pull to correct it."""
    dual_move, slack_move = np.empty_like(duals), np.empty_like(duals)
    steepest = _TOWARDS_BOUND
    for side, row in np.ndindex(duals.shape):
        dual_move[side, row] = (1 - 2 * side) * multiplier_move[row]
        rate = dual_move[side, row] / duals[side, row]
        slack_move[side, row] = pull[side, row] - slacks[side, row] * rate
        steepest = max(steepest, float(-min(rate, slack_move[side, row] / slacks[side, row])))
    length = _TOWARDS_BOUND / steepest
    next_duals, next_slacks = duals + length * dual_move, slacks + length * slack_move
    aim = ((next_duals * next_slacks).sum() / gap) ** 3 * gap / duals.size  # for each product
    return length, next_duals, next_slacks, (aim - dual_move * slack_move) / duals - slacks
