"""Logistic regression with a lasso penalty (Tibshirani 1996; Friedman et al. 2010)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Vector
from gridrun.core.method import Share
from gridrun.core.training import Training, between_classes, moments, spreads
from gridrun.kernels.elastic_path import Problem, fit_path, logistic_stretch
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.contrast import contrasted_classes
from gridrun.selectors.statistics.copies import without_copies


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
    """Each gene's coefficient, and its gradient's magnitude as a share of the penalty."""
    n_samples = len(train.y)
    variances = spreads(train) / n_samples
    problem = Problem(
        train.X,
        centres=between_classes(train).grand_mean,
        scales=np.where(moments(train).varies & (variances > 0), variances, np.inf) ** -0.5,
        targets=(train.y == label)[None],
        row_weights=np.full(n_samples, 1 / n_samples),
        solve=logistic_stretch,
    )
    (step,) = fit_path(problem, 1.0, np.array([share]))
    coefficients = np.zeros(train.n_genes)
    coefficients[step.genes] = step.coefficients[:, 0]
    return coefficients, step.pulls
