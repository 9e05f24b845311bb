"""The contract for a linear classifier, whose model file holds weights and no training rows."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Classifier, Prediction, from_log_joint
from gridrun.core.training import Training
from gridrun.kernels.gram import in_span_of_rows, weights_of_genes
from gridrun.kernels.jit import kernel


class Hyperplanes(NamedTuple):
    """Each gives a sample the decision value `weights · x + intercept`.

    With "softmax" these are log-probabilities up to a constant, and with "largest" they are the
    scores. Both take a hyperplane for each class or, of two classes, for the second alone.
    "votes" takes one for each pair (0, 1), (0, 2), ..., which is positive for the pair's first.
    "value" takes one, and its decision value is the risk or the predicted number.
    """

    weights: Matrix  # hyperplanes × genes
    intercepts: Vector
    rule: Literal["softmax", "largest", "votes", "value"]

    @property
    def n_classes(self) -> int:
        n = len(self.weights)
        return int((2 * n) ** 0.5) + 1 if self.rule == "votes" else max(n, 2)

    def is_sound(self, n_classes: int) -> bool:
        n_pairs = n_classes * (n_classes - 1) // 2
        by_class = (1, 2) if n_classes == 2 else (n_classes,)
        by_rule = {"softmax": by_class, "largest": by_class, "votes": (n_pairs,)}
        allowed = (by_rule if n_classes > 1 else {"value": (1,)}).get(self.rule, ())
        return len(self.weights) in allowed and bool(
            np.isfinite(self.weights.T + self.intercepts).all()
        )

    def predict(self, X: Matrix) -> Prediction:
        if self.rule == "votes":
            labels, scores = np.empty(len(X), np.int64), np.empty((len(X), self.n_classes))
            vote(self.weights @ X.T, self.intercepts, labels, scores)
            return Prediction(labels, scores)
        values, softmax = X @ self.weights.T + self.intercepts, self.rule == "softmax"
        if len(self.weights) == 1 and self.rule != "value":
            values = np.hstack([np.zeros(values.shape) if softmax else -values, values])
        return from_log_joint(values) if softmax else Prediction(values.argmax(axis=1), values)


@dataclass(frozen=True, kw_only=True)
class Linear(Classifier):
    """A subclass with a quicker `classify` of its own must keep it equal to this one."""

    def hyperplanes(self, train: Training) -> Hyperplanes:
        """Fit on all the genes of `train`."""
        raise NotImplementedError

    def classify(self, train: Training, test: Matrix) -> Prediction:
        return self.hyperplanes(train).predict(test)


@dataclass(frozen=True, kw_only=True)
class RidgePenalised(Linear):
    """Its weights lie in the span of the rows, so wide data is solved in a column for each row."""

    centres: ClassVar[bool] = False  # whether wide data is centred first

    def solve(self, X: Matrix, train: Training) -> Hyperplanes:
        """Fit on `X`: the rows of `train`, in their span if they are wide."""
        raise NotImplementedError

    def hyperplanes(self, train: Training) -> Hyperplanes:
        if not is_wide(train):
            return self.solve(train.X, train)
        X, origin = self._centred(train.X, np.zeros((1, train.n_genes)))
        root, origin = in_span_of_rows(X, origin)
        weights, intercepts, rule = self.solve(root, train)
        intercepts = intercepts + weights @ origin[0]
        return Hyperplanes(weights_of_genes(X, root, weights), intercepts, rule)

    def classify(self, train: Training, test: Matrix) -> Prediction:
        X = train.X
        if is_wide(train):
            X, test = in_span_of_rows(*self._centred(X, test))
        return self.solve(X, train).predict(test)

    def _centred(self, X: Matrix, test: Matrix) -> tuple[Matrix, Matrix]:
        return (X - (centre := X.mean(axis=0)), test - centre) if self.centres else (X, test)


def is_wide(train: Training) -> bool:
    return train.n_genes > 2 * len(train.y)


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
