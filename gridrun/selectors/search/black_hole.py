"""The binary black hole algorithm (Pashaei and Aydin 2017)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Mask, Vector
from gridrun.core.method import Fraction
from gridrun.selectors.search.loop import Moves, Record, Search, random_subsets


@dataclass(frozen=True, kw_only=True)
class BlackHole(Search):
    """Stars fall towards the best subset so far, and one that reaches it is drawn afresh."""

    threshold: Fraction = 0.6

    def moves(
        self, subsets: Mask, costs: Vector, record: Record, random: np.random.Generator
    ) -> Moves:
        while True:
            fall = random.random(subsets.shape) * (record.best - subsets.view(np.int8))
            subsets = np.tanh(subsets + fall) > self.threshold
            # The event horizon's radius is below 1, so only a copy of the best lies within it.
            swallowed = (subsets == record.best).all(axis=1)
            subsets[swallowed] = random_subsets(swallowed.sum(), subsets.shape[1], random)
            yield subsets
