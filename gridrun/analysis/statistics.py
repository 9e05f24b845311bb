"""Tests and indices on plain arrays. Higher scores are better throughout."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, stdtr

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.errors import InputError


class TTest(NamedTuple):
    difference: float
    t: float
    p: float  # two-sided; NaN with one fold


class Friedman(NamedTuple):
    mean_ranks: Vector  # 1 is best
    statistic: float
    p: float
    critical_difference: float  # Nemenyi's, at the 5% level


class Roc(NamedTuple):
    false_positive_rate: Vector
    true_positive_rate: Vector
    auc: float


def corrected_t_test(first: ArrayLike, second: ArrayLike, test_share: float) -> TTest:
    """Return the mean difference, and the t and p of Nadeau and Bengio's test.

    first, second: scores on the same folds.
    test_share: a fold's test samples over its training samples.
    """
    differences = np.subtract(first, second)
    n, mean = len(differences), float(differences.mean())
    if n < 2:
        return TTest(mean, np.nan, np.nan)
    error = np.sqrt(differences.var(ddof=1) * (1 / n + test_share))
    if error < 1e-12:  # t is undefined, so p is the sign test's
        return TTest(mean, np.nan, 1.0 if abs(mean) < 1e-12 else 0.5 ** (n - 1))
    return TTest(mean, float(mean / error), float(2 * stdtr(n - 1, -abs(mean) / error)))


def holm(p: ArrayLike) -> Vector:
    """P-values adjusted for their number."""
    p = np.asarray(p, float)
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def win_tie_loss(scores: ArrayLike, tolerance: float = 1e-9) -> Indices:
    """Return counts of methods × rivals × (wins, ties, losses).

    scores: data sets × methods, in which NaN counts as none of the three.
    tolerance: the largest difference that is a tie.
    """
    lead = _leads(scores)
    return np.stack([lead > tolerance, abs(lead) <= tolerance, lead < -tolerance], -1).sum(axis=0)


def friedman(scores: ArrayLike, tolerance: float = 1e-9) -> Friedman:
    """Return mean ranks, Friedman's test corrected for ties, and Nemenyi's critical difference.

    scores: data sets × methods.
    tolerance: the largest difference that is a tie.
    """
    lead = _leads(scores)
    n, k, _ = lead.shape
    if k < 2 or np.isnan(lead).any():
        raise InputError("Friedman's test needs two or more methods, scored on every data set.")
    ranks = (lead < -tolerance).sum(axis=2) + ((abs(lead) <= tolerance).sum(axis=2) + 1) / 2
    centred = ranks - (k + 1) / 2
    spread = (centred**2).sum()
    statistic = float((k - 1) * (centred.sum(axis=0) ** 2).sum() / spread) if spread else 0.0
    from scipy.stats import studentized_range  # slow to import

    critical = studentized_range.ppf(0.95, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    return Friedman(ranks.mean(axis=0), statistic, float(chdtrc(k - 1, statistic)), float(critical))


def _leads(scores: ArrayLike) -> np.ndarray:
    table = np.asarray(scores, float)
    return table[:, :, None] - table[:, None, :]


def nogueira(selected: ArrayLike, n_genes: int) -> float:
    """Return Nogueira's stability: 1 if all folds pick the same, 0 by chance, NaN if undefined.

    selected: folds × rank, of gene positions padded with -1.
    n_genes: how many there were to select from.
    """
    selected = np.asarray(selected)
    return nogueira_of_counts(
        np.bincount(selected[selected >= 0], minlength=n_genes), len(selected)
    )


def nogueira_of_counts(counts: Indices, n_folds: int) -> float:
    """From the number of folds that selected each gene."""
    frequency = counts / n_folds
    kept = frequency.mean()
    if n_folds < 2 or not 0 < kept < 1:
        return np.nan
    variance = n_folds / (n_folds - 1) * np.mean(frequency * (1 - frequency))
    return float(1 - variance / (kept * (1 - kept)))


def jaccard(selections: Indices, n_genes: int) -> Matrix:
    """Selectors × selectors, the mean over folds, from selectors × folds × rank padded with -1."""
    n_selectors, n_folds, _ = selections.shape
    total = np.zeros((n_selectors, n_selectors))
    for fold in range(n_folds):
        picked = np.zeros((n_selectors, n_genes + 1), np.float32)  # padding lands in the last
        np.put_along_axis(picked, selections[:, fold], 1, axis=1)
        shared = picked[:, :-1] @ picked[:, :-1].T
        total += shared / np.maximum(shared.diagonal() + shared.diagonal()[:, None] - shared, 1)
    return total / n_folds


def roc_curve(positive: Mask, scores: Vector) -> Roc:
    order = np.argsort(-scores)
    last_of_ties = np.append(scores[order][1:] != scores[order][:-1], True)
    false, true = (
        np.append(0, hit[order].cumsum()[last_of_ties]) / hit.sum() for hit in (~positive, positive)
    )
    return Roc(false, true, float(np.trapezoid(true, false)))


def mean_curve(curves: Sequence[Roc], weights: Indices) -> Roc:
    """The weighted mean height of the curves at each false positive rate, and their mean area."""
    at = np.unique(np.concatenate([curve.false_positive_rate for curve in curves]))
    # Where a curve rises straight up, np.interp gives the top, and from the other end the foot.
    heights = [
        np.column_stack([np.interp(-at, -false[::-1], true[::-1]), np.interp(at, false, true)])
        for false, true, _ in curves
    ]
    false, true = at.repeat(2), np.average(heights, 0, weights).ravel()
    return Roc(false, true, float(np.trapezoid(true, false)))
