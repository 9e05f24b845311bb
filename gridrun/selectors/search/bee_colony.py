"""The artificial bee colony (Karaboga 2005)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.method import Count
from gridrun.selectors.search.loop import (
    Moves,
    Record,
    Search,
    as_positions,
    random_subsets,
    roulette,
)


@dataclass(frozen=True, kw_only=True)
class BeeColony(Search):
    """Bees try points near their sources, and leave a source after `limit` failures in a row."""

    limit: Count = 5

    def moves(
        self, subsets: Mask, costs: Vector, record: Record, random: np.random.Generator
    ) -> Moves:
        size, n_genes = subsets.shape
        sources, costs = as_positions(subsets, random), costs.copy()
        failures = np.zeros(size, np.int64)
        while True:
            for onlookers in (False, True):
                visited = roulette(costs, random.random((size,))) if onlookers else np.arange(size)
                trials = forage(sources, visited, random)
                trial_costs = yield trials > 0.5
                for source, trial, cost in zip(visited.tolist(), trials, trial_costs, strict=True):
                    if cost < costs[source]:
                        sources[source], costs[source], failures[source] = trial, cost, 0
                    else:
                        failures[source] += 1

            # One scout a cycle, as in the original: more would undo what the others have found.
            stalest = failures.argmax()
            if failures[stalest] >= self.limit:
                scouted = random_subsets(1, n_genes, random)
                sources[stalest], failures[stalest] = as_positions(scouted, random)[0], 0
                (costs[stalest],) = yield scouted


def forage(sources: Matrix, visited: Indices, random: np.random.Generator) -> Matrix:
    """Points towards or away from another source, by a fresh amount for each gene."""
    size = len(sources)
    others = (visited + 1 + (random.random(len(visited)) * (size - 1)).astype(int)) % size
    here = sources[visited]
    return (here + (2 * random.random(here.shape) - 1) * (here - sources[others])).clip(0, 1)
