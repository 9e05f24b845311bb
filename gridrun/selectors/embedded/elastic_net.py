"""The order in which genes enter an elastic net (Zou and Hastie 2005)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices
from gridrun.classifiers.elastic_path import elastic_path
from gridrun.core.method import Ratio
from gridrun.core.outcome import Outcome
from gridrun.core.training import Training
from gridrun.selectors.base import Ranker, best_first


@dataclass(frozen=True, kw_only=True)
class ElasticNetOrder(Ranker):
    """Genes rank by when they first get a weight, as the penalty falls. One path serves all sizes.

    Interpreted: those that enter together rank by their coefficients, and those that never do by
    how near they come to it at the end of the path.
    """

    cost = 30.0
    outcomes = (Outcome,)

    l1_ratio: Ratio = 0.5

    def rank(self, train: Training, size: int) -> Indices:
        entered: dict[int, None] = {}
        for step in elastic_path(train, self.l1_ratio):
            magnitudes = np.abs(step.coefficients).sum(axis=1)
            order = np.argsort(-magnitudes, kind="stable")[: np.count_nonzero(magnitudes)]
            entered |= dict.fromkeys(step.genes[order].tolist())
            if len(entered) >= size:
                break
        entered |= dict.fromkeys(best_first(step.pulls, size).tolist())
        return np.array(list(entered)[:size])
