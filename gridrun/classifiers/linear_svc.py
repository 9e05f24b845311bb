"""The squared-hinge support vector machine, by Keerthi and DeCoste's finite Newton method (2005).

Only the rows inside the margin have a loss, and on those it is that of a ridge regression. Each
step heads for that regression's solution, which is the optimum once it keeps the same rows inside.
"""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.linear import Hyperplanes, RidgePenalised
from gridrun.classifiers.weights import ClassWeight, class_weights
from gridrun.core.method import Positive
from gridrun.core.training import Training
from gridrun.kernels.jit import summing_kernel

_MAX_STEPS = 1000
_LEAST_PIVOT = 1e-7  # as a share of the diagonal; below it, too few digits are left


@dataclass(frozen=True, kw_only=True)
class LinearSvc(RidgePenalised):
    """scikit-learn's `LinearSVC`: each class against the rest, with a penalised intercept.

    It is solved to the optimum, which scikit-learn's defaults can fall short of on unscaled genes.
    """

    cost = 40.0

    C: Positive = 1.0
    class_weight: ClassWeight = None

    def solve(self, X: Matrix, train: Training) -> Hyperplanes:
        n_classes = len(train.counts)
        X = np.column_stack([X, np.ones(len(X))])  # the last weight is the intercept
        gram = X @ X.T if 2 * X.shape[1] > len(X) else None  # for every step to draw on
        roots = np.sqrt(class_weights(train.counts, self.class_weight))[train.y]
        rest = roots if n_classes == 2 else 1.0  # LIBLINEAR leaves a mixed rest unweighted
        sides = [np.where(train.y == c, roots, -rest) for c in range(n_classes == 2, n_classes)]
        model = np.array([_fit(X, gram, signs, 0.5 / self.C) for signs in sides])
        return Hyperplanes(model[:, :-1], model[:, -1], "largest")


def _fit(X: Matrix, gram: Matrix | None, signs: Vector, ridge: float) -> Vector:
    """The w with the least ridge·|w|² + Σ max(0, 1 ∓ w·x)² × sign², with − for a positive sign."""
    roots = np.abs(signs)  # rows scaled by these make each step an unweighted regression
    X, gram = X * roots[:, None], None if gram is None else gram * roots * roots[:, None]
    weights, outputs, inside = np.zeros(X.shape[1]), np.zeros(len(X)), np.arange(len(X))
    for _ in range(_MAX_STEPS):
        step = _regress(X, gram, inside, signs[inside], ridge) - weights
        _advance(weights, step, outputs, X @ step, signs, ridge)
        inside, before = np.flatnonzero(signs * outputs < signs**2), inside
        if np.array_equal(inside, before):
            break
    return weights


def _regress(
    X: Matrix, gram: Matrix | None, inside: Indices, signs: Vector, ridge: float
) -> Vector:
    """Ridge regression on the rows `inside`, by an equation for each row or for each column."""
    rows = X.take(inside, axis=0)
    if 0 < len(rows) <= X.shape[1]:
        products = rows @ rows.T if gram is None else gram.take(inside, 0).take(inside, 1)
        if (multipliers := _solve(products, signs, ridge)) is not None:
            return multipliers @ rows
    elif (weights := _solve(rows.T @ rows, signs @ rows, ridge)) is not None:
        return weights
    # Huge values round the ridge away in their products. This is slower, and forms none.
    stacked = np.vstack([rows, np.sqrt(ridge) * np.eye(X.shape[1])])
    return np.linalg.lstsq(stacked, np.pad(signs, (0, X.shape[1])))[0]


def _solve(products: Matrix, right: Vector, ridge: float) -> Vector | None:
    from scipy.linalg.lapack import dposv

    products.flat[:: len(right) + 1] += ridge
    root, solution, failed = dposv(products.T, right, lower=True)
    sound = not failed and (root.diagonal() ** 2 / products.diagonal()).min() > _LEAST_PIVOT
    return solution if sound else None


@summing_kernel
def _advance(
    weights: Vector, step: Vector, outputs: Vector, change: Vector, signs: Vector, ridge: float
) -> None:
    """Go along `step` to the least objective: Newton's method again, kept within a bracket."""
    penalty_slope, penalty_curvature = 0.0, 0.0
    for column in range(len(step)):
        penalty_slope += ridge * step[column] * weights[column]
        penalty_curvature += ridge * step[column] ** 2
    low, length, high = 0.0, 1.0, np.inf
    for _ in range(100):
        slope, curvature = penalty_slope + length * penalty_curvature, penalty_curvature
        for row in range(len(signs)):
            output = outputs[row] + length * change[row]
            moving = change[row] if signs[row] * output < signs[row] ** 2 else 0.0
            slope += moving * (output - signs[row])
            curvature += moving * moving
        if not abs(slope) > 1e-14 * length * curvature:
            break
        low, high = (length, high) if slope < 0 else (low, length)
        length -= slope / curvature
        if not low < length < high:
            length = (low + high) / 2
    for column in range(len(step)):
        weights[column] += length * step[column]
    for row in range(len(signs)):
        outputs[row] += length * change[row]
