"""The information that one discretised gene holds about another, or about the class."""

import numpy as np

from gridrun.arrays import Vector
from gridrun.core.training import Training
from gridrun.kernels.jit import inlined, kernel
from gridrun.selectors.statistics.bins import Bins, overlap
from gridrun.selectors.statistics.contrast import noiseless


def entropies(bins: Bins) -> Vector:
    """In bits: each gene's, and last the class's."""
    return bins.bits / (len(bins.terms) - 1)


def prefer_noiseless(train: Training, scores: Vector, weights: Vector) -> Vector:
    """Break ties, by a billionth of `weights`, for the genes with no spread in any class.

    Ranks and bins cannot tell the label itself from a gene that barely separates the classes.
    """
    return scores + 1e-9 * weights * noiseless(train)


@inlined
def information(bins: Bins, one: int, other: int) -> float:
    """Mutual information, in bits."""
    return _common_bits(bins, one, other) / (len(bins.terms) - 1)


@inlined
def uncertainty(bins: Bins, one: int, other: int) -> float:
    """Symmetric uncertainty: mutual information over the mean of the two entropies."""
    common = _common_bits(bins, one, other)
    return 2 * common / (bins.bits[one] + bins.bits[other]) if common else 0.0


@kernel
def uncertainty_with(bins: Bins, other: int) -> Vector:
    """Every gene's symmetric uncertainty with one gene, or with `bins.label`."""
    values = np.zeros(len(bins.bits) - 1)
    for gene in range(len(values)):
        values[gene] = uncertainty(bins, gene, other)
    return values


@kernel
def class_information(bins: Bins) -> Vector:
    """Each gene's mutual information with the class, in bits."""
    values = np.zeros(len(bins.bits) - 1)
    for gene in range(len(values)):
        values[gene] = information(bins, gene, len(values))
    return values


@inlined
def _common_bits(bins: Bins, one: int, other: int) -> float:
    members, first, bits, terms = bins
    common = bits[one] + bits[other] - terms[-1]
    for state in range(first[one], first[one + 1]):
        for other_state in range(first[other], first[other + 1]):
            common += terms[overlap(members, state, other_state)]
    # For independent genes, what remains is rounding error in the terms.
    return common if common > 1e-13 * terms[-1] else 0.0
