"""Linear discriminant analysis for many genes and few samples, with the classes weighed equally."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.core.method import NonNegative, Ratio
from gridrun.core.training import Training, between_classes, moments, spreads

_PRIOR_SAMPLES = 300
_LEAST_WITHIN = 1e-5  # of a gene's spread, so that one without noise has a finite weight


@dataclass(frozen=True, kw_only=True)
class ShrinkageLda(Linear):
    """LDA with equal priors, and the correlations between genes shrunk towards zero.

    `shrinkage` is the share of each correlation that is removed. Left unset, it falls as the
    samples grow, as if they were pooled with 300 whose genes are uncorrelated.

    Genes that were selected overstate how far a class lies from the rest, most of all a rare
    class, whose new samples then fall short of the cut-off. So the cut-offs lie between class
    means that are pulled `threshold` standard errors towards the mean of all the rows.
    """

    cost = 15.0

    shrinkage: Ratio | None = None
    threshold: NonNegative = 2.0

    def hyperplanes(self, train: Training) -> Hyperplanes:
        means, deviations = moments(train).means, within_deviations(train)
        degrees = _degrees(train)
        shrinkage = self.shrinkage or _PRIOR_SAMPLES / (_PRIOR_SAMPLES + degrees)
        weights = ((means - means.mean(axis=0)) / deviations).T
        if shrinkage < 1:
            residuals = (train.X - means[train.y]) / deviations
            weights = _solve(residuals * np.sqrt((1 - shrinkage) / degrees), shrinkage, weights)
        weights = weights / deviations[:, None]

        kept = np.maximum(evidence(train), self.threshold)
        pull = self.threshold / np.where(kept > 0, kept, 1)
        centres = means - pull * (means - between_classes(train).grand_mean)
        # No intercepts put every pair's cut-off halfway. These come closest, in least squares.
        halfway = (centres + centres.mean(axis=0)) / 2
        return Hyperplanes(
            np.ascontiguousarray(weights.T), -np.vecdot(halfway, weights.T), "softmax"
        )


def within_deviations(train: Training) -> Vector:
    """Each gene's standard deviation within the classes. A constant gene's is infinite."""
    _, squares, varies = moments(train)
    within = np.maximum(squares.sum(axis=0), _LEAST_WITHIN * spreads(train))
    return np.where(varies & (within > 0), np.sqrt(within / _degrees(train)), np.inf)


def evidence(train: Training) -> Matrix:
    """Classes × genes: the standard errors between a class's mean and that of all the rows."""
    errors = np.outer(np.sqrt(1 / train.counts - 1 / len(train.y)), within_deviations(train))
    return np.abs(moments(train).means - between_classes(train).grand_mean) / errors


def _degrees(train: Training) -> int:
    return max(len(train.y) - len(train.counts), 1)


def _solve(Z: Matrix, ridge: float, targets: Matrix) -> np.ndarray:
    """(ZᵀZ + ridge·I)⁻¹ × targets, by way of the smaller of ZᵀZ and ZZᵀ."""
    n_samples, n_genes = Z.shape
    if n_genes <= n_samples:
        return np.linalg.solve(Z.T @ Z + ridge * np.eye(n_genes), targets)
    dual = np.linalg.solve(Z @ Z.T + ridge * np.eye(n_samples), Z @ targets)
    return (targets - Z.T @ dual) / ridge
