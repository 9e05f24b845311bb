"""Minimum redundancy, maximum relevance, of Ding and Peng (2005)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.method import Count
from gridrun.core.outcome import Classes, Number
from gridrun.core.training import Training
from gridrun.selectors.base import Ranker, scores
from gridrun.selectors.filters.anova import Anova
from gridrun.selectors.filters.binned import InfoGain
from gridrun.selectors.filters.correlation import Correlation
from gridrun.selectors.multivariate.greedy import (
    Correlated,
    Gaussian,
    Genes,
    greedy_paths,
    unit_genes,
)
from gridrun.selectors.statistics.bins import Binning


@dataclass(frozen=True, kw_only=True)
class Mrmr(Binning, Ranker):
    """Adds, one at a time, the gene most relevant to the class and least like those before it.

    `mid` subtracts a gene's mean mutual information with those from its information on the class,
    and `miq` divides by it. `fcq` needs no bins: it divides F by the mean absolute correlation.
    A number needs no bins either: information is that which a correlation implies, as in mRMRe.

    Interpreted: a gene with at most three values, or as many as there are classes, keeps them as
    its states. Genes beyond `max_steps` follow by their merit at that step.
    """

    cost = 30.0
    outcomes = (Classes, Number)

    criterion: Literal["mid", "miq", "fcq"] = "mid"
    bins: Literal["mdl", "three_state"] = "three_state"
    max_steps: Count = 2000

    def rank(self, train: Training, size: int) -> Indices:
        genes: Genes
        if isinstance(train.samples.outcome, Number):
            genes, relevance = self._for_a_number(train)
        elif self.criterion == "fcq":
            genes, relevance = Correlated(unit_genes(train)), scores(train, Anova())
        else:
            gain = InfoGain(bins=self.bins, deviations=self.deviations)
            genes, relevance = self.discretise(train), scores(train, gain)
        return greedy_paths(genes, relevance, size, self.max_steps, self.criterion != "mid")[0]

    def _for_a_number(self, train: Training) -> tuple[Genes, Vector]:
        unexplained = np.maximum(1 - scores(train, Correlation()) ** 2, 1e-12)
        if self.criterion == "fcq":
            return Correlated(unit_genes(train)), (len(train.y) - 2) * (1 / unexplained - 1)
        return Gaussian(unit_genes(train)), -np.log(unexplained) / 2
