"""Cut points for low, middling and high expression, after Ding and Peng (2005)."""

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.core.training import Training, between_classes, spreads
from gridrun.kernels.jit import kernel


def three_state_cuts(train: Training, deviations: float) -> Matrix:
    """Cuts × genes, at the mean less and plus so many standard deviations; padded with infinity.

    A gene with at most three values, or as many as there are classes, is already discrete and is
    cut between them.
    """
    mean = between_classes(train).grand_mean
    reach = deviations * np.sqrt(spreads(train) / (len(train.y) - 1))
    lowest = _lowest_values(train.X, max(len(train.counts), 3) + 1)
    return _place_cuts(lowest, mean, reach)


@kernel
def _place_cuts(lowest: Matrix, mean: Vector, reach: Vector) -> Matrix:
    cuts, n_levels = np.full((len(lowest) - 2, len(mean)), np.inf), 2
    for gene in range(len(mean)):
        if lowest[-1, gene] < np.inf:
            cuts[0, gene], cuts[1, gene] = mean[gene] - reach[gene], mean[gene] + reach[gene]
            continue
        level = 0
        while lowest[level + 1, gene] < np.inf:
            cuts[level, gene] = lowest[level, gene]
            level += 1
        n_levels = max(n_levels, level)
    return cuts[:n_levels]


@kernel
def _lowest_values(X: Matrix, count: int) -> Matrix:
    """Count × genes: the distinct values of each gene that has fewer than `count`, ascending.

    Only those genes have infinity in the last row.
    """
    n_samples, n_genes = X.shape
    lowest, passed = np.full((count, n_genes), np.inf), np.zeros(n_genes)
    known = False
    for row in range(n_samples):
        if row % 4 == 0:
            if _all_finite(lowest[-1]):
                break
            known = row + 4 <= n_samples and _nothing_new(X[row : row + 4], lowest)
        if known:
            continue
        for gene in range(n_genes):
            passed[gene] = X[row, gene]
        # An insertion sort for all genes at once: each level keeps the lower and passes the higher.
        for level in range(count):
            held = lowest[level]
            for gene in range(n_genes):
                old, new = held[gene], passed[gene]
                held[gene] = min(old, new)
                passed[gene] = np.inf if old == new else max(old, new)
    return lowest


@kernel
def _nothing_new(four_rows: Matrix, lowest: Matrix) -> bool:
    """Whether each gene that may yet be discrete has only its lowest three values here."""
    first, second, third, last = lowest[0], lowest[1], lowest[2], lowest[-1]
    n_new = 0
    for gene in range(len(last)):
        new = False
        for row in range(4):
            value = four_rows[row, gene]
            new |= (value != first[gene]) & (value != second[gene]) & (value != third[gene])
        n_new += new & (last[gene] == np.inf)
    return n_new == 0


@kernel
def _all_finite(values: Vector) -> bool:
    for value in values:  # noqa: SIM110, as Numba compiles no generators
        if value == np.inf:
            return False
    return True
