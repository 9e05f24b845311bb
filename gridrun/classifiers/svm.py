"""The linear support vector machine, and one-versus-one fitting for any kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import comb

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Prediction, PrefixClassifier, strips
from gridrun.classifiers.linear import Hyperplanes, Linear, vote
from gridrun.classifiers.weights import ClassWeight, class_weights
from gridrun.core.method import Positive
from gridrun.core.training import Training
from gridrun.kernels.gram import MAX_SAMPLES
from gridrun.kernels.interior_point import best_intercepts, fit_primal, one_versus_one
from gridrun.kernels.jit import kernel
from gridrun.kernels.pairwise import WIDTH, Strips, add_pairs, in_strips
from gridrun.kernels.pseudo_inverse import dot
from gridrun.kernels.smo import TOLERANCE, most_rows, solve

_PATIENCE = 200_000  # steps of SMO, which can need billions on a few unscaled genes
_UNSOLVED = -1
_MARGINS_AT_ONCE = 2**22


@dataclass(frozen=True, kw_only=True)
class LinearSvm(PrefixClassifier, Linear):
    """scikit-learn's `SVC(kernel="linear")`. The scores are its decision values.

    Tall data is fitted one pair of classes at a time. A tall pair, and fits on which SMO stalls,
    go to an interior-point solver.
    """

    cost = 15.0

    C: Positive = 1.0
    class_weight: ClassWeight = None

    def classify_prefixes(self, train: Training, test: Matrix, sizes: Indices) -> Prediction:
        by_class, C = class_weights(train.counts, self.class_weight), float(self.C)
        if len(train.y) > MAX_SAMPLES:
            answers = [_predict(fit, test) for fit in _by_pairs(train, by_class, C, sizes)]
            return Prediction(*map(np.array, zip(*answers, strict=True)))
        labels = np.full((len(sizes), len(test)), _UNSOLVED)
        scores = np.empty((*labels.shape, len(by_class)))
        X, test = np.ascontiguousarray(train.X), np.ascontiguousarray(test)
        _prefixes(X, strips(train), train.y, by_class, test, sizes, C, labels, scores)
        for s, size in enumerate(sizes.tolist()):
            if labels[s, 0] == _UNSOLVED:
                hyperplanes = _by_interior_point(train.X[:, :size], train.y, by_class, C)
                labels[s], scores[s] = hyperplanes.predict(test[:, :size])
        return Prediction(labels, scores)

    def hyperplanes(self, train: Training) -> Hyperplanes:
        by_class, C = class_weights(train.counts, self.class_weight), float(self.C)
        sizes = np.array([train.n_genes])
        if len(train.y) > MAX_SAMPLES:
            return _by_pairs(train, by_class, C, sizes)[0]
        return next(_at_sizes(train.X, train.y, by_class, C, sizes))


def pairs_of_classes(y: Indices) -> Iterator[tuple[list[int], Indices, Indices]]:
    """For (0, 1), (0, 2), ...: the two classes, their rows, and those rows' labels as 0 and 1."""
    members = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
    for first, second in combinations(range(len(members)), 2):
        rows = np.concatenate([members[first], members[second]])
        yield [first, second], rows, (y[rows] == second).astype(np.int64)


