"""Binary particle swarm optimisation (Kennedy and Eberhart 1997)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Mask, Vector
from gridrun.core.method import Fraction, NonNegative, Positive
from gridrun.selectors.search.loop import Moves, Record, Search


@dataclass(frozen=True, kw_only=True)
class ParticleSwarm(Search):
    """Each gene's odds are pulled towards the particle's own best subset and the swarm's."""

    first_inertia: Fraction = 0.9
    last_inertia: Fraction = 0.4
    cognitive: NonNegative = 2.0
    social: NonNegative = 2.0
    max_velocity: Positive = 6.0

    def moves(
        self, subsets: Mask, costs: Vector, record: Record, random: np.random.Generator
    ) -> Moves:
        own_best, own_costs = subsets.copy(), costs.copy()
        velocity = np.zeros(subsets.shape)
        while True:
            to_own, to_best, chance = random.random((3, *subsets.shape))
            here = subsets.view(np.int8)
            velocity *= np.interp(record.progress, (0, 1), (self.first_inertia, self.last_inertia))
            velocity += self.cognitive * to_own * (own_best - here)
            velocity += self.social * to_best * (record.best - here)
            velocity.clip(-self.max_velocity, self.max_velocity, out=velocity)
            subsets = chance * (1 + np.exp(-velocity)) < 1
            costs = yield subsets
            better = costs < own_costs
            own_best[better], own_costs[better] = subsets[better], costs[better]
