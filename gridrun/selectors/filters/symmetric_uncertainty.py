"""Symmetric uncertainty with the class."""

from dataclasses import dataclass

from gridrun.arrays import Vector
from gridrun.core.training import Training
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.bins import Binning
from gridrun.selectors.statistics.information import prefer_noiseless, uncertainty_with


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
