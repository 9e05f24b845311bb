"""Inner products between samples, as a basis for a linear model."""

import numpy as np
from scipy.linalg import solve_triangular

from gridrun.arrays import Matrix

MAX_SAMPLES = 4000  # above this, a samples × samples matrix costs more memory than it is worth


def in_span_of_rows(X: Matrix, test: Matrix) -> tuple[Matrix, Matrix]:
    """Both sets of rows in an orthonormal basis of the training rows, where the weights lie."""
    gram = X @ X.T
    gram.flat[:: len(X) + 1] += 1e-12 * gram.trace() or 1  # the rows need not be independent
    root = np.ascontiguousarray(np.linalg.cholesky(gram), float)
    return root, solve_triangular(root, X @ test.T, lower=True, check_finite=False).T


def weights_of_genes(X: Matrix, root: Matrix, weights: Matrix) -> Matrix:
    """`weights` fitted to `root`, the rows of `X` in their span, as weights for the genes."""
    return np.linalg.solve(root.T, weights.T).T @ X
