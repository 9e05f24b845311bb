"""A random forest's measures of importance."""

from dataclasses import dataclass

from gridrun.arrays import Vector
from gridrun.classifiers.forest import GenesTried, RandomForest
from gridrun.method import Count
from gridrun.selectors.base import Filter
from gridrun.selectors.copies import without_copies
from gridrun.training import Training


@dataclass(frozen=True, kw_only=True)
class ForestGini(Filter):
    """randomForest's MeanDecreaseGini: the impurity that a gene's splits remove, per tree."""

    cost = 200.0

    n_trees: Count = 500
    max_features: GenesTried = "sqrt"

    def score(self, train: Training) -> Vector:
        distinct, columns = without_copies(train)
        trees = RandomForest(n_trees=self.n_trees, max_features=self.max_features).fit(distinct)
        return trees.gini_decrease[columns] / self.n_trees
