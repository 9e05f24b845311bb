"""Relief and ReliefF: a good gene differs from a sample's nearest misses and not its hits."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.method import Count
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel, summing_kernel
from gridrun.selectors.base import Filter
from gridrun.selectors.multivariate.manhattan import Tiles, nearest_by_class, unit_tiles


@dataclass(frozen=True, kw_only=True)
class ReliefF(Filter):
    """Kononenko (1994), over all rows. Each other class's misses count by its prior.

    A class with fewer than `n_neighbors` members lends those that it has.
    """

    cost = 3.0

    n_neighbors: Count = 10

    def score(self, train: Training) -> Vector:
        tiles = unit_tiles(*train.unscaled)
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
        tiles = unit_tiles(*train.unscaled)
        rows, distances = nearest_by_class(tiles, train.y, 1)
        own = np.eye(len(train.counts), dtype=bool)[train.y]
        miss = np.where(own, np.inf, distances[..., 0]).argmin(axis=1)
        weights = np.eye(len(train.counts))[miss] - own
        return _weighted_differences(tiles, rows, weights)[: train.n_genes]


@summing_kernel
def _weighted_differences(tiles: Tiles, neighbours: Indices, weights: Matrix) -> Vector:
    """The mean over rows of Σ weight · (mean |difference| from the neighbours in a class)."""
    n_tiles, _, width = tiles.shape
    partners, shares, n_partners = _pairs(neighbours, weights)
    total, out = np.zeros((n_tiles, width)), np.zeros(width, np.float32)
    for tile in range(n_tiles):
        X = tiles[tile]
        for row in range(len(neighbours)):
            for p in range(0, n_partners[row], 4):  # four at a time quarter the writes to `out`
                a, b = X[partners[row, p]], X[partners[row, p + 1]]
                c, d = X[partners[row, p + 2]], X[partners[row, p + 3]]
                wa, wb = shares[row, p], shares[row, p + 1]
                wc, wd = shares[row, p + 2], shares[row, p + 3]
                for g in range(width):
                    x = X[row, g]
                    first_two = wa * abs(x - a[g]) + wb * abs(x - b[g])
                    out[g] += first_two + (wc * abs(x - c[g]) + wd * abs(x - d[g]))
            if row % 8 == 7 or row == len(neighbours) - 1:  # before rounding errors build up
                for g in range(width):
                    total[tile, g] += out[g]
                    out[g] = 0
    return total.reshape(-1)


@kernel
def _pairs(neighbours: Indices, weights: Matrix) -> tuple[Indices, np.ndarray, Indices]:
    """Each row's partners and their weights, padded with zeros. A mutual pair is listed once."""
    n_samples, n_classes, k = neighbours.shape
    partners = np.zeros((n_samples, n_classes * k + 3), np.int64)
    shares = np.zeros((n_samples, n_classes * k + 3), np.float32)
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
