"""Nearest shrunken centroids (Tibshirani et al. 2002)."""

from dataclasses import dataclass

import numpy as np

from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.method import NonNegative
from gridrun.core.training import Training, between_classes, moments
from gridrun.kernels.scaled import NEGLIGIBLE


@dataclass(frozen=True, kw_only=True)
class ShrunkenCentroids(Linear):
    """The nearest class mean, after pulling each towards the mean of all the rows.

    The pull is `threshold` standard errors, with the median deviation added to each gene's own.
    Interpreted: the discriminant is that of scikit-learn's `NearestCentroid(priors="empirical")`,
    halved to make it a log-likelihood. It holds for classes of equal size too, where scikit-learn's
    `predict` leaves the genes unscaled.
    """

    cost = 2.0

    threshold: NonNegative = 1.0
    class_weight: ClassWeight = None

    def hyperplanes(self, train: Training) -> Hyperplanes:
        counts, n_samples = train.counts, len(train.y)
        means, squares, _ = moments(train)
        centre = between_classes(train).grand_mean
        deviations = np.sqrt(squares.sum(axis=0) / max(n_samples - len(counts), 1))
        errors = np.outer(np.sqrt(1 / counts - 1 / n_samples), deviations + np.median(deviations))
        shifts = means - centre
        shifts = np.copysign(np.maximum(np.abs(shifts) - self.threshold * errors, 0), shifts)
        weights = shifts / np.where(deviations > NEGLIGIBLE, deviations, 1) ** 2
        priors = 1 / len(counts) if self.class_weight else counts / n_samples
        offsets = np.log(priors) - (weights * (centre + shifts / 2)).sum(axis=1)
        return Hyperplanes(weights, offsets, "softmax")
