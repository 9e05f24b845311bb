"""Estimating the share of each class in a cohort whose labels are unknown.

Many guesses are drawn, each with a mix, a strength of the class differences and a level of noise.
A guess is weighed by two things: how well it explains the way that the samples spread along the
markers, and how well it explains the markers' mean levels beside those of the other genes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from gridrun.arrays import Matrix, Vector
from gridrun.preprocess.alignment.reference import Reference

_N_GUESSES, _MOST_SHARES = 3000, 24_000  # many classes get fewer guesses, to bound the memory
_ONE_CLASS, _RARE_CLASS = 0.1, 0.15  # shares of the guesses; the rest are near the training mix
_USUAL_MIX = 12  # samples' worth of belief in that mix
_STRENGTH_ERROR, _NOISE_ERROR = 0.3, 0.25  # on a log scale
_NEARLY_ALL, _LIKELY = 0.95, 0.9
_MOST_ROWS = 100
_MOST_EVIDENCE = 30  # samples' worth, since real classes are only roughly normal
_TAILS = 8  # Student's degrees of freedom
_LEAST_LEVEL_ERROR = 0.2  # as a share of the gap between two classes
# The part of the markers' correlations that is taken to hold among samples, and among cohorts.
_SAMPLE_CORRELATION, _LEVEL_CORRELATION = 0.5, 0.25


class Mix(NamedTuple):
    shares: Vector  # by class
    pull: Vector  # times the reference's effects: how far the cohort's mean is from its middle
    alone: Vector  # for each class, the probability that the cohort holds next to no other

    @property
    def is_one_class(self) -> bool:
        return bool(self.alone.sum() > _LIKELY)


class _Guesses(NamedTuple):
    shares: Matrix  # guesses × classes
    strength: Vector  # of the classes' differences, against that in training
    noise: Vector


def estimate_mix(Z: Matrix, mean: Vector, deviation: Vector, reference: Reference) -> Mix:
    """The mix of a cohort that `Reference.standardise` has turned into `Z`."""
    n_classes = len(reference.effects)
    measured = ~np.isnan(Z).all(axis=0) & (reference.spread > 0)
    if not (reference.markers & measured).any():
        return Mix(reference.mixes.mean(axis=0), *np.zeros((2, n_classes)))
    guesses, reference = _guesses(reference.mixes.mean(axis=0)), reference.genes(measured)
    markers = Z[:, np.flatnonzero(measured)[reference.markers]]
    # Gaps would shrink the spread, which would then look like that of a single class.
    markers = np.nan_to_num(markers) / np.isfinite(markers).mean(axis=1, keepdims=True).clip(0.5)
    fit, called = _fit_of_spread(guesses, markers, reference)
    fit += _fit_of_levels(guesses, mean[measured], deviation[measured], len(Z), reference)
    belief = softmax(fit)
    pull = belief * guesses.strength @ (called - 1 / n_classes)
    return Mix(belief @ called, pull, belief @ (guesses.shares > _NEARLY_ALL))


def _guesses(usual: Vector) -> _Guesses:
    random, n_classes = np.random.default_rng(0), len(usual)
    n = min(_N_GUESSES, _MOST_SHARES // n_classes)
    n_alone, n_rare = int(_ONE_CLASS * n), int(_RARE_CLASS * n)
    shares = [
        np.eye(n_classes)[np.arange(n_alone) % n_classes],
        random.dirichlet(np.full(n_classes, 0.7), n_rare),
        random.dirichlet(1 + _USUAL_MIX * usual, n - n_alone - n_rare),
    ]
    strength = random.lognormal(0, _STRENGTH_ERROR, n)
    return _Guesses(np.vstack(shares), strength, random.lognormal(0, _NOISE_ERROR, n))


def _fit_of_spread(guesses: _Guesses, Z: Matrix, reference: Reference) -> tuple[Vector, Matrix]:
    """Each guess's log-likelihood, and the mix that the samples then have. `Z` is the markers."""
    shares, strength, noise = guesses
    # Fisher's discriminants, along which a class has a deviation of 1.
    effects = reference.effects[:, reference.markers]
    weights = _decorrelated(effects.T, reference, _SAMPLE_CORRELATION)
    values, vectors = np.linalg.eigh(effects @ weights)
    real = values > 1e-9 * values.max()
    weights = weights @ (vectors[:, real] / np.sqrt(values[real]))
    centres, points = effects @ weights, Z @ weights
    ranks = np.linspace(0, len(Z), 2 * min(len(Z), _MOST_ROWS) + 1)[1::2].astype(int)
    points = points[np.lexsort(points.T)[ranks]]  # whatever the order of the rows

    importance = (weights**2).sum(axis=1)
    stretch = reference.widening(shares, reference.markers) @ importance / importance.sum() / noise
    means = (strength / noise)[:, None, None] * (centres - (shares @ centres)[:, None])
    distances = (  # squared, as guesses × classes × samples
        (means**2).sum(axis=2, keepdims=True)
        - 2 * stretch[:, None, None] * (means @ points.T)
        + stretch[:, None, None] ** 2 * (points**2).sum(axis=1)
    )
    with np.errstate(divide="ignore"):
        joint = np.log(shares)[..., None] + _log_student(distances, real.sum())
    each = logsumexp(joint, axis=1)
    fit = each.mean(axis=1) + real.sum() * np.log(stretch)
    evidence = _MOST_EVIDENCE * len(Z) / (_MOST_EVIDENCE + len(Z))
    return evidence * fit, np.exp(joint - each[:, None]).mean(axis=2)


def _fit_of_levels(
    guesses: _Guesses, mean: Vector, deviation: Vector, n_samples: int, reference: Reference
) -> Vector | float:
    """Each guess's log-likelihood, from regressing the cohort's means on the training levels.

    What those leave unexplained shows how alike the platforms are, and so how far to trust this.
    """
    levels, n_classes = reference.levels, len(reference.effects)
    if (degrees := len(mean) - len(levels) - n_classes) < 5:
        return 0.0
    levels = np.where(np.isnan(levels), np.nanmean(levels, axis=0), levels)
    unit = np.sqrt(deviation**2 + np.median(deviation) ** 2 / 2)[:, None]
    platform = np.vstack([np.ones(len(mean)), levels]).T / unit
    both = np.vstack([mean, reference.effects * deviation]).T / unit
    both -= platform @ np.linalg.lstsq(platform, both)[0]

    observed, effects = both[:, 0], both[:, 1:]
    weights = _decorrelated(effects[reference.markers], reference, _LEVEL_CORRELATION)
    solver = np.linalg.pinv(weights.T @ effects[reference.markers], 1e-9) @ weights.T
    pull = solver @ observed[reference.markers]
    variance = np.sum((observed - effects @ pull) ** 2) / degrees
    if variance < 0.2 / n_samples:  # less than sampling leaves: the genes have been centred
        return 0.0
    errors = variance * solver @ solver.T + 2 * _LEAST_LEVEL_ERROR**2 * np.eye(n_classes)
    gaps = guesses.strength[:, None] * (guesses.shares - 1 / n_classes) - pull
    return _log_student(np.vecdot(gaps @ np.linalg.inv(errors), gaps), n_classes - 1)


def _decorrelated(effects: Matrix, reference: Reference, part: float) -> Matrix:
    covariance = part * reference.correlations + (1 - part) * np.eye(len(effects))
    return np.linalg.solve(covariance, effects).astype(float)


def _log_student(squared_distances: np.ndarray, n_dimensions: int) -> np.ndarray:
    return -(_TAILS + n_dimensions) / 2 * np.log1p(squared_distances / _TAILS)
