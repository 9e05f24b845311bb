"""Which samples are copies of each other, or alike, by their values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from gridrun.arrays import Indices, Matrix

_N_GENES = 256
_MOST_COPIES = 8  # of one sample; a larger set is a cluster
_GAP = 3.0  # how many times further, in squared distance, the next sample is than a copy
ALIKE = 3.5  # the `likeness` that chance seldom reaches


def identical_rows(expression: Matrix) -> list[list[int]]:
    """The sets of two or more rows that are equal throughout, missing values included."""

    def split(rows: list[int], step: int) -> list[list[int]]:
        by_values = defaultdict(list)
        for row in rows:
            values = expression[row, ::step] + 0.0  # turns -0.0 into 0.0
            values[np.isnan(values)] = np.nan
            by_values[values.tobytes()].append(row)
        return [equal for equal in by_values.values() if len(equal) > 1]

    # A few genes tell nearly all samples apart, and a few hundred nearly all the rest.
    glimpse = np.nan_to_num(expression[:, :: expression.shape[1] // 8 + 1]) + 0.0
    prints = glimpse.view(np.uint64).sum(axis=1)
    _, kinds, counts = np.unique(prints, return_inverse=True, return_counts=True)
    alike = split(np.flatnonzero(counts[kinds] > 1).tolist(), expression.shape[1] // 256 + 1)
    return sorted(equal for rows in alike for equal in split(rows, 1))


def near_copies(expression: Matrix) -> list[list[int]]:
    """The small sets of rows that are far closer to each other than to any other row."""
    n_samples, n_genes = expression.shape
    if n_samples < 8 or n_genes < 20:
        return []
    ranks = profiles(expression)
    found = [rows[copy] for rows in _neighbourhoods(ranks) for copy in _isolated(ranks[rows])]
    numbers = merged(np.arange(n_samples), found)
    sizes = np.bincount(numbers)
    if len(sizes) < 6:  # so few sets are the conditions of an experiment
        return []
    sets = np.split(np.argsort(numbers, kind="stable"), sizes.cumsum()[:-1])
    return [rows.tolist() for rows in sets if len(rows) > 1]


def merged(numbers: Indices, sets: Iterable[Indices | list[int]]) -> Indices:
    """Group numbers from 0, after joining the groups that each set of rows touches."""
    parent = list(range(len(numbers)))

    def root(number: int) -> int:
        while parent[number] != number:
            number = parent[number]
        return number

    for rows in sets:
        roots = [root(number) for number in numbers[rows].tolist()]
        for number in roots:
            parent[number] = min(roots)
    return np.unique([root(number) for number in numbers.tolist()], return_inverse=True)[1]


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

    Those are halved again and again along random directions, which seldom parts close rows.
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
    """The sets of rows of which each member finds the others, and then a gap."""
    lengths = (ranks**2).sum(axis=1)
    distances = np.maximum(lengths[:, None] + lengths - 2 * ranks @ ranks.T, 0)
    most = min(_MOST_COPIES, len(ranks) // 2)
    nearest = np.sort(distances)[:, 1 : most + 1]
    gaps = np.diff(np.log(nearest + ranks.shape[1]))  # a rank more or less is no distance
    # In few dimensions wide gaps come by chance. The kth, times k, is then exponential.
    chance = np.median(gaps * np.arange(1, most)) / np.log(2) * (np.log(len(ranks)) + 5)
    rows, last = np.nonzero(gaps > np.maximum(np.log(_GAP), chance / np.arange(1, most)))
    votes = Counter(
        tuple(np.flatnonzero(distances[row] <= reach).tolist())
        for row, reach in zip(rows, nearest[rows, last], strict=True)
    )
    return (np.array(members) for members, count in votes.items() if count == len(members))


def likeness(ranks: Matrix, sets: Indices, strata: Indices) -> float:
    """By how many standard deviations the samples of a set are more alike than by chance.

    Chance shuffles the `profiles` in `ranks` within each of the `strata`, such as the classes.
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
