"""The update rules of the swarm searches, which move members towards the best subsets so far."""

from dataclasses import dataclass
from math import exp, sqrt

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.method import Count, Fraction, NonNegative, Positive
from gridrun.kernels.jit import kernel, summing_kernel
from gridrun.selectors.search.loop import (
    Moves,
    Record,
    Search,
    as_positions,
    random_subsets,
    roulette,
)

Draws = NDArray[np.uint16]
_DRAW_LEVELS = 2**16


@dataclass(frozen=True, kw_only=True)
class ParticleSwarm(Search):
    """Each gene's odds are pulled towards the particle's own best subset and the swarm's.

    Binary particle swarm optimisation, of Kennedy and Eberhart (1997).
    """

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


@dataclass(frozen=True, kw_only=True)
class GreyWolf(Search):
    """Each wolf moves towards the three best subsets so far, straying less as time goes on.

    The grey wolf optimiser of Mirjalili et al. (2014), as bGWO2 of Emary et al. (2016).
    """

    def moves(
        self, subsets: Mask, costs: Vector, record: Record, random: np.random.Generator
    ) -> Moves:
        while True:
            leaders = record.leaders.take(range(3), axis=0, mode="wrap")
            # Each gene of each wolf needs six draws. One 64-bit word gives four of 16 bits.
            words = random.bit_generator.random_raw((3, (subsets.size + 1) // 2))
            draws = words.view(np.uint16).reshape(6, -1)
            positions = encircle(subsets, leaders, 2 * (1 - record.progress), draws)
            subsets = random.random(subsets.shape) * (1 + np.exp(5 - 10 * positions)) <= 1
            yield subsets


@kernel
def encircle(wolves: Mask, leaders: Mask, reach: float, draws: Draws) -> Matrix:
    """The mean over the leaders L of `L - A * |C * L - wolf|`, with A within ±`reach`.

    `draws` has a row for each leader's A, then one for each leader's C.
    """
    n_wolves, n_genes = wolves.shape
    positions = np.zeros((n_wolves, n_genes))
    for wolf in range(n_wolves):
        for rank in range(3):
            for_a, for_c = draws[rank, wolf * n_genes :], draws[3 + rank, wolf * n_genes :]
            for gene in range(n_genes):
                leader = np.float64(leaders[rank, gene])
                a = reach * (for_a[gene] * (2 / _DRAW_LEVELS) - 1)
                c = for_c[gene] * (2 / _DRAW_LEVELS)
                positions[wolf, gene] += (leader - a * abs(c * leader - wolves[wolf, gene])) / 3
    return positions


@dataclass(frozen=True, kw_only=True)
class BlackHole(Search):
    """Stars fall towards the best subset so far, and one that reaches it is drawn afresh.

    The binary black hole algorithm of Pashaei and Aydin (2017).
    """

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


@dataclass(frozen=True, kw_only=True)
class BeeColony(Search):
    """Bees try points near their sources, and leave a source after `limit` failures in a row.

    The artificial bee colony of Karaboga (2005).
    """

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


@dataclass(frozen=True, kw_only=True)
class Grasshopper(Search):
    """The swarm lands around the best point so far, spread by forces between its members.

    The published forces are too weak to carry a gene across the threshold, and do worse than
    random search. Here each member's is scaled to a root mean square of 1, with a random factor.

    The grasshopper optimisation algorithm of Saremi et al. (2017).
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
