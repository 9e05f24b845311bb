"""The metrics of predicted classes, as scikit-learn defines them."""

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.outcome import Outcome
from gridrun.metrics.base import LabelMetric, Tests


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """0 where the whole is 0."""
    return part / np.where(whole > 0, whole, np.inf)


def macro(by_class: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The mean over the classes for which `present` is not 0. The others' values must be 0."""
    return by_class.sum(axis=0) / np.count_nonzero(present, axis=0)


class BalancedAccuracy(LabelMetric):
    """This is a weighted mean of hits, so it has faster forms of the general methods."""

    title = "balanced accuracy"
    meaning = "the share of samples classified correctly, with every class counting equally"

    def of_counts(self, actual: np.ndarray, claimed: np.ndarray, hits: np.ndarray) -> np.ndarray:
        return macro(ratio(hits, actual), actual)

    def chance(self, outcome: Outcome) -> float:
        return 1 / len(np.unique(outcome.values))

    def summarise(self, tests: Tests, predictions: np.ndarray) -> np.ndarray:
        return tests.by_trial(predictions == tests.outcome.values)

    def score(self, tests: Tests, summary: np.ndarray, weights: Matrix) -> Matrix:
        y = tests.outcome.values[tests.starts]
        actual = weights @ np.eye(y.max() + 1)[y]
        shares = ratio(1 / np.count_nonzero(actual, axis=1, keepdims=True), actual)
        return weights * shares.take(y, axis=1) @ summary.T

    def influence(self, tests: Tests, summary: np.ndarray, units: Indices, by: Vector) -> Matrix:
        y = tests.outcome.values[tests.starts]
        _, y, sizes = np.unique(y, return_inverse=True, return_counts=True)
        recall = summary @ (np.eye(len(sizes))[y] / sizes)
        by_trial = (summary - recall[:, y]) / (len(sizes) * sizes[y]) * by
        order = np.argsort(units, kind="stable")
        return np.add.reduceat(by_trial[:, order], np.unique(units[order], return_index=True)[1], 1)


class Accuracy(LabelMetric):
    title = "accuracy"
    meaning = "the share of samples classified correctly"

    def of_counts(self, actual: np.ndarray, claimed: np.ndarray, hits: np.ndarray) -> np.ndarray:
        return hits.sum(axis=0) / actual.sum(axis=0)

    def chance(self, outcome: Outcome) -> float:
        return float(np.bincount(outcome.values).max() / len(outcome.values))

    def n_effective(self, sizes: Indices) -> float:
        return float(sizes.sum())


class F1(LabelMetric):
    title = "F1 score"
    meaning = "the harmonic mean of a class’s precision and sensitivity, averaged over the classes"

    def of_counts(self, actual: np.ndarray, claimed: np.ndarray, hits: np.ndarray) -> np.ndarray:
        return macro(ratio(2 * hits, actual + claimed), actual + claimed)

    def chance(self, outcome: Outcome) -> float:
        """The best guess names each class as often as it occurs, and its F1 is then its share."""
        return 1 / len(np.unique(outcome.values))


class Mcc(LabelMetric):
    title = "Matthews correlation"
    meaning = "the correlation between the true and the predicted classes"
    form, limits = ".3f", (-1, 1)

    def of_counts(self, actual: np.ndarray, claimed: np.ndarray, hits: np.ndarray) -> np.ndarray:
        n = actual.sum(axis=0)
        # Each side has its own total, so that its spread is exactly 0 if it has one class.
        true, called = (side.sum(axis=0) ** 2 - (side**2).sum(axis=0) for side in (actual, claimed))
        return ratio(hits.sum(axis=0) * n - (actual * claimed).sum(axis=0), np.sqrt(true * called))

    def chance(self, outcome: Outcome) -> float:
        return 0.0


DEFAULT = BalancedAccuracy(name="balanced_accuracy")
