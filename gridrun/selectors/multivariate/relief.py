"""Relief and its kin: a good gene differs from a sample's nearest misses and not its hits."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.method import Count
from gridrun.core.outcome import Number
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.kernels.lanes import add_product, distance, load, repeat, store
from gridrun.selectors.base import Filter
from gridrun.selectors.multivariate.manhattan import STRIDE, Tiles, nearest_by_class, unit_tiles


@dataclass(frozen=True, kw_only=True)
class ReliefF(Filter):
    """Kononenko (1994), over all rows. Each other class's misses count by its prior.

    A class with fewer than `n_neighbors` members lends those that it has.
    """

    cost = 3.0

    n_neighbors: Count = 10

    def score(self, train: Training) -> Vector:
        tiles = unit_tiles(train)
        k = min(self.n_neighbors, len(train.y))
        rows, _ = nearest_by_class(tiles, train.y, k)
        counts = train.counts
        weights = counts / (len(train.y) - counts[:, None])  # own class × neighbour's class
        np.fill_diagonal(weights, -1)
        return _weighted_differences(tiles, rows, weights[train.y])[: train.n_genes]


@dataclass(frozen=True, kw_only=True)
class Relief(Filter):
    """Kira and Rendell (1992), over all rows. The miss is the nearest row of any other class."""

    cost = 2.0

    def score(self, train: Training) -> Vector:
        tiles = unit_tiles(train)
        rows, distances = nearest_by_class(tiles, train.y, 1)
        own = np.eye(len(train.counts), dtype=bool)[train.y]
        miss = np.where(own, np.inf, distances[..., 0]).argmin(axis=1)
        weights = np.eye(len(train.counts))[miss] - own
        return _weighted_differences(tiles, rows, weights)[: train.n_genes]


@dataclass(frozen=True, kw_only=True)
class RReliefF(ReliefF):
    """Robnik-Šikonja and Kononenko (1997), over all rows, with the neighbours weighed equally.

    A good gene differs between neighbours whose targets differ, and not between the others.
    """

    outcomes = (Number,)

    def score(self, train: Training) -> Vector:
        tiles, k = unit_tiles(train), max(min(self.n_neighbors, len(train.y) - 1), 1)
        rows = nearest_by_class(tiles, train.samples.outcome.codes, k)[0].reshape(-1, k, 1)
        gaps = abs(train.y[rows[..., 0]] - train.y[:, None]) / (np.ptp(train.y) or 1)
        weights = gaps / (gaps.mean() or 1) - (1 - gaps) / (1 - gaps.mean() or 1)
        # Each neighbour has a weight of its own, and so stands as a class of one.
        return _weighted_differences(tiles, rows, weights / k)[: train.n_genes]


def _weighted_differences(tiles: Tiles, neighbours: Indices, weights: Matrix) -> Vector:
    """The mean over rows of Σ weight · (mean |difference| from the neighbours in a class)."""
    total = np.zeros(tiles.shape[::2])
    _add_differences(tiles, *_pairs(neighbours, weights), np.zeros((3, STRIDE), np.float32), total)
    return total.reshape(-1)


@kernel
def _add_differences(
    tiles: Tiles, partners: Indices, shares: Tiles, n_partners: Indices, sums: Tiles, total: Matrix
) -> None:
    """`sums` is a row of zeros and two of scratch.

    Partners go in twos, so that one's sums need not wait for the other's. An odd one's mate has no
    share.
    """
    half, n_rows = STRIDE // 2, len(partners)
    for tile in range(len(tiles)):
        for gene in range(0, tiles.shape[2], STRIDE):
            for first in range(0, n_rows, 8):  # no more, or rounding errors would build up
                a = b = c = d = load(sums, (0, 0))
                for row in range(first, min(first + 8, n_rows)):
                    x, z = load(tiles, (tile, row, gene)), load(tiles, (tile, row, gene + half))
                    for p in range(0, n_partners[row], 2):
                        i, j = partners[row, p], partners[row, p + 1]
                        u, v = repeat(shares, (row, p)), repeat(shares, (row, p + 1))
                        a = add_product(a, u, distance(x, load(tiles, (tile, i, gene))))
                        b = add_product(b, u, distance(z, load(tiles, (tile, i, gene + half))))
                        c = add_product(c, v, distance(x, load(tiles, (tile, j, gene))))
                        d = add_product(d, v, distance(z, load(tiles, (tile, j, gene + half))))
                store(sums, (1, 0), a)
                store(sums, (1, half), b)
                store(sums, (2, 0), c)
                store(sums, (2, half), d)
                for place in range(STRIDE):
                    total[tile, np.uint64(gene + place)] += sums[1, place] + sums[2, place]


@kernel
def _pairs(neighbours: Indices, weights: Matrix) -> tuple[Indices, np.ndarray, Indices]:
    """Each row's partners and their weights, and their number. A mutual pair is listed once."""
    n_samples, n_classes, k = neighbours.shape
    partners = np.zeros((n_samples, n_classes * k + 1), np.int64)
    shares = np.zeros((n_samples, n_classes * k + 1), np.float32)
    n_partners = np.zeros(n_samples, np.int64)
    for row in range(n_samples):
        for label in range(n_classes):
            n_found = 0
            while n_found < k and neighbours[row, label, n_found] >= 0:
                n_found += 1
            if weights[row, label] == 0:
                continue
            for other in neighbours[row, label, :n_found]:
                owner, place = row, n_partners[row]
                for p in range(n_partners[other]):
                    if partners[other, p] == row:
                        owner, place = other, p
                if owner == row:
                    partners[row, place] = other
                    n_partners[row] += 1
                shares[owner, place] += weights[row, label] / (n_found * n_samples)
    return partners, shares, n_partners
