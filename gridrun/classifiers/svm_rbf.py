"""The support vector machine with a Gaussian kernel."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.classifiers.linear import vote
from gridrun.classifiers.svm import fit_pairs, pairs_of_classes, vote_in_blocks
from gridrun.classifiers.weights import ClassWeight, class_weights
from gridrun.core.method import Positive
from gridrun.core.training import Training
from gridrun.kernels.decomposition import Kernel, expand, solve_in_blocks
from gridrun.kernels.gram import MAX_SAMPLES
from gridrun.kernels.scaled import NEGLIGIBLE


@dataclass(frozen=True, kw_only=True)
class RbfSvm(Classifier):
    """scikit-learn's `SVC()`. The scores are its decision values.

    `gamma="scale"` is 1 / (genes × the variance of all the training values).
    """

    cost = 30.0

    C: Positive = 1.0
    gamma: Positive | Literal["scale"] = "scale"
    class_weight: ClassWeight = None

    def classify(self, train: Training, test: Matrix) -> Prediction:
        # Distances from inner products lose less to rounding about the mean.
        centre = train.X.mean(axis=0)
        X, n_classes = train.X - centre, len(train.counts)
        gamma = self.gamma
        if isinstance(gamma, str):
            spread = np.vdot(X, X) / len(X) + centre.var() * len(centre)
            gamma = 1 / spread if spread > NEGLIGIBLE**2 else 1.0
        kernel = partial(_gaussian, gamma)

        by_class, C = class_weights(train.counts, self.class_weight), float(self.C)
        if len(X) > MAX_SAMPLES:
            return _by_pairs(kernel, X, train.y, by_class, C, test - centre)
        coefficients, intercepts = fit_pairs(kernel(X, X), train.y, by_class, C, 0)
        labels, scores = np.empty(len(test), np.int64), np.empty((len(test), n_classes))
        vote(expand(kernel, coefficients, X, test - centre), intercepts, labels, scores)
        return Prediction(labels, scores)


def _by_pairs(
    kernel: Kernel, X: Matrix, y: Indices, by_class: Vector, C: float, test: Matrix
) -> Prediction:
    """With each pair of classes as a problem of its own, solved in blocks if it is tall."""
    n_classes = len(by_class)
    against, intercepts = np.zeros((n_classes, len(y))), []  # a row's coefficient against a class
    for classes, rows, sides in pairs_of_classes(y):
        part, weights = X[rows], by_class[classes]
        if len(rows) > MAX_SAMPLES:
            solution, intercept = solve_in_blocks(kernel, part, (weights * [1, -1])[sides], C)
        else:
            (solution,), (intercept,) = fit_pairs(kernel(part, part), sides, weights, C, 0)
        against[np.take(classes, 1 - sides), rows] = solution
        intercepts.append(intercept)

    def margins(points: Matrix) -> Matrix:
        members = (y == label for label in range(n_classes))
        halves = np.array([expand(kernel, against[:, own], X[own], points) for own in members])
        first, second = np.triu_indices(n_classes, 1)
        return halves[first, second] + halves[second, first]

    return vote_in_blocks(margins, np.array(intercepts), test, n_classes)


def _gaussian(gamma: float, first: Matrix, second: Matrix) -> Matrix:
    exponents = first @ second.T
    exponents -= np.vecdot(first, first)[:, None] / 2
    exponents -= np.vecdot(second, second) / 2
    exponents *= 2 * gamma
    return np.exp(exponents, out=exponents)
