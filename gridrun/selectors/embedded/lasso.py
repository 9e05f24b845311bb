"""Logistic regression with a lasso penalty (Tibshirani 1996; Friedman et al. 2010)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.core.method import Share
from gridrun.core.training import Training, between_classes, moments, spreads
from gridrun.kernels.jit import kernel
from gridrun.selectors.base import Filter, best_first
from gridrun.selectors.statistics.contrast import contrasted_classes
from gridrun.selectors.statistics.copies import without_copies

_TOLERANCE = 1e-4  # on the gradient, as a share of the penalty
_MAX_STEPS = 100
_MAX_SWEEPS = 1000
_FIRST_GENES = 30


@dataclass(frozen=True, kw_only=True)
class Lasso(Filter):
    """The magnitude of a z-scored gene's coefficient in an L1-penalised logistic regression.

    `penalty` is a share of the least penalty that keeps every gene out. Interpreted: the genes
    left out follow those kept, by how near they come to entering, with scores from 0 to −1. More
    classes sum the coefficients of each against the rest. Identical genes are fitted as one.
    """

    cost = 30.0

    penalty: Share = 0.05

    def score(self, train: Training) -> Vector:
        distinct, columns = without_copies(train)
        fits = [_fit(distinct, label, self.penalty) for label in contrasted_classes(train)]
        coefficients, pulls = np.array(fits).swapaxes(0, 1)
        size = np.abs(coefficients).sum(axis=0)
        return np.where(size > 0, size, np.minimum(pulls.max(axis=0) - 1, 0))[columns]


def _fit(train: Training, label: int, share: float) -> tuple[Vector, Vector]:
    """Each gene's coefficient, and its gradient's magnitude as a share of the penalty.

    Only a working set of genes is fitted, and it grows until no gene outside pulls hard enough.
    """
    n_samples, n_genes = train.X.shape
    means, deviations = between_classes(train).grand_mean, np.sqrt(spreads(train) / n_samples)
    scales = 1 / np.where(moments(train).varies & (deviations > 0), deviations, np.inf)

    def gradient_size(residuals: Vector) -> Vector:
        return np.abs((residuals - residuals.mean()) @ train.X) * scales

    target = (train.y == label).astype(float)
    coefficients, intercept = np.zeros(n_genes), np.log(target.sum() / (1 - target).sum())
    pulls = gradient_size(target)
    penalty = share * pulls.max()
    for _ in range(_MAX_STEPS):
        kept = coefficients != 0
        if not (pulls[~kept] > penalty * (1 + 2 * _TOLERANCE)).any():
            break
        size = min(n_genes, _FIRST_GENES + 2 * kept.sum())
        working = np.sort(best_first(np.where(kept, np.inf, pulls), size))
        Z = np.ones((n_samples, size + 1))
        Z[:, 1:] = (train.X.take(working, axis=1) - means[working]) * scales[working]
        solution = np.append(intercept, coefficients[working])
        pulls = gradient_size(_newton(Z, target, penalty, solution))
        intercept, coefficients[working] = solution[0], solution[1:]
    return coefficients, pulls / (penalty or 1)


def _newton(Z: Matrix, target: Vector, penalty: float, solution: Vector) -> Vector:
    """Fit `solution` in place, its first entry being the intercept, and return the residuals."""

    def objective(point: Vector) -> float:
        logits = Z @ point
        return np.logaddexp(0, logits).sum() - target @ logits + penalty * np.abs(point[1:]).sum()

    current = objective(solution)
    for _ in range(_MAX_STEPS):
        fitted = 0.5 + 0.5 * np.tanh(Z @ solution / 2)
        gradient = (fitted - target) @ Z
        violation = _violation(gradient, penalty, solution)
        if violation <= _TOLERANCE * penalty:
            break
        weighted = Z * np.sqrt(fitted * (1 - fitted) + 1e-12)[:, None]
        point = solution.copy()
        _descend(weighted.T @ weighted, gradient, penalty, point, violation / 20)
        while (reached := objective(point)) > current * (1 + 1e-12):
            point = (point + solution) / 2
        solution[:], current = point, reached
    return target - fitted


@kernel
def _violation(gradient: Vector, penalty: float, point: Vector) -> float:
    """How far the conditions for an optimum are from holding."""
    worst = abs(gradient[0])
    for i in range(1, len(point)):
        if point[i] == 0:
            worst = max(worst, abs(gradient[i]) - penalty)
        else:
            worst = max(worst, abs(gradient[i] + np.copysign(penalty, point[i])))
    return worst


@kernel
def _descend(
    hessian: Matrix, gradient: Vector, penalty: float, point: Vector, tolerance: float
) -> None:
    """Minimise the penalised quadratic in place, one coordinate at a time."""
    for _ in range(_MAX_SWEEPS):
        for i in range(len(point)):
            pull = hessian[i, i] * point[i] - gradient[i]
            excess = abs(pull) - (penalty if i else 0.0)
            value = np.copysign(excess, pull) / hessian[i, i] if excess > 0 else 0.0
            change, point[i] = value - point[i], value
            if change != 0:
                for j in range(len(point)):
                    gradient[j] += change * hessian[i, j]
        if _violation(gradient, penalty, point) <= tolerance:
            break
