"""Linear discriminant analysis.

scikit-learn takes an SVD of the within-class deviations Z, with each gene scaled to unit length.
That amounts to the pseudo-inverse of ZᵀZ, which is found here from the smaller of ZᵀZ and ZZᵀ.
"""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Prediction, PrefixClassifier, by_gene, from_log_joint
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.training import Training, moments
from gridrun.kernels.gram import prefix_gram
from gridrun.kernels.jit import kernel
from gridrun.kernels.pseudo_inverse import solve_symmetric
from gridrun.kernels.scaled import NEGLIGIBLE

_LEAST_EIGENVALUE = 1e-8  # scikit-learn drops singular values below 1e-4


@dataclass(frozen=True, kw_only=True)
class LinearDiscriminant(PrefixClassifier, Linear):
    """scikit-learn's `LinearDiscriminantAnalysis()`. The scores are class probabilities."""

    cost = 15.0

    class_weight: ClassWeight = None

    def classify_prefixes(self, train: Training, test: Matrix, sizes: Indices) -> Prediction:
        return from_log_joint(self._solve(train, test, sizes)[0])

    def hyperplanes(self, train: Training) -> Hyperplanes:
        origin = np.zeros((1, train.n_genes))
        at_origin, weights, scales = self._solve(train, origin, np.array([train.n_genes]))
        return Hyperplanes(weights.T * scales, at_origin[0, 0], "softmax")

    def _solve(
        self, train: Training, test: Matrix, sizes: Indices
    ) -> tuple[Matrix, Matrix, Vector]:
        """Log-likelihoods by size, the last size's weights, and each gene's scaling factor."""
        means, squares, _ = moments(train)
        genes, balanced = by_gene(train), bool(self.class_weight)
        return _log_joint(genes, train.y, train.counts, means, squares, test, sizes, balanced)


@kernel
def _log_joint(
    train: Matrix,
    y: Indices,
    counts: Indices,
    means: Matrix,
    squares: Matrix,
    test: Matrix,
    sizes: Indices,
    balanced: bool,
) -> tuple[Matrix, Matrix, Vector]:
    n_train, n_classes = len(y), len(counts)
    deviations, centres, queries, scales = _standardise(train, y, counts, means, squares, test)
    log_joint = np.empty((len(sizes), len(test), n_classes))
    running, weights, done = np.zeros((0, 0)), np.zeros((0, 0)), 0
    for s, size in enumerate(sizes):
        Zt = deviations[:size]
        if size <= n_train - n_classes:
            weights = solve_symmetric(np.dot(Zt, Zt.T), centres[:size], 1, _LEAST_EIGENVALUE)
        else:
            if done == 0:
                running = np.zeros((n_train, n_train))
            gram = prefix_gram(deviations, running, done, size)
            done = size
            _fill_null_space(gram, y, counts)
            # (ZᵀZ)⁺ = Zᵀ (ZZᵀ)⁺² Z
            dual = solve_symmetric(gram, np.dot(Zt.T, centres[:size]), 2, _LEAST_EIGENVALUE)
            weights = np.dot(Zt, dual)
        projected = np.dot(queries[:size].T, weights)
        for label in range(n_classes):
            offset = np.log(1 / n_classes if balanced else counts[label] / n_train)
            for gene in range(size):
                offset -= centres[gene, label] * weights[gene, label] / 2
            for row in range(len(test)):
                log_joint[s, row, label] = projected[row, label] + offset
    return log_joint, weights, scales


@kernel
def _standardise(
    train: Matrix, y: Indices, counts: Indices, means: Matrix, squares: Matrix, test: Matrix
) -> tuple[Matrix, Matrix, Matrix, Vector]:
    """Zᵀ, and the class means and test rows in within-class deviations from the grand mean.

    All three have a row for each gene. Last comes the factor that scaled each.
    """
    n_genes, n_train = train.shape
    deviations = np.empty((n_genes, n_train))
    centres, queries = np.empty((n_genes, len(counts))), np.empty((n_genes, len(test)))
    class_means, scales = np.empty(len(counts)), np.empty(n_genes)
    for gene in range(n_genes):
        within, grand_mean = 0.0, 0.0
        for label in range(len(counts)):
            class_means[label] = means[label, gene]
            within += squares[label, gene]
            grand_mean += counts[label] * means[label, gene] / n_train
        unit = 1 / np.sqrt(within) if within > NEGLIGIBLE**2 else 0.0
        scales[gene] = scale = unit * np.sqrt(n_train)
        for row in range(n_train):
            deviations[gene, row] = (train[gene, row] - class_means[np.uint64(y[row])]) * unit
        for label in range(len(counts)):
            centres[gene, label] = (class_means[label] - grand_mean) * scale
        for row in range(len(test)):
            queries[gene, row] = (test[row, gene] - grand_mean) * scale
    return deviations, centres, queries, scales


@kernel
def _fill_null_space(gram: Matrix, y: Indices, counts: Indices) -> None:
    """Deviations sum to 0 in each class. Filling those directions leaves the solution as it is."""
    for i in range(len(y)):
        label, share = y[i], 1 / counts[y[i]]
        for j in range(len(y)):
            gram[i, j] += share if y[j] == label else 0.0
