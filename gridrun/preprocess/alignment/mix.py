"""Estimating the share of each class in a cohort whose labels are unknown.

Many guesses are drawn, each with a mix, a strength of the class differences and a level of noise.
A guess is weighed by two things: how well it explains the way that the samples spread along the
markers, and how well it explains the markers' mean levels beside those of the other genes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from gridrun.arrays import Mask, Matrix, Vector
from gridrun.preprocess.alignment.reference import Reference

_N_GUESSES = 3000
_MOST_ROWS = 100
_SHRINKAGE = 0.5  # of the markers' correlations, which another laboratory shares only in part
_ONE_CLASS = 0.1  # the share of the guesses that hold a single class
_EVENNESS = 2.0  # of the others' Dirichlet distribution
_STRENGTH, _STRENGTH_ERROR, _NOISE_ERROR = 0.9, 0.3, 0.25  # the errors are on a log scale
_MOST_EVIDENCE = 30  # samples' worth, since real classes are only roughly normal
_LEVEL_ERROR, _LEAST_LEVEL_ERROR = 1.5, 0.15
_TAILS = 8  # Student's degrees of freedom


class Mix(NamedTuple):
    shares: Vector  # by class
    pull: Vector  # times the reference's effects: how far the cohort's mean is from its middle
    alone: Vector  # for each class, the probability that the cohort holds no other


def estimate_mix(Z: Matrix, mean: Vector, deviation: Vector, reference: Reference) -> Mix:
    """The mix of a cohort that `Reference.standardise` has turned into `Z`."""
    n_classes, measured = len(reference.effects), ~np.isnan(Z).all(axis=0)
    markers = reference.markers & measured
    if not markers.any():
        return Mix(reference.mixes.mean(axis=0), *np.zeros((2, n_classes)))
    shares, strength, noise = _guesses(n_classes)

    # Fisher's discriminants, in which a class has a deviation of 1.
    kept, effects = measured[reference.markers], reference.effects[:, markers]
    covariance = (1 - _SHRINKAGE) * reference.correlations[np.ix_(kept, kept)]
    weights = np.linalg.solve(covariance + _SHRINKAGE * np.eye(len(covariance)), effects.T)
    values, vectors = np.linalg.eigh(effects @ weights)
    real = values > 1e-9 * values.max()
    weights = weights @ (vectors[:, real] / np.sqrt(values[real]))
    centres, points = effects @ weights, np.nan_to_num(Z[:, markers]) @ weights
    ranks = np.linspace(0, len(Z), 2 * min(len(Z), _MOST_ROWS) + 1)[1::2].astype(int)
    points = points[np.lexsort(points.T)[ranks]]  # whatever the order of the rows

    importance = (weights**2).sum(axis=1)
    widening = reference.widening(shares, markers) @ importance / importance.sum()
    fit, called = _fit_of_spread(points, centres, shares, strength / noise, widening / noise)
    fit *= _MOST_EVIDENCE * len(Z) / (_MOST_EVIDENCE + len(Z))
    pulls = strength[:, None] * (shares - 1 / n_classes)
    usable = measured & (reference.spread > 0) & np.isfinite(reference.levels).any(axis=0)
    fit += _fit_of_levels(pulls, mean, deviation, usable, len(Z), reference)

    belief = softmax(fit)
    pull = belief @ (strength[:, None] * (called - 1 / n_classes))
    return Mix(belief @ called, pull, belief @ (shares == 1))


def _guesses(n_classes: int) -> tuple[Matrix, Vector, Vector]:
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.full(n_classes, _EVENNESS), _N_GUESSES)
    n = int(_ONE_CLASS * _N_GUESSES)
    shares[:n] = np.eye(n_classes)[np.arange(n) % n_classes]
    shares[n : 3 * n] = random.dirichlet(np.full(n_classes, 0.5), 2 * n)  # with a rare class
    strength = _STRENGTH * random.lognormal(0, _STRENGTH_ERROR, _N_GUESSES)
    return shares, strength, random.lognormal(0, _NOISE_ERROR, _N_GUESSES)


def _fit_of_spread(
    points: Matrix, centres: Matrix, shares: Matrix, strength: Vector, stretch: Vector
) -> tuple[Vector, Matrix]:
    """For each guess, a sample's mean log-likelihood, and the mix that the samples then have."""
    n_dimensions = points.shape[1]
    means = strength[:, None, None] * (centres - (shares @ centres)[:, None])
    distances = (  # squared, as guesses × classes × samples
        (means**2).sum(axis=2)[..., None]
        - 2 * stretch[:, None, None] * (means @ points.T)
        + stretch[:, None, None] ** 2 * (points**2).sum(axis=1)
    )
    with np.errstate(divide="ignore"):
        joint = np.log(shares)[..., None] - (_TAILS + n_dimensions) / 2 * np.log1p(
            distances / _TAILS
        )
    each = logsumexp(joint, axis=1)
    called = np.exp(joint - each[:, None]).mean(axis=2)
    return each.mean(axis=1) + n_dimensions * np.log(stretch), called


def _fit_of_levels(
    pulls: Matrix, mean: Vector, deviation: Vector, genes: Mask, n: int, reference: Reference
) -> Vector | float:
    """Each guess's log-likelihood, from regressing the cohort's means on the training levels.

    What the training cohorts' levels leave unexplained shows how alike the platforms are.
    """
    levels = reference.levels[:, genes]
    levels = np.where(np.isnan(levels), np.nanmean(levels, axis=0), levels)
    unit = np.sqrt(deviation[genes] ** 2 + np.median(deviation[genes]) ** 2 / 2)
    platform = np.vstack([np.ones(len(unit)), levels]).T / unit[:, None]
    both = (
        np.vstack([mean[genes], reference.effects[:, genes] * deviation[genes]]).T / unit[:, None]
    )
    if (degrees := len(unit) - platform.shape[1] - pulls.shape[1]) < 5:
        return 0.0
    both -= platform @ np.linalg.lstsq(platform, both)[0]
    observed, effects = both[:, 0], both[:, 1:]
    pull = np.linalg.lstsq(effects, observed, 1e-6)[0]
    variance = np.sum((observed - effects @ pull) ** 2) / degrees
    if variance < 0.2 / n:  # less than sampling leaves: the genes have been centred
        return 0.0
    errors = _LEVEL_ERROR**2 * variance * np.linalg.pinv(effects.T @ effects, 1e-9)
    errors += 2 * _LEAST_LEVEL_ERROR**2 * np.eye(len(pull))
    distances = np.vecdot((pulls - pull) @ np.linalg.inv(errors), pulls - pull)
    return -(_TAILS + len(pull) - 1) / 2 * np.log1p(distances / _TAILS)
