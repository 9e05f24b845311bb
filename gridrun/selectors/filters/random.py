"""Random genes: the control that every selector should beat."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Vector
from gridrun.core.outcome import Outcome
from gridrun.core.training import Training
from gridrun.selectors.base import Filter


@dataclass(frozen=True, kw_only=True)
class RandomGenes(Filter):
    """Genes in a random order, drawn afresh for each fold."""

    cost = 0.1
    outcomes = (Outcome,)

    def score(self, train: Training) -> Vector:
        return np.random.default_rng(train.seed).random(train.n_genes)
