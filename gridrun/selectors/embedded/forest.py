"""A random forest's measures of importance."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.forest import GenesTried, RandomForest
from gridrun.classifiers.trees import LEAF, Trees, child, descend, draw
from gridrun.core.method import Count
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.copies import without_copies


@dataclass(frozen=True, kw_only=True)
class ForestImportance(Filter):
    cost = 200.0

    n_trees: Count = 500
    max_features: GenesTried = "sqrt"

    def importance(self, trees: Trees, train: Training) -> Vector:
        raise NotImplementedError

    def score(self, train: Training) -> Vector:
        distinct, columns = without_copies(train)
        trees = RandomForest(n_trees=self.n_trees, max_features=self.max_features).fit(distinct)
        return self.importance(trees, distinct)[columns]


@dataclass(frozen=True, kw_only=True)
class ForestGini(ForestImportance):
    """randomForest's MeanDecreaseGini: the impurity that a gene's splits remove, per tree.

    Interpreted: identical genes enter the forest as one, and each gets its score.
    """

    def importance(self, trees: Trees, train: Training) -> Vector:
        return trees.gini_decrease / self.n_trees


@dataclass(frozen=True, kw_only=True)
class ForestPermutation(ForestImportance):
    """randomForest's MeanDecreaseAccuracy: a tree's out-of-bag loss when a gene is scrambled.

    `scale` divides the mean over the trees by its standard error, as `importance()` does.
    Interpreted: each row takes the value of a random out-of-bag row, which has the expectation of
    a permutation. Identical genes enter the forest as one, and each gets its score.
    """

    scale: bool = True

    def importance(self, trees: Trees, train: Training) -> Vector:
        state = np.uint64(train.seed + 2**32)  # a stream apart from the one that grew the trees
        mean, mean_square = _losses(trees, train.X, train.y, state) / self.n_trees
        error = np.sqrt(np.maximum(mean_square - mean**2, 0) / self.n_trees)
        return mean / np.where(error > 0, error, 1) if self.scale else mean


@kernel
def _losses(trees: Trees, X: Matrix, y: Indices, state: np.uint64) -> Matrix:
    """By gene, the sum over the trees of the loss in accuracy, and of its square."""
    n, n_genes = X.shape
    sums, lost = np.zeros((2, n_genes)), np.zeros(n_genes)
    rows = np.empty(n, np.int64)
    last_visit, visit = np.zeros(n_genes, np.int64), 0
    for tree in range(len(trees.out_of_bag)):
        root, n_out = trees.roots[tree], 0
        for row in range(n):
            rows[n_out] = row
            n_out += trees.out_of_bag[tree, row]
        for row in rows[:n_out]:
            visit += 1
            values = X[row]
            was_right = descend(trees, root, values, LEAF, 0.0) == y[row]
            # Only a gene on the row's path can change its class, and only from its first node on.
            node = root
            while trees.genes[node] != LEAF:
                gene = trees.genes[node]
                if last_visit[gene] != visit:
                    last_visit[gene] = visit
                    state, donor = draw(state, n_out)
                    is_right = descend(trees, node, values, gene, X[rows[donor], gene]) == y[row]
                    lost[gene] += int(was_right) - int(is_right)
                node = child(trees, node, values[gene])
        for gene in trees.genes[root : trees.roots[tree + 1]]:
            if gene != LEAF and lost[gene] != 0:
                sums[0, gene] += lost[gene] / n_out
                sums[1, gene] += (lost[gene] / n_out) ** 2
                lost[gene] = 0
    return sums
