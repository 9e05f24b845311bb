"""Which genes go with the outcome, at a stated false-discovery rate."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gridrun.analysis.expression import gene_blocks
from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.samples import Samples

FALSE_DISCOVERY_RATE = 0.1

_CLIP = 3  # standard deviations: an outlier would hide a gene by inflating its variance
_BATCH = 20  # shuffles in one matrix product
_FEWEST_BATCHES, _MOST_BATCHES = 2, 20
_WORK = 2e8  # batches × classes × values: a larger table gets fewer shuffles
_MOST_KEPT = 1e8  # values, which are then prepared once for all the shuffles
_ROUNDING = 1e-4  # of sums in single precision


class _Rows(NamedTuple):
    """Rows that can swap classes within a block if a gene is noise. Each block has a mean of 0."""

    values: Matrix  # rows × genes
    shares: Matrix  # rows × classes
    blocks: Indices


def q_values(Z: Matrix, samples: Samples) -> Vector:
    """The lowest false-discovery rate at which each gene goes with the outcome.

    `Z` is samples × genes, each gene as z-scores. A gene's p-value is the share of all genes that
    score as high with the outcome shuffled, or its theoretical one if that is larger. Benjamini and
    Hochberg's method adjusts it. A constant gene is not tested, and gets 1.
    """
    q, tested = np.ones(Z.shape[1]), np.flatnonzero(Z.any(axis=0))
    parts = gene_blocks(Z, tested)

    @lru_cache(len(parts) if Z.size < _MOST_KEPT else 1)  # a large table is never copied whole
    def rows(part: int) -> _Rows:
        return _independent_rows(Z.take(parts[part], axis=1).astype(np.float32), samples)

    def scores(shares: np.ndarray) -> Matrix:
        return _scores(shares, (rows(part).values for part in range(len(parts))))

    _, shares, blocks = rows(0)
    shares = shares[:, 1:] if shares.shape[1] == 2 else shares  # the other is its mirror image
    shares = shares[:, shares.any(axis=0)].T.astype(np.float32)
    if not shares.size or not tested.size:
        return q

    observed, random = scores(shares[None])[0], np.random.default_rng(0)
    n_batches = int(np.clip(_WORK / shares.size / len(tested), _FEWEST_BATCHES, _MOST_BATCHES))
    as_high = np.ones(len(observed))
    for _ in range(n_batches):
        orders = np.argsort(blocks + random.random((_BATCH, len(blocks))))
        null = np.sort(scores(shares[:, orders].swapaxes(0, 1)), axis=None)
        as_high += len(null) - np.searchsorted(null, observed * (1 - _ROUNDING))
    # Shuffling allows for skew and zeros, but evens out the variances. Theory does the reverse.
    by_shuffling = as_high / (1 + n_batches * len(null))
    from scipy.stats import chi2, false_discovery_control  # slow to import

    by_theory = len(shares) * chi2.sf(observed, 1)
    q[tested] = false_discovery_control(np.clip(by_theory, by_shuffling, 1))
    return q


def _independent_rows(Z: Matrix, samples: Samples) -> _Rows:
    """A row for each group, and one for each class of a group that has several, by block.

    The first kind compares groups within a cohort, and the second compares classes within a group.
    """
    y = np.unique(samples.outcome.values, axis=0, return_inverse=True)[1]
    units = np.unique(samples.units, return_inverse=True)[1]
    _, first, cells = np.unique(units * (y.max() + 1) + y, return_index=True, return_inverse=True)
    values = _means(np.clip(Z, -_CLIP, _CLIP, out=Z), cells)
    shares, owners = samples.outcome.contrasts(samples.cohort)[first], units[first]

    cohorts = np.zeros(units.max() + 1, np.int64)
    cohorts[units] = 0 if samples.cohort is None else samples.cohort
    order = np.argsort(cohorts, kind="stable")
    places = np.argsort(order)[owners]
    rows = _centred(_means(values, places), _means(shares, places), cohorts[order])
    mixed = np.bincount(owners)[owners] > 1
    if not mixed.any():
        return rows
    within = _centred(values[mixed], shares[mixed], owners[mixed])
    if not rows.shares.any():
        return within
    return _Rows(
        np.vstack([rows.values, within.values]),
        np.vstack([rows.shares, within.shares]),
        np.concatenate([rows.blocks, within.blocks + rows.blocks.max() + 1]),
    )


def _means(X: Matrix, sets: Indices) -> Matrix:
    weights = (1 / np.bincount(sets)[sets]).astype(X.dtype)
    return csr_array((weights, (sets, np.arange(len(sets))))) @ X


def _centred(values: Matrix, shares: Matrix, blocks: Indices) -> _Rows:
    """Changes `values` in place, and leaves each gene with a variance of 1 within the blocks."""
    blocks = np.unique(blocks, return_inverse=True)[1]
    values -= _means(values, blocks)[blocks]
    degrees = max(len(blocks) - int(blocks.max()) - 1, 1)
    spread = np.sqrt(np.einsum("ij,ij->j", values, values) / degrees)
    values /= np.where(spread > _ROUNDING, spread, np.inf)
    return _Rows(values, (shares - _means(shares, blocks)[blocks]).round(9), blocks)


def _scores(shares: np.ndarray, parts: Iterable[Matrix]) -> Matrix:
    """Shuffles × genes: the largest t of a class against the rest, as a squared normal deviate.

    `shares` is shuffles × classes × rows, and `parts` are the values, some genes at a time.
    Student's variance is too low where a small class varies more than the rest, and Welch's is too
    noisy. So their ratio is shrunk towards its mean over the genes, as far as its spread is due to
    chance.
    """
    n_rows = shares.shape[-1]
    x = shares.reshape(-1, n_rows)
    x = x / np.linalg.norm(x, axis=1, keepdims=True)
    x2, x3, leverage = x**2, x**2 * x, (x**4).sum(axis=1, keepdims=True)
    sums = []
    for values in parts:
        slope, squares = x @ values, values**2
        student = np.maximum((squares.sum(axis=0) - slope**2) / n_rows, _ROUNDING)
        sums.append(
            (slope, student, x2 @ squares - 2 * slope * (x3 @ values) + slope**2 * leverage)
        )
    slope, student, welch = map(np.hstack, zip(*sums, strict=True))
    del sums

    degrees = np.maximum(1 / leverage - 1, 1)
    ratio = welch / student * (1 + 1 / degrees)
    typical = ratio.mean(axis=1, keepdims=True)
    by_chance = 2 * typical**2 / degrees / (ratio.var(axis=1, keepdims=True) + _ROUNDING)
    # Squared, to shrink less: where only some genes have unequal variances, theirs are far out.
    weight = np.clip(1 - by_chance**2, degrees / n_rows, 1)
    variance = student * np.maximum(typical + weight * (ratio - typical), 1)
    degrees /= weight
    deviates = (degrees - 0.5) * np.log1p(slope**2 / variance / degrees)  # Wallace (1959)
    return deviates.reshape(*shares.shape[:2], -1).max(axis=1)
