"""Linear discriminant analysis.

scikit-learn takes an SVD of the within-class deviations Z, with each gene scaled to unit length.
That amounts to the pseudo-inverse of ZᵀZ, which is found here from the smaller of ZᵀZ and ZZᵀ.
"""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Prediction, PrefixClassifier, from_log_joint
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.training import Training, between_classes, moments
from gridrun.kernels.jit import kernel
from gridrun.kernels.pairwise import WIDTH, add_pairs, in_strips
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
        origin, n = np.zeros((1, train.n_genes)), len(train.y)
        at_origin, weights = self._solve(train, origin, np.array([train.n_genes]))
        rows, scales = _standardised(train, origin)
        if train.n_genes > n - len(train.counts):
            weights = weights @ rows[:n]
        return Hyperplanes(weights * scales, at_origin[0, 0], "softmax")

    def _solve(self, train: Training, test: Matrix, sizes: Indices) -> tuple[Matrix, Matrix]:
        """Log-likelihoods by size, and the last size's weights: for its genes, or the rows of Z."""
        y, counts, n, n_classes = train.y, train.counts, len(train.y), len(train.counts)
        rows, _ = _standardised(train, test)
        if sizes[-1] > n - n_classes:
            strips = in_strips(rows)
            products = _null_space(y, counts, len(strips) * WIDTH)
            gram, in_span = products[:n, :n], products[n : len(rows), :n]

        projected, done = np.empty((len(sizes), len(rows) - n, n_classes)), 0
        for size, out in zip(sizes.tolist(), projected, strict=True):
            if size <= n - n_classes:
                Z, others = rows[:n, :size], rows[n:, :size]
                weights = solve_symmetric(Z.T @ Z, others[:n_classes], 1, _LEAST_EIGENVALUE)
            else:  # (ZᵀZ)⁺ = Zᵀ (ZZᵀ)⁺² Z
                add_pairs(strips, None, done, size, products)
                others, done = in_span, size
                weights = solve_symmetric(gram, others[:n_classes], 2, _LEAST_EIGENVALUE)
            np.matmul(others, weights.T, out)
        priors = -np.log(n_classes) if self.class_weight else np.log(counts / n)
        offsets = priors - projected.diagonal(axis1=1, axis2=2) / 2
        return projected[:, n_classes:] + offsets[:, None], weights


@kernel
def _null_space(y: Indices, counts: Indices, n_rows: int) -> Matrix:
    """The projection onto the null space of ZZᵀ, padded for `add_pairs` to add ZZᵀ to.

    Deviations sum to 0 in each class. The sum can be factorised, and has the same solutions.
    """
    total = np.zeros((n_rows, len(y) + -len(y) % WIDTH))
    for i in range(len(y)):
        label, share = y[i], 1 / counts[y[i]]
        for j in range(len(y)):
            total[i, j] = share if y[j] == label else 0.0
    return total


def _standardised(train: Training, test: Matrix) -> tuple[Matrix, Vector]:
    """Z, then the class means and the test rows in within-class deviations from the grand mean.

    Also returns the factor that scaled each gene of the latter.
    """
    means, squares, _ = moments(train)
    return _stack(train.X, train.y, means, squares, between_classes(train).grand_mean, test)


@kernel
def _stack(
    X: Matrix, y: Indices, means: Matrix, squares: Matrix, grand_mean: Vector, test: Matrix
) -> tuple[Matrix, Vector]:
    (n, n_genes), n_classes = X.shape, len(means)
    rows, units = np.empty((n + n_classes + len(test), n_genes)), np.empty(n_genes)
    for gene in range(n_genes):
        within = 0.0
        for label in range(n_classes):
            within += squares[label, gene]
        units[gene] = 1 / np.sqrt(within) if within > NEGLIGIBLE**2 else 0.0
    for row in range(n):
        centre = means[y[row]]
        for gene in range(n_genes):
            rows[row, gene] = (X[row, gene] - centre[gene]) * units[gene]
    for gene in range(n_genes):
        units[gene] *= np.sqrt(n)
    for row in range(n, len(rows)):
        values = means[row - n] if row < n + n_classes else test[row - n - n_classes]
        for gene in range(n_genes):
            rows[row, gene] = (values[gene] - grand_mean[gene]) * units[gene]
    return rows, units
