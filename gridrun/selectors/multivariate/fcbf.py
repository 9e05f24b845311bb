"""The fast correlation-based filter of Yu and Liu (2003)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.method import Fraction
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.selectors.base import SubsetSelector, best_first
from gridrun.selectors.statistics.bins import Binning, Bins
from gridrun.selectors.statistics.information import uncertainty, uncertainty_with


@dataclass(frozen=True, kw_only=True)
class Fcbf(Binning, SubsetSelector):
    """Keeps each gene that is closer to the class than to any more relevant gene already kept.

    Closeness is symmetric uncertainty, which must exceed `threshold` with the class.
    Interpreted: ties go by the pool's order, and the most relevant gene is always kept.
    """

    cost = 15.0

    threshold: Fraction = 0.0

    def choose(self, candidates: Training) -> Indices:
        bins = self.discretise(candidates)
        relevance = uncertainty_with(bins, bins.label)
        return add_predominant(bins, relevance, best_first(relevance, 1), self.threshold)


def add_predominant(bins: Bins, relevance: Vector, kept: Indices, threshold: float) -> Indices:
    """`kept`, then by relevance each gene that is closer to the class than to any before it."""
    order = best_first(relevance, len(relevance))
    queue = np.concatenate([kept, order[relevance[order] > threshold]])
    return queue[: _sift(bins, relevance, queue, len(kept))]


@kernel
def _sift(bins: Bins, relevance: Vector, queue: Indices, n_kept: int) -> int:
    """Move the genes to keep to the front, and count them. A repeat is redundant with itself."""
    for gene in queue[n_kept:]:
        for place in range(n_kept):
            if uncertainty(bins, gene, queue[place]) >= relevance[gene]:
                break
        else:
            queue[n_kept] = gene
            n_kept += 1
    return n_kept
