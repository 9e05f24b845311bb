"""A ranking in which the classes take turns (Forman 2004)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.training import Training, moments, shared
from gridrun.selectors.base import Ranker, best_first
from gridrun.selectors.statistics.contrast import contrasted_classes


@dataclass(frozen=True, kw_only=True)
class RoundRobin(Ranker):
    """Each class's best gene, then each class's second best, and so on, without repeats.

    A gene's merit for a class is the distance of the class's mean from the mean of all the class
    means, in moderated deviations. So a small class gets as many genes as a large one.
    """

    def merits(self, train: Training) -> Matrix:
        """A row for each class that takes turns, with a merit for each gene."""
        means = moments(train).means
        gaps = means[contrasted_classes(train)] - means.mean(axis=0)
        return np.abs(gaps) / moderated_deviations(train)

    def rank(self, train: Training, size: int) -> Indices:
        turns = np.column_stack([best_first(merit, size) for merit in self.merits(train)]).ravel()
        first_turns = np.sort(np.unique(turns, return_index=True)[1])
        return turns[first_turns[:size]]


@shared
def moderated_deviations(train: Training) -> Vector:
    """Each gene's deviation within the classes, with its variance moved halfway to the median.

    Among thousands of genes, some would otherwise lead by a variance that is small by chance.
    Variances are compared as they were before any rescaling.
    """
    factors = 1.0 if train.factors is None else train.factors
    degrees = max(len(train.y) - len(train.counts), 1)
    variances = moments(train).squares.sum(axis=0) / degrees / factors**2
    typical = np.median(variances[variances > 0]) if variances.any() else 1.0
    return np.sqrt((variances + typical) / 2) * factors
