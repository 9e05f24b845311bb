"""Logistic regression with an elastic-net penalty (Zou and Hastie 2005)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Matrix
from gridrun.classifiers.base import Prediction
from gridrun.classifiers.elastic_path import SHARES, elastic_path
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.tuned import inner_splits
from gridrun.core.method import Folds, Ratio, Share
from gridrun.core.training import Training
from gridrun.kernels.elastic_path import Step

_LEAST_PROBABILITY = 1e-5  # glmnet's floor, which keeps one sample from deciding the penalty


@dataclass(frozen=True, kw_only=True)
class ElasticNet(Linear):
    """glmnet's model, with the classes weighed equally.

    `penalty` is a share of the least penalty that keeps every gene out. Left unset, it is the one
    with the least log loss in inner `folds`, or the lowest if no class can be split.
    """

    cost = 5000.0

    l1_ratio: Ratio = 0.5
    penalty: Share | None = None
    folds: Folds = 10

    def hyperplanes(self, train: Training) -> Hyperplanes:
        penalty = self.penalty or self.best_penalty(train)
        shares = np.append(SHARES[penalty < SHARES], penalty)
        *_, step = elastic_path(train, self.l1_ratio, shares)
        weights = np.zeros((len(step.intercepts), train.n_genes))
        weights[:, step.genes] = step.weights.T
        return Hyperplanes(weights, step.intercepts, "softmax")

    def best_penalty(self, train: Training) -> float:
        """The share with the least cross-validated log loss, and the lowest of any that tie."""
        losses = np.zeros(len(SHARES))
        for trained, tested in inner_splits(train, self.folds):
            X, y = train.X[tested], train.y[tested]
            for place, step in enumerate(elastic_path(train.rows(trained), self.l1_ratio)):
                own = _predict(step, X).scores[np.arange(len(y)), y]
                losses[place] -= np.log(np.maximum(own, _LEAST_PROBABILITY)) @ (1 / train.counts[y])
        return float(SHARES[losses == losses.min()][-1])


def _predict(step: Step, test: Matrix) -> Prediction:
    return Hyperplanes(step.weights.T, step.intercepts, "softmax").predict(test[:, step.genes])
