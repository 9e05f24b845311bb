"""Cut points for low, middling and high expression, after Ding and Peng (2005)."""

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.jit import kernel
from gridrun.training import Training, between_classes, moments


def three_state_cuts(train: Training, deviations: float) -> Matrix:
    """Cuts × genes, at the mean less and plus so many standard deviations; padded with infinity.

    A gene with at most three values, or as many as there are classes, is already discrete and is
    cut between them.
    """
    mean, between = between_classes(train)
    variance = (between + moments(train).squares.sum(axis=0)) / (len(train.y) - 1)
    reach = deviations * np.sqrt(variance)
    lowest = _lowest_values(train.X, max(len(train.counts), 3) + 1)
    discrete = np.isinf(lowest[-1])
    cuts = np.where(discrete & np.isfinite(lowest[1:-1]), lowest[:-2], np.inf)
    np.copyto(cuts[0], mean - reach, where=~discrete)
    np.copyto(cuts[1], mean + reach, where=~discrete)
    return cuts[np.isfinite(cuts).any(axis=1)]


@kernel
def _lowest_values(X: Matrix, count: int) -> Matrix:
    """Count × genes: the distinct values of each gene that has fewer than `count`, ascending.

    Only those genes have infinity in the last row.
    """
    n_samples, n_genes = X.shape
    lowest, passed = np.full((count, n_genes), np.inf), np.zeros(n_genes)
    for row in range(n_samples):
        for gene in range(n_genes):
            passed[gene] = X[row, gene]
        # An insertion sort for all genes at once: each level keeps the lower and passes the higher.
        for level in range(count):
            held = lowest[level]
            for gene in range(n_genes):
                old, new = held[gene], passed[gene]
                held[gene] = min(old, new)
                passed[gene] = np.inf if old == new else max(old, new)
        if row % 8 == 7 and _all_finite(lowest[-1]):
            break
    return lowest


@kernel
def _all_finite(values: Vector) -> bool:
    for value in values:  # noqa: SIM110, as Numba compiles no generators
        if value == np.inf:
            return False
    return True
