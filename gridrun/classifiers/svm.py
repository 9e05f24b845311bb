"""The linear support vector machine, and one-versus-one fitting for any kernel."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Prediction, PrefixClassifier, by_gene
from gridrun.classifiers.linear import Hyperplanes, Linear, vote
from gridrun.classifiers.weights import ClassWeight, class_weights
from gridrun.core.method import Positive
from gridrun.core.training import Training
from gridrun.kernels.gram import MAX_SAMPLES, prefix_gram
from gridrun.kernels.interior_point import best_intercepts, fit_primal, one_versus_one
from gridrun.kernels.jit import kernel
from gridrun.kernels.smo import TOLERANCE, solve

_PATIENCE = 200_000  # steps of SMO, which can need billions on a few unscaled genes
_UNSOLVED = -1


@dataclass(frozen=True, kw_only=True)
class LinearSvm(PrefixClassifier, Linear):
    """scikit-learn's `SVC(kernel="linear")`. The scores are its decision values.

    Tall data, and fits on which SMO stalls, go to an interior-point solver.
    """

    cost = 15.0

    C: Positive = 1.0
    class_weight: ClassWeight = None

    def classify_prefixes(self, train: Training, test: Matrix, sizes: Indices) -> Prediction:
        by_class, C = class_weights(train.counts, self.class_weight), float(self.C)
        labels = np.full((len(sizes), len(test)), _UNSOLVED)
        scores = np.empty((*labels.shape, len(by_class)))
        if len(train.y) <= MAX_SAMPLES:
            queries = np.ascontiguousarray(test.T)
            _prefixes(by_gene(train), train.y, by_class, queries, sizes, C, labels, scores)
        for s, size in enumerate(sizes.tolist()):
            if labels[s, 0] == _UNSOLVED:
                hyperplanes = _by_interior_point(train.X[:, :size], train.y, by_class, C)
                labels[s], scores[s] = hyperplanes.predict(test[:, :size])
        return Prediction(labels, scores)

    def hyperplanes(self, train: Training) -> Hyperplanes:
        n_train, C = len(train.y), float(self.C)
        by_class = class_weights(train.counts, self.class_weight)
        if n_train <= MAX_SAMPLES:
            genes = by_gene(train)
            gram = prefix_gram(genes, np.zeros((n_train, n_train)), 0, len(genes))
            weights, intercepts = _by_smo(genes, gram, train.y, by_class, C)
            if not np.isnan(intercepts.sum()):
                return Hyperplanes(weights, intercepts, "votes")
        return _by_interior_point(train.X, train.y, by_class, C)


def _by_interior_point(X: Matrix, y: Indices, by_class: Vector, C: float) -> Hyperplanes:
    signs = one_versus_one(y) * by_class[y]
    weights = fit_primal(X, signs, C)[0]
    return Hyperplanes(weights, best_intercepts(weights @ X.T, signs), "votes")


@kernel
def _by_smo(
    train: Matrix, gram: Matrix, y: Indices, by_class: Vector, C: float
) -> tuple[Matrix, Vector]:
    """Weights and intercepts, from genes × samples. An intercept is NaN where SMO stalls."""
    coefficients, intercepts = fit_pairs(gram, y, by_class, C, _PATIENCE + 100 * len(y))
    return np.dot(coefficients, train.T), intercepts


@kernel
def _prefixes(
    train: Matrix,
    y: Indices,
    by_class: Vector,
    test: Matrix,
    sizes: Indices,
    C: float,
    labels: Indices,
    scores: Matrix,
) -> None:
    """Fill in the sizes that SMO solves in good time. `train` and `test` are genes × samples."""
    running, done = np.zeros((len(y), len(y))), 0
    for s, size in enumerate(sizes):
        gram = prefix_gram(train, running, done, size)
        done = size
        weights, intercepts = _by_smo(train[:size], gram, y, by_class, C)
        if not np.isnan(intercepts.sum()):
            vote(np.dot(weights, test[:size]), intercepts, labels[s], scores[s])


@kernel
def fit_pairs(
    gram: Matrix, y: Indices, by_class: Vector, C: float, patience: int
) -> tuple[Matrix, Matrix]:
    """Coefficients (pairs × rows) and intercepts of the machines for classes (0, 1), (0, 2), ...

    A positive decision value favours the first class of the pair. `patience` is as for `solve`,
    and `by_class` as `class_weights` gives it.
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
                for j in range(n):
                    block[i, j] = gram[rows[i], rows[j]]
            intercepts[pair] = solve(block, signs[:n], C, TOLERANCE, solution, patience)
            for i in range(n):
                coefficients[pair, rows[i]] = solution[i]
            pair += 1
    return coefficients, intercepts
