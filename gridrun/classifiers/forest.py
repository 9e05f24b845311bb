"""Breiman's random forest, and bagging."""

from dataclasses import dataclass
from math import isqrt
from typing import Literal

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.classifiers.base import Classifier, Prediction, from_values
from gridrun.classifiers.trees import LEAF, Trees, descend, grow
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.method import Count
from gridrun.core.outcome import Classes, Number
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel

GenesTried = Count | Literal["sqrt", "all"]


@dataclass(frozen=True, kw_only=True)
class RandomForest(Classifier):
    """Unpruned Gini trees on bootstrap samples, with the defaults of R's randomForest.

    `max_features` genes are tried at each split. Where none of them varies in the node, more are
    drawn, as in scikit-learn. The scores are shares of the votes; a tie goes to the first class.
    For a number, the trees split by squared error and their predictions are averaged.
    """

    cost = 2000.0
    outcomes = (Classes, Number)

    n_trees: Count = 500
    max_features: GenesTried = "sqrt"
    class_weight: ClassWeight = None

    def fit(self, train: Training, target: Vector | None = None) -> Trees:
        n_genes = train.X.shape[1]
        named = {"sqrt": isqrt(n_genes), "all": n_genes}
        tried = self.max_features
        n_tried = named[tried] if isinstance(tried, str) else tried
        return grow(train, self.n_trees, n_tried, bool(self.class_weight), target)

    def classify(self, train: Training, test: Matrix) -> Prediction:
        if isinstance(train.samples.outcome, Number):
            lowest, span = train.y.min(), np.ptp(train.y) or 1
            trees = self.fit(train, (train.y - lowest) / span)
            return from_values(lowest + span * _sums(trees, test) / self.n_trees)
        votes = _votes(self.fit(train), test, len(train.counts))
        return Prediction(votes.argmax(axis=1), votes / self.n_trees)


@dataclass(frozen=True, kw_only=True)
class Bagging(RandomForest):
    """The trees of the random forest, with every gene tried at each split (Breiman 1996)."""

    n_trees: Count = 100
    max_features: GenesTried = "all"


@kernel
def _votes(trees: Trees, test: Matrix, n_classes: int) -> Matrix:
    votes = np.zeros((len(test), n_classes))
    for root in trees.roots[:-1]:
        for row in range(len(test)):
            votes[row, descend(trees, root, test[row], LEAF, 0.0)] += 1
    return votes


@kernel
def _sums(trees: Trees, test: Matrix) -> Matrix:
    sums = np.zeros((len(test), 1))
    for root in trees.roots[:-1]:
        for row in range(len(test)):
            sums[row, 0] += trees.thresholds[descend(trees, root, test[row], LEAF, 0.0)]
    return sums
