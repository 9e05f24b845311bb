"""The Wilcoxon rank-sum test, and Kruskal and Wallis's for more classes."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Mask, Vector
from gridrun.jit import kernel
from gridrun.selectors.base import Filter
from gridrun.selectors.ordering import Rows, ordering
from gridrun.training import Training


@dataclass(frozen=True, kw_only=True)
class Wilcoxon(Filter):
    """The magnitude of the rank sum's z, without continuity correction.

    Interpreted: tied values share their mean rank and the variance is corrected for them. More
    classes give the root of Kruskal and Wallis's H, which is that magnitude for two.
    """

    cost = 6.0

    def score(self, train: Training) -> Vector:
        return np.sqrt(_kruskal_wallis(*ordering(train), train.y, train.counts))


@kernel
def _kruskal_wallis(rows: Rows, rises: Mask, y: Indices, counts: Indices) -> Vector:
    n_genes, n_samples = rows.shape
    statistic = np.zeros(n_genes)
    sums = np.zeros(len(counts), np.int64)
    for gene in range(n_genes):
        row, rise = rows[gene], rises[gene]
        start, total = 0, 0.0
        for place in range(n_samples):
            if not rise[place]:
                continue
            rank = start + place + 1 - n_samples  # centred and doubled, so a whole number
            total += float(rank * rank) * (place + 1 - start)
            sums[y[row[place]]] += rank
            while start < place:
                sums[y[row[start]]] += rank
                start += 1
            start += 1
        between = 0.0
        for label in range(len(counts)):
            between += float(sums[label]) ** 2 / counts[label]
            sums[label] = 0
        statistic[gene] = (n_samples - 1) * between / total
    return statistic
