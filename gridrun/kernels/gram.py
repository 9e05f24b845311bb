"""Inner products between samples: grown along a ranking, or as a basis for a linear model."""

import numpy as np
from scipy.linalg import solve_triangular

from gridrun.arrays import Matrix
from gridrun.kernels.jit import kernel

MAX_SAMPLES = 4000  # above this, a samples × samples matrix costs more memory than it is worth
_BLOCK = 32


@kernel
def prefix_gram(genes: Matrix, running: Matrix, done: int, size: int) -> Matrix:
    """The Gram matrix of the samples over the first `size` rows of `genes` (genes × samples).

    `running` starts at zero and carries the sum from the previous size, `done`. It takes in only
    whole blocks of genes, so that rounding does not depend on the sizes passed on the way.
    """
    n_samples = genes.shape[1]
    block = _BLOCK * (1 + n_samples // 180)
    whole = size - size % block
    for start in range(done - done % block, whole, block):
        part = genes[start : start + block]
        _add(running, np.dot(part.T, part))
    if whole == size:
        return running.copy()
    gram = np.dot(genes[whole:size].T, genes[whole:size])
    _add(gram, running)
    return gram


@kernel
def _add(total: Matrix, term: Matrix) -> None:
    flat_total, flat_term = total.reshape(-1), term.reshape(-1)
    for i in range(len(flat_total)):
        flat_total[i] += flat_term[i]


def in_span_of_rows(X: Matrix, test: Matrix) -> tuple[Matrix, Matrix]:
    """Both sets of rows in an orthonormal basis of the training rows, where the weights lie."""
    gram = X @ X.T
    gram.flat[:: len(X) + 1] += 1e-12 * gram.trace() or 1  # the rows need not be independent
    root = np.ascontiguousarray(np.linalg.cholesky(gram), float)
    return root, solve_triangular(root, X @ test.T, lower=True, check_finite=False).T


def weights_of_genes(X: Matrix, root: Matrix, weights: Matrix) -> Matrix:
    """`weights` fitted to `root`, the rows of `X` in their span, as weights for the genes."""
    return np.linalg.solve(root.T, weights.T).T @ X
