"""The linear support vector machine, and one-versus-one voting for any kernel."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.base import NestedClassifier, Prediction, by_gene
from gridrun.classifiers.decomposition import fit_pairs_in_blocks
from gridrun.classifiers.gram import MAX_SAMPLES, prefix_gram
from gridrun.classifiers.smo import TOLERANCE, solve
from gridrun.jit import kernel
from gridrun.method import Positive
from gridrun.training import Training


@dataclass(frozen=True, kw_only=True)
class LinearSvm(NestedClassifier):
    """scikit-learn's `SVC(kernel="linear")`. The scores are its decision values."""

    cost = 15.0

    C: Positive = 1.0

    def classify_prefixes(self, train: Training, test: Matrix, sizes: Indices) -> Prediction:
        if len(train.y) > MAX_SAMPLES:
            return self._without_gram(train, test, sizes)
        test_by_gene = np.ascontiguousarray(test.T)
        n_classes = len(train.counts)
        return Prediction(
            *_prefixes(by_gene(train), train.y, n_classes, test_by_gene, sizes, float(self.C))
        )

    def _without_gram(self, train: Training, test: Matrix, sizes: Indices) -> Prediction:
        labels = np.empty((len(sizes), len(test)), np.int64)
        scores = np.empty((*labels.shape, len(train.counts)))
        for s, size in enumerate(sizes):
            X = train.X[:, :size]
            coefficients, intercepts = fit_pairs_in_blocks(_linear, X, train.y, float(self.C))
            vote(_linear(coefficients @ X, test[:, :size]), intercepts, labels[s], scores[s])
        return Prediction(labels, scores)


def _linear(first: Matrix, second: Matrix) -> Matrix:
    return first @ second.T


@kernel
def _prefixes(
    train: Matrix, y: Indices, n_classes: int, test: Matrix, sizes: Indices, C: float
) -> tuple[Indices, Matrix]:
    """`train` and `test` are genes × samples."""
    n_train, n_test = train.shape[1], test.shape[1]
    labels = np.empty((len(sizes), n_test), np.int64)
    scores = np.empty((len(sizes), n_test, n_classes))
    running, done = np.zeros((n_train, n_train)), 0
    for s, size in enumerate(sizes):
        gram = prefix_gram(train, running, done, size)
        done = size
        coefficients, intercepts = fit_pairs(gram, y, n_classes, C)
        weights = np.dot(coefficients, train[:size].T)
        vote(np.dot(weights, test[:size]), intercepts, labels[s], scores[s])
    return labels, scores


@kernel
def fit_pairs(gram: Matrix, y: Indices, n_classes: int, C: float) -> tuple[Matrix, Matrix]:
    """Coefficients (pairs × rows) and intercepts of the machines for classes (0, 1), (0, 2), ...

    A positive decision value favours the first class of the pair.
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
            intercepts[pair] = solve(block, signs[:n], C, TOLERANCE, solution)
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
