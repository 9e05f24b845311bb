"""The grasshopper optimisation algorithm (Saremi et al. 2017)."""

from dataclasses import dataclass
from math import exp, sqrt

import numpy as np

from gridrun.arrays import Mask, Matrix, Vector
from gridrun.kernels.jit import summing_kernel
from gridrun.selectors.search.loop import Moves, Record, Search, as_positions


@dataclass(frozen=True, kw_only=True)
class Grasshopper(Search):
    """The swarm lands around the best point so far, spread by forces between its members.

    The published forces are too weak to carry a gene across the threshold, and do worse than
    random search. Here each member's is scaled to a root mean square of 1, with a random factor.
    """

    def moves(
        self, subsets: Mask, costs: Vector, record: Record, random: np.random.Generator
    ) -> Moves:
        swarm = as_positions(subsets, random)
        target, target_cost = swarm[costs.argmin()], costs.min()
        while True:
            forces = social_forces(swarm)
            strength = np.sqrt((forces**2).mean(axis=1, keepdims=True))
            forces /= np.where(strength > 0, strength, 1)
            leap = (1 - record.progress) * (2 * random.random(swarm.shape) - 1)
            swarm = (target + leap * forces).clip(0, 1)
            costs = yield swarm > 0.5
            if costs.min() < target_cost:
                target, target_cost = swarm[costs.argmin()], costs.min()


@summing_kernel
def social_forces(swarm: Matrix) -> Matrix:
    """For each member, the sum of its attractions to the others. Close ones repel."""
    size, n_genes = swarm.shape
    forces = np.zeros((size, n_genes))
    for one in range(size):
        for other in range(size):
            square = 0.0
            for gene in range(n_genes):
                square += (swarm[other, gene] - swarm[one, gene]) ** 2
            if square == 0:
                continue
            distance = sqrt(square)
            folded = 2 + distance % 2
            pull = (0.5 * exp(-folded / 1.5) - exp(-folded)) / distance
            for gene in range(n_genes):
                forces[one, gene] += pull * (swarm[other, gene] - swarm[one, gene])
    return forces
