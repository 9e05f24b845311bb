"""Scores from the table of a gene's bins against the classes."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.bins import Binning, Words, overlap
from gridrun.selectors.statistics.contrast import quotient
from gridrun.selectors.statistics.information import (
    class_information,
    entropies,
    prefer_noiseless,
    uncertainty_with,
)


@dataclass(frozen=True, kw_only=True)
class InfoGain(Binning, Filter):
    """The bits that a gene's bin tells about the class.

    Interpreted: `mdl` bins are those of Weka's evaluators, by minimum description length.
    `three_state` bins are mRMR's low, middling and high, except that a gene with at most three
    values, or as many as there are classes, keeps them. Among equal scores, a gene with no spread
    in any class comes first.
    """

    cost = 10.0

    def score(self, train: Training) -> Vector:
        gain = class_information(self.discretise(train))
        return prefer_noiseless(train, gain, gain)


@dataclass(frozen=True, kw_only=True)
class GainRatio(Binning, Filter):
    """Quinlan's ratio: information gain over the entropy of the gene's own bins.

    Interpreted: among equal scores, genes with no spread in any class come first, by their gain.
    """

    cost = 10.0

    def score(self, train: Training) -> Vector:
        bins = self.discretise(train)
        gain = class_information(bins)
        return prefer_noiseless(train, quotient(gain, entropies(bins)[:-1]), gain)


@dataclass(frozen=True, kw_only=True)
class SymmetricUncertainty(Binning, Filter):
    """Information gain over the mean entropy of the gene's bins and of the class.

    Interpreted: among equal scores, a gene with no spread in any class comes first.
    """

    cost = 10.0

    def score(self, train: Training) -> Vector:
        bins = self.discretise(train)
        relevance = uncertainty_with(bins, bins.label)
        return prefer_noiseless(train, relevance, relevance)


@dataclass(frozen=True, kw_only=True)
class Chi2Binned(Binning, Filter):
    """Pearson's chi-square on the table of a gene's bins against the classes, as in Weka.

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
