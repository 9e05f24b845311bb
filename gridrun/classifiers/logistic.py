"""Logistic regression with a ridge penalty, by Newton's method."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.linear import Hyperplanes, RidgePenalised, is_wide
from gridrun.classifiers.weights import ClassWeight, class_weights
from gridrun.core.method import Positive
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel, summing_kernel

_TOLERANCE = 1e-7  # on the fall that a further step promises, as a share of the objective
_MAX_STEPS = 200
_LEAST_CURVATURE = 1e-12
_LARGEST_HESSIAN = 3000


@dataclass(frozen=True, kw_only=True)
class Logistic(RidgePenalised):
    """scikit-learn's `LogisticRegression`, which is multinomial for more than two classes.

    It is solved to the optimum, which scikit-learn's defaults fall short of on unscaled genes.
    """

    cost = 40.0
    centres = True  # the intercept is not penalised, so this only eases the solving

    C: Positive = 1.0
    class_weight: ClassWeight = None

    def solve(self, X: Matrix, train: Training) -> Hyperplanes:
        centre = np.zeros(len(X)) if is_wide(train) else X.mean(axis=0)
        n_logits = 1 if len(train.counts) == 2 else len(train.counts)
        row_weights = class_weights(train.counts, self.class_weight)[train.y]
        model = _fit(_design(X, centre), train.y, row_weights, n_logits, 1 / self.C)
        weights, intercepts = model[:, :-1], model[:, -1]
        return Hyperplanes(weights, intercepts - weights @ centre, "softmax")


def _design(X: Matrix, centre: Vector) -> Matrix:
    """The centred genes, and last a column of ones for the intercept."""
    design = np.empty((len(X), len(centre) + 1))
    np.subtract(X, centre, out=design[:, :-1])
    design[:, -1] = 1
    return design


def _fit(X: Matrix, y: Indices, row_weights: Vector, n_logits: int, penalty: float) -> Matrix:
    """Logits × columns. With one logit, that of class 0 is fixed at zero."""
    penalties = np.append(np.full(X.shape[1] - 1, penalty), 0.0)
    model, logits = np.zeros((n_logits, X.shape[1])), np.zeros((len(X), n_logits))
    targets = y[:, None] == np.arange(n_logits) + (n_logits == 1)

    def evaluate(length: float) -> tuple[float, Matrix]:
        loss, fitted = _loss(logits + length * change, y, row_weights)
        return loss + ((model + length * step) ** 2 @ penalties).sum() / 2, fitted

    # Conjugate gradients are quick on scaled genes. They get as long as a direct solution takes.
    patience = 10 + model.size // 16 + model.size**2 // (48 * len(X))
    direct = False
    objective, fitted = _loss(logits, y, row_weights)
    for _ in range(_MAX_STEPS):
        gradient = ((fitted - targets) * row_weights[:, None]).T @ X + penalties * model
        if not direct:
            step, solved = _conjugate_step(X, row_weights, fitted, penalties, gradient, patience)
            direct = not solved and model.size <= _LARGEST_HESSIAN
        if direct:
            step = _direct_step(X, row_weights, fitted, penalties, gradient)
        change = X @ step.T

        length, (reached, fitted) = 1.0, evaluate(1.0)
        # Where the classes are separable, Newton's step falls well short.
        while reached < 0.7 * objective and (further := evaluate(1.5 * length))[0] < reached:
            length, (reached, fitted) = 1.5 * length, further
        while reached > objective and length > 1e-9:
            length /= 2
            reached, fitted = evaluate(length)
        model, logits, objective = model + length * step, logits + length * change, reached
        if not -length * np.vdot(gradient, step) > _TOLERANCE * objective:
            break
    return model


def _direct_step(
    X: Matrix, row_weights: Vector, fitted: Matrix, penalties: Vector, gradient: Matrix
) -> Matrix:
    """−Hessian⁻¹ × gradient."""
    from scipy.linalg import cho_factor, cho_solve

    # Adding the same to every logit changes no probability, so only their contrasts are solved for.
    basis = _contrasts(len(gradient))
    size = basis.shape[1]
    deviations = basis.T[:, None] - (fitted @ basis).T[:, :, None]  # contrasts × rows × logits
    hessian = np.zeros((size, len(penalties), size, len(penalties)))
    for i, j in combinations_with_replacement(range(size), 2):
        # The contrasts' covariance over the classes, which for a single logit is p·(1 − p).
        terms = deviations[i] * deviations[j] if len(basis) > 1 else deviations[i]
        hessian[i, :, j] = (X.T * (row_weights * np.vecdot(fitted, terms))) @ X
    upper = hessian.reshape(size * len(penalties), -1)
    ridge = np.maximum(
        np.tile(penalties, size), _LEAST_CURVATURE * (upper.diagonal() + penalties[0])
    )
    upper.flat[:: len(upper) + 1] += ridge
    factor = cho_factor(upper.T, lower=True, overwrite_a=True, check_finite=False)
    return -basis @ cho_solve(factor, (basis.T @ gradient).ravel(), check_finite=False).reshape(
        size, -1
    )


@cache
def _contrasts(n_logits: int) -> Matrix:
    from scipy.linalg import helmert

    return helmert(n_logits).T if n_logits > 1 else np.ones((1, 1))


def _conjugate_step(
    X: Matrix,
    row_weights: Vector,
    fitted: Matrix,
    penalties: Vector,
    gradient: Matrix,
    patience: int,
) -> tuple[Matrix, bool]:
    """Roughly −Hessian⁻¹ × gradient, and whether `patience` iterations were enough."""
    step, residual, direction = np.zeros(gradient.shape), -gradient, -gradient
    size = np.vdot(residual, residual)
    enough = 1e-3 * size
    for _ in range(patience):
        if size <= enough:
            break
        curved = _curvature(X, row_weights, fitted, direction)
        curved += (penalties + _LEAST_CURVATURE) * direction
        length = size / np.vdot(direction, curved)
        step += length * direction
        residual -= length * curved
        size, last_size = np.vdot(residual, residual), size
        direction = residual + size / last_size * direction
    return step, bool(size <= enough)


@summing_kernel
def _curvature(X: Matrix, row_weights: Vector, fitted: Matrix, direction: Matrix) -> Matrix:
    """The loss's Hessian × `direction`, in one pass over the rows."""
    n_logits, n_columns = direction.shape
    curved, moved = np.zeros(direction.shape), np.empty(n_logits)
    for row in range(len(X)):
        mean = 0.0
        for k in range(n_logits):
            total = 0.0
            for column in range(n_columns):
                total += direction[k, column] * X[row, column]
            moved[k] = total
            mean += fitted[row, k] * total
        for k in range(n_logits):
            amount = row_weights[row] * fitted[row, k] * (moved[k] - mean)
            for column in range(n_columns):
                curved[k, column] += amount * X[row, column]
    return curved


@kernel
def _loss(logits: Matrix, y: Indices, row_weights: Vector) -> tuple[float, Matrix]:
    """The negative log-likelihood, and the probability behind each logit."""
    n_samples, n_logits = logits.shape
    fitted = np.empty(logits.shape)
    fixed = 0.0 if n_logits == 1 else -np.inf
    loss, product = 0.0, 1.0  # one logarithm serves many unweighted rows
    for row in range(n_samples):
        top = fixed
        for k in range(n_logits):
            top = max(top, logits[row, k])
        total = np.exp(fixed - top)
        for k in range(n_logits):
            fitted[row, k] = np.exp(logits[row, k] - top)
            total += fitted[row, k]
        for k in range(n_logits):
            fitted[row, k] /= total
        own = logits[row, 0] * y[row] if n_logits == 1 else logits[row, y[row]]
        if row_weights[row] == 1:
            loss, product = loss + (top - own), product * total
        else:
            loss += row_weights[row] * (top - own + np.log(total))
        if product > 1e200:
            loss, product = loss + np.log(product), 1.0
    return loss + np.log(product), fitted
