"""The linear support vector machine, and one-versus-one voting for any kernel."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.base import Prediction, PrefixClassifier, by_gene
from gridrun.core.method import Positive
from gridrun.core.training import Training
from gridrun.kernels.gram import MAX_SAMPLES, prefix_gram
from gridrun.kernels.interior_point import best_intercepts, fit_primal, one_versus_one
from gridrun.kernels.jit import kernel
from gridrun.kernels.smo import TOLERANCE, solve

_PATIENCE = 200_000  # steps of SMO, which can need billions on a few unscaled genes
_UNSOLVED = -1


@dataclass(frozen=True, kw_only=True)
class LinearSvm(PrefixClassifier):
    """scikit-learn's `SVC(kernel="linear")`. The scores are its decision values.

    Tall data, and fits on which SMO stalls, go to an interior-point solver.
    """

    cost = 15.0

    C: Positive = 1.0

    def classify_prefixes(self, train: Training, test: Matrix, sizes: Indices) -> Prediction:
        n_classes, C = len(train.counts), float(self.C)
        labels = np.full((len(sizes), len(test)), _UNSOLVED)
        scores = np.empty((*labels.shape, n_classes))
        if len(train.y) <= MAX_SAMPLES:
            _prefixes(
                by_gene(train), train.y, np.ascontiguousarray(test.T), sizes, C, labels, scores
            )
        for s, size in enumerate(sizes.tolist()):
            if labels[s, 0] == _UNSOLVED:
                X, signs = train.X[:, :size], one_versus_one(train.y)
                weights = fit_primal(X, signs, C)[0]
                intercepts = best_intercepts(weights @ X.T, signs)
                vote(weights @ test[:, :size].T, intercepts, labels[s], scores[s])
        return Prediction(labels, scores)


@kernel
def _prefixes(
    train: Matrix,
    y: Indices,
    test: Matrix,
    sizes: Indices,
    C: float,
    labels: Indices,
    scores: Matrix,
) -> None:
    """Fill in the sizes that SMO solves in good time. `train` and `test` are genes × samples."""
    n_train, n_classes = len(y), scores.shape[2]
    running, done = np.zeros((n_train, n_train)), 0
    for s, size in enumerate(sizes):
        gram = prefix_gram(train, running, done, size)
        done = size
        coefficients, intercepts = fit_pairs(gram, y, n_classes, C, _PATIENCE + 100 * n_train)
        if not np.isnan(intercepts.sum()):
            weights = np.dot(coefficients, train[:size].T)
            vote(np.dot(weights, test[:size]), intercepts, labels[s], scores[s])


@kernel
def fit_pairs(
    gram: Matrix, y: Indices, n_classes: int, C: float, patience: int
) -> tuple[Matrix, Matrix]:
    """Coefficients (pairs × rows) and intercepts of the machines for classes (0, 1), (0, 2), ...

    A positive decision value favours the first class of the pair. `patience` is as for `solve`.
    """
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
                        rows[n], signs[n] = row, 1.0 if label == first else -1.0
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


@kernel
def vote(margins: Matrix, intercepts: Matrix, labels: Indices, scores: Matrix) -> None:
    """Fill `labels` and `scores` from the pairs' `margins` (pairs × test rows) as `SVC` does."""
    n_test, n_classes = scores.shape
    for row in range(n_test):
        votes, confidence = np.zeros(n_classes), np.zeros(n_classes)
        pair = 0
        for first in range(n_classes):
            for second in range(first + 1, n_classes):
                decision = margins[pair, row] + intercepts[pair]
                votes[first if decision > 0 else second] += 1
                confidence[first] += decision
                confidence[second] -= decision
                pair += 1
        labels[row] = 0
        for label in range(n_classes):
            if votes[label] > votes[labels[row]]:
                labels[row] = label
            # Squeezed into ±1/3, confidence orders equal votes and never overturns one.
            squeezed = confidence[label] / (3 * (abs(confidence[label]) + 1))
            scores[row, label] = confidence[label] if n_classes == 2 else votes[label] + squeezed
