"""The contract for a classifier. Subclass `Classifier` or `PrefixClassifier`."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.core.method import Method
from gridrun.core.training import Training, shared
from gridrun.kernels.jit import kernel
from gridrun.kernels.pairwise import Strips, in_strips


class Prediction(NamedTuple):
    """Of survival or a number, every label is 0 and the one score is the risk or the number."""

    labels: Indices  # by test row
    scores: Matrix  # test rows × classes: probabilities, or failing those decision values


@dataclass(frozen=True, kw_only=True)
class Classifier(Method):
    # Whether it gets the selected genes as they were read, gaps included, whatever the steps.
    unprocessed: ClassVar[bool] = False

    # Whether late genes weigh so little that its largest panel beats picking a size by its score.
    prefers_largest: ClassVar[bool] = False

    def classify(self, train: Training, test: Matrix) -> Prediction:
        """Fit on all the genes of `train`, and predict each row of `test` on its own."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class PrefixClassifier(Classifier):
    """Shares work between the first 20 genes of a ranking, its first 40, and so on."""

    def classify_prefixes(self, train: Training, test: Matrix, sizes: Indices) -> Prediction:
        """Predictions with a leading axis for the ascending `sizes`.

        A size's result must be the same, to the last bit, whichever others are asked for.
        """
        raise NotImplementedError

    def classify(self, train: Training, test: Matrix) -> Prediction:
        labels, scores = self.classify_prefixes(train, test, np.array([train.X.shape[1]]))
        return Prediction(labels[0], scores[0])


@shared
def strips(train: Training) -> Strips:
    """The training rows, laid out for sums over pairs of samples."""
    return in_strips(train.X)


def from_values(values: Matrix) -> Prediction:
    """For risks or numbers, on a last axis of length 1."""
    return Prediction(np.zeros(values.shape[:-1], np.int64), values)


def from_log_joint(log_joint: Matrix) -> Prediction:
    """The likeliest class and the probabilities, for log-likelihoods with the classes last."""
    labels, probabilities = _softmax(log_joint.reshape(-1, log_joint.shape[-1]))
    return Prediction(labels.reshape(log_joint.shape[:-1]), probabilities.reshape(log_joint.shape))


@kernel
def _softmax(log_joint: Matrix) -> tuple[Indices, Matrix]:
    n_rows, n_classes = log_joint.shape
    labels = np.zeros(n_rows, np.int64)
    probabilities = np.empty((n_rows, n_classes))
    for row in range(n_rows):
        for label in range(n_classes):
            if log_joint[row, label] > log_joint[row, labels[row]]:
                labels[row] = label
        total = 0.0
        for label in range(n_classes):
            probabilities[row, label] = np.exp(log_joint[row, label] - log_joint[row, labels[row]])
            total += probabilities[row, label]
        for label in range(n_classes):
            probabilities[row, label] /= total
    return labels, probabilities
