"""Breiman's random forest, and bagging."""

from dataclasses import dataclass
from math import isqrt
from typing import Literal

import numpy as np

from gridrun.arrays import Matrix
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.classifiers.trees import LEAF, Trees, descend, grow
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.method import Count
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel

GenesTried = Count | Literal["sqrt", "all"]


@dataclass(frozen=True, kw_only=True)
class RandomForest(Classifier):
    """Unpruned Gini trees on bootstrap samples, with the defaults of R's randomForest.

    `max_features` genes are tried at each split. Where none of them varies in the node, more are
    drawn, as in scikit-learn. The scores are shares of the votes; a tie goes to the first class.
    """

    cost = 2000.0

    n_trees: Count = 500
    max_features: GenesTried = "sqrt"
    class_weight: ClassWeight = None

    def fit(self, train: Training) -> Trees:
        n_genes = train.X.shape[1]
        named = {"sqrt": isqrt(n_genes), "all": n_genes}
        tried = self.max_features
        n_tried = named[tried] if isinstance(tried, str) else tried
        return grow(train, self.n_trees, n_tried, balanced=bool(self.class_weight))

    def classify(self, train: Training, test: Matrix) -> Prediction:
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
