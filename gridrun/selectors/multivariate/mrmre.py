"""The mRMR ensemble of De Jay et al. (2013)."""

import heapq
from collections import Counter
from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Mask, Vector
from gridrun.core.method import Count
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.selectors.base import Ranker
from gridrun.selectors.multivariate.greedy import (
    Gaussian,
    gaussian_information,
    greedy_paths,
    unit_genes,
)
from gridrun.selectors.statistics.information import prefer_noiseless
from gridrun.selectors.statistics.ordering import RowNumbers, ordering


@dataclass(frozen=True, kw_only=True)
class Mrmre(Ranker):
    """mRMR without bins, run from each of the `n_paths` most relevant genes.

    Information is −½·ln(1 − ρ²), with Pearson's ρ between genes and Somers' D against the class.
    One path is the classic method; more are the exhaustive ensemble.

    Interpreted: classes have no order, so D is averaged in magnitude over pairs of classes. The
    paths make one ranking, whose t-th gene is the new one that most paths hold among their first
    t, and then the earliest on average. Genes beyond `max_steps` follow by their merit there.
    """

    cost = 50.0

    n_paths: Count = 5
    max_steps: Count = 2000

    def rank(self, train: Training, size: int) -> Indices:
        return _vote(self.paths(train, size))

    def paths(self, train: Training, size: int) -> Indices:
        """Paths × size, before the vote."""
        relevance = _somers_information(*ordering(train), train.y, train.counts)
        relevance = prefer_noiseless(train, relevance, relevance)
        genes = Gaussian(unit_genes(train))
        return greedy_paths(genes, relevance, size, self.max_steps, False, self.n_paths)


def _vote(paths: Indices) -> Indices:
    """Ties go to the gene that the earlier path names."""
    votes: Counter[int] = Counter()
    positions: Counter[int] = Counter()
    waiting: list[tuple[int, int, int, int]] = []
    ranked: dict[int, None] = {}
    for position, named in enumerate(paths.T.tolist()):
        for path, gene in enumerate(named):
            votes[gene] += 1
            positions[gene] += position
            heapq.heappush(waiting, (-votes[gene], positions[gene], path, gene))
        while len(ranked) <= position:
            ranked[heapq.heappop(waiting)[-1]] = None
    return np.array(list(ranked))


@kernel
def _somers_information(rows: RowNumbers, rises: Mask, y: Indices, counts: Indices) -> Vector:
    n_genes, n_samples = rows.shape
    relevance = np.zeros(n_genes)
    # By class: its pairs with the class `lower` in which it is above, less those where it is below.
    leads = np.zeros(len(counts), np.int64)
    for gene in range(n_genes):
        row, rise = rows[gene], rises[gene]
        ordered, pairs = 0, 0
        for lower in range(len(counts) - 1):
            start, passed, through = 0, 0, 0
            for place in range(n_samples):
                label = y[row[place]]
                through += label == lower
                if rise[place]:
                    lead = passed + through - counts[lower]
                    leads[label] += lead
                    while start < place:
                        leads[y[row[start]]] += lead
                        start += 1
                    start, passed = place + 1, through
            for label in range(len(counts)):
                if label > lower:
                    ordered += abs(leads[label])
                    pairs += counts[label] * counts[lower]
                leads[label] = 0
        relevance[gene] = gaussian_information(ordered / pairs)
    return relevance
