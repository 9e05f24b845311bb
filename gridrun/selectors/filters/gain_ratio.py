"""Quinlan's gain ratio."""

from dataclasses import dataclass

from gridrun.arrays import Vector
from gridrun.core.training import Training
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.bins import Binning
from gridrun.selectors.statistics.contrast import quotient
from gridrun.selectors.statistics.information import class_information, entropies, prefer_noiseless


@dataclass(frozen=True, kw_only=True)
class GainRatio(Binning, Filter):
    """Information gain over the entropy of the gene's own bins.

    Interpreted: among equal scores, genes with no spread in any class come first, by their gain.
    """

    cost = 10.0

    def score(self, train: Training) -> Vector:
        bins = self.discretise(train)
        gain = class_information(bins)
        return prefer_noiseless(train, quotient(gain, entropies(bins)[:-1]), gain)
