"""The k nearest neighbours."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Prediction, PrefixClassifier, strips
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.method import Count
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.kernels.nearest import offer
from gridrun.kernels.pairwise import WIDTH, Strips, add_pairs, in_strips

_TALL = 1000  # training rows, above which a matrix product is the faster way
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
        for start in range(0, len(test), _TILE):
            rows, k = test[start : start + _TILE], self.n_neighbors
            if n_train > _TALL:
                labels = train.y[_nearest_by_tiles(train.X, rows, sizes, k)]
                votes[:, start : start + _TILE] = np.eye(len(train.counts))[labels].sum(axis=2)
            else:
                _vote(strips(train), train.y, in_strips(rows), sizes, k, votes, start)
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
    train: Strips, y: Indices, test: Strips, sizes: Indices, k: int, votes: Matrix, first_row: int
) -> None:
    squares = np.zeros((len(test) * WIDTH, len(train) * WIDTH))
    nearest, distances = np.empty(k, np.int64), np.empty(k)
    for s in range(len(sizes)):
        add_pairs(test, train, sizes[s - 1] if s else 0, sizes[s], squares)
        for row in range(min(len(squares), votes.shape[1] - first_row)):
            for place in range(k):
                nearest[place], distances[place] = 0, np.inf
            farthest = np.inf
            for other in range(len(y)):
                if squares[row, other] < farthest:
                    offer(distances, nearest, squares[row, other], other)
                    farthest = distances[k - 1]
            for neighbour in nearest:
                votes[s, first_row + row, y[neighbour]] += 1
