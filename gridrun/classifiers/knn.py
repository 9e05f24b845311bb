"""The k nearest neighbours."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Prediction, PrefixClassifier, by_gene
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.method import Count
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.kernels.nearest import offer

_GENE_BLOCK = 32
_DISTANCES_AT_ONCE = 2**16
_TALL = 4000  # training rows, above which their distances no longer stay in the CPU's cache
_TILE = 256  # rows


@dataclass(frozen=True, kw_only=True)
class NearestNeighbours(PrefixClassifier):
    """scikit-learn's `KNeighborsClassifier`. The scores are shares of the vote.

    Of equally distant rows the earlier is nearer, and of equal votes the first class wins.
    """

    cost = 5.0

    n_neighbors: Count = 5
    class_weight: ClassWeight = None

    def classify_prefixes(self, train: Training, test: Matrix, sizes: Indices) -> Prediction:
        n_train = len(train.y)
        if self.n_neighbors > n_train:
            raise ValueError(f"n_neighbors={self.n_neighbors} exceeds the {n_train} training rows")
        votes = np.zeros((len(sizes), len(test), len(train.counts)))
        step = _TILE if n_train > _TALL else max(32, _DISTANCES_AT_ONCE // n_train)
        for start in range(0, len(test), step):
            rows = test[start : start + step]
            if n_train > _TALL:
                labels = train.y[_nearest_by_tiles(train.X, rows, sizes, self.n_neighbors)]
                votes[:, start : start + step] = np.eye(len(train.counts))[labels].sum(axis=2)
            else:
                rows = np.ascontiguousarray(rows.T)
                _vote(by_gene(train), train.y, rows, sizes, self.n_neighbors, votes, start)
        if self.class_weight:
            votes /= train.counts  # one division, so that equal votes stay exactly equal
        total = votes.sum(axis=-1, keepdims=True) if self.class_weight else self.n_neighbors
        return Prediction(votes.argmax(axis=-1), votes / total)


def _nearest_by_tiles(X: Matrix, test: Matrix, sizes: Indices, k: int) -> Indices:
    """Sizes × test rows × k. Products rule out most rows, and differences decide the rest."""
    distances = np.full((len(sizes), len(test), k), np.inf)
    nearest = np.zeros(distances.shape, np.int64)
    spans = [slice(*ends) for ends in pairwise([0, *sizes.tolist()])]
    shrink = 1 - 1e-14 * sizes[-1]  # by more than rounding can add to a distance
    own = [shrink * np.vecdot(test[:, span], test[:, span]) for span in spans]
    for first in range(0, len(X), _TILE):
        tile = X[first : first + _TILE]
        bounds = np.zeros((len(test), len(tile)))
        for s, span in enumerate(spans):
            part = tile[:, span]
            terms = own[s], shrink * np.vecdot(part, part), test[:, span] @ part.T
            _offer_tile(tile, first, test, span.stop, *terms, bounds, distances[s], nearest[s])
    return nearest


@kernel
def _offer_tile(
    tile: Matrix,
    first: int,
    test: Matrix,
    size: int,
    own: Vector,
    lengths: Vector,
    products: Matrix,
    bounds: Matrix,
    distances: Matrix,
    nearest: Indices,
) -> None:
    """Add some genes' terms to the distances' lower `bounds`, and offer the rows still near."""
    for row in range(len(test)):
        farthest, length, n_near = distances[row, -1], own[row], 0
        for other in range(len(tile)):
            bound = bounds[row, other] + length + lengths[other] - 2 * products[row, other]
            bounds[row, other] = bound
            n_near += bound < farthest
        for other in range(len(tile) if n_near else 0):
            if bounds[row, other] < distances[row, -1]:
                distance = 0.0
                for gene in range(size):
                    distance += (tile[other, gene] - test[row, gene]) ** 2
                if distance < distances[row, -1]:
                    offer(distances[row], nearest[row], distance, first + other)


@kernel
def _vote(
    train: Matrix, y: Indices, test: Matrix, sizes: Indices, k: int, votes: Matrix, first_row: int
) -> None:
    """`train` and `test` are genes × samples.

    Whole blocks of genes go through a matrix product, and the rest through exact differences,
    which keep the ties that are common in a small panel.
    """
    n_train, n_test = train.shape[1], test.shape[1]
    blocks, rest = np.zeros((n_test, n_train)), np.zeros((n_test, n_train))
    nearest, distances = np.empty(k, np.int64), np.empty(k)
    done = 0
    for s, size in enumerate(sizes):
        whole = size - size % _GENE_BLOCK
        if whole > done:
            for start in range(done - done % _GENE_BLOCK, whole, _GENE_BLOCK):
                stop = start + _GENE_BLOCK
                _add_block(train[start:stop], test[start:stop], blocks)
            rest.fill(0.0)
            done = whole
        for row in range(n_test):
            _add_differences(train[done:size], test[done:size], row, rest[row])
            distances.fill(np.inf)
            nearest.fill(0)
            farthest = np.inf
            for other in range(n_train):
                distance = blocks[row, other] + rest[row, other]
                if distance < farthest:
                    offer(distances, nearest, distance, other)
                    farthest = distances[k - 1]
            for neighbour in nearest:
                votes[s, first_row + row, y[neighbour]] += 1
        done = size


@kernel
def _add_block(train: Matrix, test: Matrix, total: Matrix) -> None:
    """Add the squared distances, less each test row's own length, which changes no order."""
    products = np.dot(test.T, train)
    lengths = np.zeros(train.shape[1])
    for gene in range(len(train)):
        for other in range(len(lengths)):
            lengths[other] += train[gene, other] ** 2
    for row in range(len(total)):
        for other in range(len(lengths)):
            total[row, other] += lengths[other] - 2 * products[row, other]


@kernel
def _add_differences(train: Matrix, test: Matrix, row: int, total: Vector) -> None:
    fours = len(train) - len(train) % 4
    for gene in range(0, fours, 4):  # fewer writes, and still summed in the order of the genes
        a, b, c, d = train[gene], train[gene + 1], train[gene + 2], train[gene + 3]
        p, q, r, s = test[gene, row], test[gene + 1, row], test[gene + 2, row], test[gene + 3, row]
        for other in range(len(total)):
            partial = total[other] + (a[other] - p) ** 2 + (b[other] - q) ** 2
            total[other] = partial + (c[other] - r) ** 2 + (d[other] - s) ** 2
    for gene in range(fours, len(train)):
        value = test[gene, row]
        for other in range(len(total)):
            total[other] += (train[gene, other] - value) ** 2
