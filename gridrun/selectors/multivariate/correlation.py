"""Pearson correlations between genes, computed a pair at a time as they are needed."""

from math import log

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.core.training import Training, between_classes, shared, spreads
from gridrun.kernels.jit import inlined, kernel, summing_kernel


@shared
def unit_genes(train: Training) -> Matrix:
    """Genes × samples, centred and of length 1, so that dot products are correlations."""
    unit = np.empty(train.X.T.shape)
    _standardise(train.X, between_classes(train).grand_mean, spreads(train) ** -0.5, unit)
    return unit


@summing_kernel
def correlation(unit: Matrix, one: int, other: int) -> float:
    total = 0.0
    for sample in range(unit.shape[1]):
        total += unit[one, sample] * unit[other, sample]
    return total


@inlined
def gaussian_information(rho: float) -> float:
    """The mutual information of two normal variables, in nats, kept finite for a perfect pair."""
    return -0.5 * log(max(1 - rho * rho, 1e-12))


@kernel
def _standardise(X: Matrix, mean: Vector, scale: Vector, unit: Matrix) -> None:
    for gene in range(X.shape[1]):
        centre, factor = mean[gene], scale[gene]
        for row in range(len(X)):
            unit[gene, row] = (X[row, gene] - centre) * factor
