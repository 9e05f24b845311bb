"""From two classes' scores to a probability and a cut-off, on plain arrays."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from gridrun.arrays import Mask, Matrix, Vector
from gridrun.covariates.joint import linear_scale
from gridrun.covariates.regression import logistic_loss, minimise


def margins(scores: Matrix, positive: int, floor: float) -> Vector:
    """How far the scores favour the class `positive`: their log-odds, if they are probabilities."""
    values = linear_scale(scores, floor)
    return values[..., positive] - values[..., 1 - positive]


class Calibration(NamedTuple):
    """Platt's: the log-odds of the positive class are a straight line in the margin."""

    intercept: float
    slope: float

    @classmethod
    def of(cls, margin: Vector, is_positive: Mask, n_tests: float = 1) -> Self:
        """`n_tests` is how often each sample occurs. A falling line is chance: it is levelled."""
        if np.ptp(margin):
            centre, spread = margin.mean(), margin.std()
            design = np.zeros((len(margin), 2, 2))
            design[:, 1] = np.column_stack([np.ones(len(margin)), (margin - centre) / spread])
            weights = np.full(len(margin), 1 / n_tests)
            (level, slope), _ = minimise(partial(logistic_loss, 1 * is_positive, weights), design)
            if slope > 0:
                return cls(level - slope * centre / spread, slope / spread)
        return cls(logit(is_positive.mean()), 0.0)

    def sharpened(self, held_out: float, prevalence: float) -> Self:
        """For a model that also trains on the share `held_out`, and so has stronger evidence."""
        gain, prior = 1 / np.sqrt(1 - held_out), logit(prevalence)
        return type(self)(prior + gain * (self.intercept - prior), gain * self.slope)

    def probability(self, margin: Vector) -> Vector:
        return expit(self.intercept + self.slope * margin)


def cut_off(margin: Vector, is_positive: Mask, rate: str, target: float) -> float:
    """The margin above which to call a sample positive, for this specificity or sensitivity.

    A new sample lies below the k-th of n with a chance of k / (n + 1), which is Weibull's quantile.
    """
    if rate == "specificity":
        return float(np.quantile(margin[~is_positive], target, method="weibull"))
    lowest = np.quantile(margin[is_positive], 1 - target, method="weibull")
    return float(np.nextafter(lowest, -np.inf))


def predictive_values(
    sensitivity: Vector, specificity: Vector, prevalence: float
) -> tuple[Vector, Vector]:
    """Positive and negative, by Bayes' rule. NaN where no sample gets that call."""
    found, cleared = prevalence * sensitivity, (1 - prevalence) * specificity
    with np.errstate(invalid="ignore"):
        return (
            found / (found + (1 - prevalence) * (1 - specificity)),
            cleared / (cleared + prevalence * (1 - sensitivity)),
        )


def net_benefit(probability: Vector, is_positive: Mask, thresholds: Vector) -> Vector:
    """True positives less weighted false ones, for each sample (Vickers and Elkin, 2006)."""
    false, true = (
        len(own) - np.searchsorted(own, thresholds)
        for own in (np.sort(probability[~is_positive]), np.sort(probability[is_positive]))
    )
    return (true - false * thresholds / (1 - thresholds)) / len(probability)


def sensitivities(margin: Vector, is_positive: Mask, weights: Matrix, at: Vector) -> Matrix:
    """Draws × false positive rates `at`: the ROC curve's height, for weights of draws × samples."""
    order = np.argsort(-margin)
    last_of_ties = np.append(np.diff(margin[order]) != 0, True)
    false, true = (
        np.pad((weights * side)[:, order].cumsum(axis=1)[:, last_of_ties], [(0, 0), (1, 0)])
        for side in (~is_positive, is_positive)
    )
    with np.errstate(invalid="ignore"):
        curves = zip(false / false[:, -1:], true / true[:, -1:], strict=True)
    return np.array([np.interp(at + 1e-12, *curve) for curve in curves])
