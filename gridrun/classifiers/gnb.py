"""Gaussian naive Bayes."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Prediction, PrefixClassifier, from_log_joint
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.method import Positive
from gridrun.core.training import Training, between_classes, moments
from gridrun.kernels.jit import kernel, summing_kernel
from gridrun.kernels.scaled import NEGLIGIBLE


@dataclass(frozen=True, kw_only=True)
class GaussianNaiveBayes(PrefixClassifier):
    """scikit-learn's `GaussianNB`. The scores are class probabilities."""

    cost = 3.0

    var_smoothing: Positive = 1e-9  # the share of the widest gene's variance added to all
    class_weight: ClassWeight = None

    def classify_prefixes(self, train: Training, test: Matrix, sizes: Indices) -> Prediction:
        means, squares, _ = moments(train)
        between = between_classes(train).squares
        smoothing, balanced = float(self.var_smoothing), bool(self.class_weight)
        return from_log_joint(
            _log_joint(means, squares, between, train.counts, test, sizes, smoothing, balanced)
        )


@kernel
def _log_joint(
    means: Matrix,
    squares: Matrix,
    between: Vector,
    counts: Indices,
    test: Matrix,
    sizes: Indices,
    smoothing: float,
    balanced: bool,
) -> Matrix:
    n_train, n_classes = counts.sum(), len(counts)
    log_joint = np.empty((len(sizes), len(test), n_classes))
    precisions = np.empty(means.shape[1])
    widest, done = 0.0, 0
    for s, size in enumerate(sizes):
        for gene in range(done, size):
            total = between[gene]
            for label in range(n_classes):
                total += squares[label, gene]
            widest = max(widest, total / n_train)
        done = size
        # The smoothing grows with the panel, so one size's sums cannot be carried to the next.
        added = smoothing * widest if widest > NEGLIGIBLE**2 else 1.0
        for label in range(n_classes):
            for gene in range(size):
                precisions[gene] = 1 / (squares[label, gene] / counts[label] + added)
            prior = 1 / n_classes if balanced else counts[label] / n_train
            constant = np.log(prior) + _sum_of_logs(precisions[:size]) / 2
            for row in range(len(test)):
                distance = _distance(test[row], means[label], precisions[:size])
                log_joint[s, row, label] = constant - distance / 2
    return log_joint


@kernel
def _sum_of_logs(values: Vector) -> float:
    """Multiplies for as long as that is safe, since a logarithm costs many products."""
    total, product = 0.0, 1.0
    for value in values:
        product *= value
        if not 1e-100 < product < 1e100:
            total += np.log(product)
            product = 1.0
    return total + np.log(product)


@summing_kernel
def _distance(values: Vector, means: Vector, precisions: Vector) -> float:
    total = 0.0
    for gene in range(len(precisions)):
        total += (values[gene] - means[gene]) ** 2 * precisions[gene]
    return total
