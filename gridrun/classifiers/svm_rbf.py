"""The support vector machine with a Gaussian kernel."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from gridrun.arrays import Matrix
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.classifiers.linear import vote
from gridrun.classifiers.svm import fit_pairs
from gridrun.classifiers.weights import ClassWeight, class_weights
from gridrun.core.method import Positive
from gridrun.core.training import Training
from gridrun.kernels.decomposition import expand, fit_pairs_in_blocks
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
        if len(X) <= MAX_SAMPLES:
            coefficients, intercepts = fit_pairs(kernel(X, X), train.y, by_class, C, 0)
        else:
            coefficients, intercepts = fit_pairs_in_blocks(kernel, X, train.y, by_class, C)
        labels, scores = np.empty(len(test), np.int64), np.empty((len(test), n_classes))
        vote(expand(kernel, coefficients, X, test - centre), intercepts, labels, scores)
        return Prediction(labels, scores)


def _gaussian(gamma: float, first: Matrix, second: Matrix) -> Matrix:
    exponents = first @ second.T
    exponents -= np.vecdot(first, first)[:, None] / 2
    exponents -= np.vecdot(second, second) / 2
    exponents *= 2 * gamma
    return np.exp(exponents, out=exponents)
