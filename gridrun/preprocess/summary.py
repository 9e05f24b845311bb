"""What each gene's known values are like."""

from typing import NamedTuple

import numpy as np

from gridrun.arrays import Mask, Matrix, Vector
from gridrun.kernels.jit import kernel
from gridrun.kernels.scaled import NEGLIGIBLE


class Summary(NamedTuple):
    mean: Vector  # NaN for a gene with no value, and exact for a constant one
    variance: Vector  # with n − 1, and exactly 0 for a gene with fewer than two distinct values

    @property
    def varies(self) -> Mask:
        return self.variance > NEGLIGIBLE**2


def summarise(X: Matrix) -> Summary:
    """In one pass over the rows, leaving out missing values."""
    return Summary(*_mean_and_variance(X))


@kernel
def _mean_and_variance(X: Matrix) -> tuple[Vector, Vector]:
    n_samples, n_genes = X.shape
    # Deviations from a gene's first known value avoid cancellation without a second pass.
    origin = np.full(n_genes, np.nan)
    count, total, square = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes)
    for row in range(n_samples):
        values = X[row]
        for gene in range(n_genes):
            value, first = values[gene], origin[gene]
            first = value if np.isnan(first) else first
            deviation = 0.0 if np.isnan(value) else value - first
            origin[gene] = first
            count[gene] += 0.0 if np.isnan(value) else 1.0
            total[gene] += deviation
            square[gene] += deviation * deviation
    for gene in range(n_genes):
        shift = total[gene] / max(count[gene], 1.0)
        origin[gene] += shift
        square[gene] = max(square[gene] - total[gene] * shift, 0.0) / max(count[gene] - 1, 1.0)
    return origin, square