def vote_in_blocks(
    margins: Callable[[Matrix], Matrix], intercepts: Vector, test: Matrix, n_classes: int
) -> Prediction:
    """`vote` with `margins`, which gives pairs × rows, called on a bounded number of rows."""
    labels, scores = np.empty(len(test), np.int64), np.empty((len(test), n_classes))
    step = max(_MARGINS_AT_ONCE // len(intercepts), 1)
    for start in range(0, len(test), step):
        rows = slice(start, start + step)
        vote(margins(test[rows]), intercepts, labels[rows], scores[rows])
    return Prediction(labels, scores)


def _predict(fit: Hyperplanes, test: Matrix) -> Prediction:
    panel = test[:, : fit.weights.shape[1]]
    return vote_in_blocks(lambda rows: fit.weights @ rows.T, fit.intercepts, panel, fit.n_classes)


def _by_pairs(train: Training, by_class: Vector, C: float, sizes: Indices) -> list[Hyperplanes]:
    """The fit at each size, with each pair of classes as a problem of its own."""
    n_pairs = comb(len(by_class), 2)
    fits = [Hyperplanes(np.empty((n_pairs, size)), np.empty(n_pairs), "votes") for size in sizes]
    for pair, (classes, rows, y) in enumerate(pairs_of_classes(train.y)):
        X, weights = train.X[rows], by_class[classes]
        # SMO's time grows with the square of the rows, and the other solver's with the genes'.
        tall = len(rows) > np.maximum(np.minimum(500 + 10 * sizes, MAX_SAMPLES), most_rows(sizes))
        machines = [_by_interior_point(X[:, :size], y, weights, C) for size in sizes[tall]]
        if not tall.all():
            machines += _at_sizes(X, y, weights, C, sizes[~tall])
        for fit, machine in zip(fits, machines, strict=True):
            fit.weights[pair], fit.intercepts[pair] = machine.weights[0], machine.intercepts[0]
    return fits


def _at_sizes(
    X: Matrix, y: Indices, by_class: Vector, C: float, sizes: Indices
) -> Iterator[Hyperplanes]:
    """The fit at each size, by SMO unless it stalls."""
    rows = in_strips(X)
    gram = np.zeros((len(rows) * WIDTH,) * 2)
    for done, size in pairwise([0, *sizes.tolist()]):
        add_pairs(rows, None, done, size, gram)
        coefficients, intercepts = fit_pairs(gram, y, by_class, C, _PATIENCE + 100 * len(y))
        if np.isnan(intercepts.sum()):
            yield _by_interior_point(X[:, :size], y, by_class, C)
        else:
            yield Hyperplanes(coefficients @ X[:, :size], intercepts, "votes")


def _by_interior_point(X: Matrix, y: Indices, by_class: Vector, C: float) -> Hyperplanes:
    signs = one_versus_one(y) * by_class[y]
    weights = fit_primal(X, signs, C)[0]
    return Hyperplanes(weights, best_intercepts(weights @ X.T, signs), "votes")


@kernel
def _prefixes(
    X: Matrix,
    rows: Strips,
    y: Indices,
    by_class: Vector,
    test: Matrix,
    sizes: Indices,
    C: float,
    labels: Indices,
    scores: Matrix,
) -> None:
    """Fill in the sizes that SMO solves in good time. `rows` are those of `X`."""
    gram = np.zeros((len(rows) * WIDTH, len(rows) * WIDTH))
    for s in range(len(sizes)):
        add_pairs(rows, None, sizes[s - 1] if s else 0, sizes[s], gram)
        coefficients, intercepts = fit_pairs(gram, y, by_class, C, _PATIENCE + 100 * len(y))
        margins, stalled = np.empty((len(intercepts), len(test))), False
        for pair in range(len(intercepts)):
            stalled |= np.isnan(intercepts[pair])
            weights = np.zeros(sizes[s])
            for row in range(len(y)):
                coefficient = coefficients[pair, row]
                for gene in range(len(weights) if coefficient else 0):
                    weights[gene] += coefficient * X[row, gene]
            for row in range(len(test)):
                margins[pair, row] = dot(weights, test[row])
        if not stalled:
            vote(margins, intercepts, labels[s], scores[s])


@kernel
def fit_pairs(
    gram: Matrix, y: Indices, by_class: Vector, C: float, patience: int
) -> tuple[Matrix, Matrix]:
    """Coefficients (pairs × rows) and intercepts of the machines for classes (0, 1), (0, 2), ...

    A positive decision value favours the first class of the pair. Only the lower triangle of `gram`
    is read. `patience` is as for `solve`, and `by_class` as `class_weights` gives it.
    """
    n_classes = len(by_class)
    n_pairs = n_classes * (n_classes - 1) // 2
    coefficients, intercepts = np.zeros((n_pairs, len(y))), np.empty(n_pairs)
    rows, signs = np.empty(len(y), np.int64), np.empty(len(y))
    pair = 0
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            n = 0
            for label in (first, second):
                for row in range(len(y)):
                    if y[row] == label:
                        rows[n], signs[n] = row, by_class[label] * (1 if label == first else -1)
                        n += 1
            block, solution = np.empty((n, n)), np.zeros(n)
            for i in range(n):
                for j in range(i + 1):
                    later, earlier = max(rows[i], rows[j]), min(rows[i], rows[j])
                    block[i, j] = block[j, i] = gram[np.uint64(later), np.uint64(earlier)]
            intercepts[pair] = solve(block, signs[:n], C, TOLERANCE, solution, patience)
            for i in range(n):
                coefficients[pair, rows[i]] = solution[i]
            pair += 1
    return coefficients, intercepts
