"""The chi-square score as Weka defines it."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.bins import Binning, Words, overlap
from gridrun.selectors.statistics.information import prefer_noiseless


@dataclass(frozen=True, kw_only=True)
class Chi2Binned(Binning, Filter):
    """Pearson's chi-square on the table of a gene's bins against the classes.

    Interpreted: among equal scores, a gene with no spread in any class comes first.
    """

    cost = 10.0

    def score(self, train: Training) -> Vector:
        bins = self.discretise(train)
        # Rounded, so that tables whose cells were summed in another order still tie.
        statistic = _chi_square(bins.members, bins.first, train.counts, len(train.y)).round(9)
        return prefer_noiseless(train, statistic, statistic)


@kernel
def _chi_square(members: Words, first: Indices, counts: Indices, n_samples: int) -> Vector:
    statistic = np.zeros(len(first) - 2)
    first_class = first[-2]
    for gene in range(len(statistic)):
        for state in range(first[gene], first[gene + 1]):
            size = overlap(members, state, state)
            for label in range(len(counts) if size else 0):
                expected = float(size) * counts[label] / n_samples
                observed = overlap(members, state, first_class + label)
                statistic[gene] += (observed - expected) ** 2 / expected
    return statistic
