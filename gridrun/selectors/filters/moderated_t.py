"""The empirical Bayes moderated t of Smyth (2004), as in limma."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, zeta

from gridrun.arrays import Vector
from gridrun.core.training import Training, between_classes, moments
from gridrun.kernels.scaled import NEGLIGIBLE
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.contrast import noiseless

_LEAST_VARIANCE = 1e-5  # limma's floor, as a share of the median


@dataclass(frozen=True, kw_only=True)
class ModeratedT(Filter):
    """Student's t with each gene's variance shrunk towards a prior fitted to all the genes.

    Interpreted: more classes give the root of the moderated F, which is the magnitude of t for
    two. Genes with no spread in any class are left out of the prior, and score infinity.
    """

    def score(self, train: Training) -> Vector:
        n_classes = len(train.counts)
        degrees = max(len(train.y) - n_classes, 1)
        variances = moments(train).squares.sum(axis=0) / degrees
        prior, prior_degrees = _fit_prior(variances[variances > NEGLIGIBLE**2], degrees)
        weight = degrees / (degrees + prior_degrees)
        between = between_classes(train).squares / (n_classes - 1)
        moderated = np.sqrt(between / (weight * variances + (1 - weight) * prior))
        return np.where(noiseless(train), np.inf, moderated)


def _fit_prior(variances: Vector, degrees: int) -> tuple[float, float]:
    """The prior variance and its degrees of freedom, from the moments of the log variances."""
    if len(variances) < 2:
        return 0.0, 0.0
    if variances.min() < 2 * _LEAST_VARIANCE * variances.mean():  # no median is twice the mean
        variances = np.maximum(variances, _LEAST_VARIANCE * np.median(variances))
    logs = np.log(variances)
    excess = logs.var(ddof=1) - zeta(2, degrees / 2)  # zeta(2, x) is the trigamma function
    if excess <= 0:
        return float(variances.mean()), np.inf
    half = _inverse_trigamma(excess)
    bias = digamma(degrees / 2) - np.log(degrees / 2) - digamma(half) + np.log(half)
    return np.exp(logs.mean() - bias), 2 * half


def _inverse_trigamma(target: float) -> float:
    """Newton's method on the reciprocal, which is nearly straight and so converges from above."""
    root, step = 0.5 + 1 / target, np.inf
    while step > 1e-10 * root:
        trigamma = zeta(2, root)
        step = trigamma * (1 - trigamma / target) / (2 * zeta(3, root))
        root -= step
    return root
