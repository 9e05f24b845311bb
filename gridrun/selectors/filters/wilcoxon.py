"""The Wilcoxon rank-sum test, and Kruskal and Wallis's for more classes."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Mask, Vector
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.ordering import RowNumbers, ordering


@dataclass(frozen=True, kw_only=True)
class Wilcoxon(Filter):
    """The magnitude of the rank sum's z, without continuity correction.

    Interpreted: tied values share their mean rank and the variance is corrected for them. More
    classes give the root of Kruskal and Wallis's H, which is that magnitude for two.
    """

    cost = 6.0

    def score(self, train: Training) -> Vector:
        y = train.y.astype(np.uint32)  # an unsigned index needs no check for wrapping
        return np.sqrt(_kruskal_wallis(*ordering(train), y, train.counts))


@kernel
def _kruskal_wallis(rows: RowNumbers, rises: Mask, y: RowNumbers, counts: Indices) -> Vector:
    n_genes, n_samples = rows.shape
    statistic = np.zeros(n_genes)
    # Of places counted from 0, doubled to stay whole. Four lanes let the additions overlap.
    sums = np.zeros((len(counts), 4), np.int64)
    for gene in range(n_genes):
        n_rises = 0
        for place in range(n_samples):
            sums[y[rows[gene, place]], place & 3] += 2 * place
        for place in range(n_samples):
            n_rises += rises[gene, place]
        start, spread = 0, float(n_samples) ** 3 - n_samples
        for end in range(n_samples if n_rises < n_samples else 0):
            if rises[gene, end]:
                if end > start:  # tied values move to their mean place
                    for place in range(start, end + 1):
                        sums[y[rows[gene, place]], 0] += start + end - 2 * place
                    spread -= float(end + 1 - start) ** 3 - (end + 1 - start)
                start = end + 1
        between = 0.0
        for label in range(len(counts)):
            excess = -counts[label] * (n_samples - 1)
            for lane in range(4):
                excess += sums[label, lane]
                sums[label, lane] = 0
            between += float(excess) ** 2 / counts[label]
        statistic[gene] = 3 * (n_samples - 1) * between / spread
    return statistic
