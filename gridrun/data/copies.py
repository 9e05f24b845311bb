"""Comparing samples by their values, to find copies and to measure how alike a set is."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gridrun.arrays import Indices, Matrix

_N_GENES = 256  # in a profile
_MOST_COPIES = 8  # of one sample; a larger set is a cluster
_GAP = 3.0  # how many times further, in squared distance, the next sample is than a copy
ALIKE = 3.5  # the `likeness` that chance seldom reaches


def identical_rows(expression: Matrix) -> list[list[int]]:
    """The sets of two or more rows that are equal throughout, missing values included."""
    by_digest = defaultdict(list)
    for row, values in enumerate(expression):
        canonical = np.where(np.isnan(values), np.nan, values + 0.0)  # one NaN, and no -0.0
        by_digest[hashlib.sha256(canonical.tobytes()).digest()].append(row)
    return [rows for rows in by_digest.values() if len(rows) > 1]


def near_copies(expression: Matrix) -> list[list[int]]:
    """The small sets of rows that are far closer to each other than to any other row."""
    n_samples, n_genes = expression.shape
    if n_samples < 8 or n_genes < 20:
        return []
    ranks = profiles(expression)
    found = [rows[copy] for rows in _neighbourhoods(ranks) for copy in _isolated(ranks[rows])]
    numbers = merged(np.arange(n_samples), found)
    sizes = np.bincount(numbers)
    if len(sizes) < 6:  # so few sets are more likely experimental conditions than samples
        return []
    sets = np.split(np.argsort(numbers, kind="stable"), sizes.cumsum()[:-1])
    return [rows.tolist() for rows in sets if len(rows) > 1]


def merged(numbers: Indices, sets: Iterable[Indices | list[int]]) -> Indices:
    """Each row's group number, after merging the groups that have rows in the same set."""
    links = np.array([pair for rows in sets for pair in pairwise(numbers[rows])], np.int64)
    graph = coo_array((np.ones(len(links)), links.reshape(-1, 2).T), (numbers.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1][numbers].astype(np.int64)


def profiles(expression: Matrix) -> Matrix:
    """Each sample's ranks of the most abundant genes, less each gene's mean rank.

    Depth and scale do not change ranks, and abundant genes have the least counting noise.
    """
    glimpse = expression[:: len(expression) // 50 + 1]
    typical = np.sort(np.nan_to_num(glimpse), axis=0)[len(glimpse) // 2]
    varies = np.fmax.reduce(glimpse) > np.fmin.reduce(glimpse)
    genes = np.sort(np.lexsort((typical, varies))[-_N_GENES:])
    ranks = np.empty((len(expression), len(genes)), np.float32)
    for start in range(0, len(ranks), 4096):
        values = expression[start : start + 4096, genes]
        order = np.where(np.isnan(values), typical[genes], values).argsort(kind="stable")
        np.put_along_axis(ranks[start : start + 4096], order, np.arange(len(genes))[None], axis=1)
    ranks -= ranks.mean(axis=0)
    return ranks  # type: ignore[return-value]


def _neighbourhoods(ranks: Matrix) -> Iterator[Indices]:
    """Sets of rows within which to compare every pair: all rows, unless there are thousands.

    Thousands are halved repeatedly along random directions, which seldom separates close rows.
    """
    size = max(256, 10_000_000 // len(ranks))
    depth = max(0, int(np.ceil(np.log2(len(ranks) / size))))
    random = np.random.default_rng(0)
    for _ in range(8 if depth else 1):
        parts = [np.arange(len(ranks))]
        for along in random.standard_normal((depth, ranks.shape[1]), np.float32) @ ranks.T:
            ordered = (rows[along[rows].argsort()] for rows in parts)
            parts = [half for rows in ordered for half in np.array_split(rows, 2)]
        yield from parts


def _isolated(ranks: Matrix) -> Iterator[Indices]:
    """The sets in which, for every member, the others are its nearest rows and a wide gap follows.

    Each row proposes the rows that lie before such a gap. A set needs the vote of all its members.
    """
    lengths = (ranks**2).sum(axis=1)
    distances = np.maximum(lengths[:, None] + lengths - 2 * ranks @ ranks.T, 0)
    most = min(_MOST_COPIES, len(ranks) // 2)
    nearest = np.sort(distances)[:, 1 : most + 1]
    # The offset, one rank for each gene, keeps the ratio of two tiny distances small.
    gaps = np.diff(np.log(nearest + ranks.shape[1]))
    # By chance alone, k times the kth gap is exponentially distributed. A real gap must exceed
    # what that distribution, fitted by its median, would give among this many rows.
    chance = np.median(gaps * np.arange(1, most)) / np.log(2) * (np.log(len(ranks)) + 5)
    rows, last = np.nonzero(gaps > np.maximum(np.log(_GAP), chance / np.arange(1, most)))
    votes = Counter(
        tuple(np.flatnonzero(distances[row] <= reach).tolist())
        for row, reach in zip(rows, nearest[rows, last], strict=True)
    )
    return (np.array(members) for members, count in votes.items() if count == len(members))


def likeness(ranks: Matrix, sets: Indices, strata: Indices) -> float:
    """By how many standard deviations the samples of a set are more alike than by chance.

    This is a permutation test of the correlation between successive members of each set. The
    `profiles` in `ranks` are shuffled within each of the `strata`, such as the classes.
    """
    order = np.argsort(sets, kind="stable")[:1000]
    pairs = np.flatnonzero(np.diff(sets[order]) == 0)
    ranks, strata = ranks[order], strata[order]
    for stratum in np.unique(strata):
        ranks[strata == stratum] -= ranks[strata == stratum].mean(axis=0)
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-6
    correlations = ranks @ ranks.T
    noise = np.random.default_rng(0).random((200, len(order)))
    shuffles = (strata + noise).argsort()[:, np.argsort(strata, kind="stable").argsort()]
    chance = correlations[shuffles[:, pairs], shuffles[:, pairs + 1]].sum(axis=1)
    return float((correlations[pairs, pairs + 1].sum() - chance.mean()) / (chance.std() + 1e-3))
