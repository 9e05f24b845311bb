"""Genetic algorithms, with fixed rates or with rates that adapt to each parent's cost."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Mask, Vector
from gridrun.core.method import Fraction
from gridrun.selectors.search.loop import Moves, Record, Search, roulette


@dataclass(frozen=True, kw_only=True)
class Evolution(Search):
    """Roulette selection and one-point crossover. The best parents and children survive."""

    def crossover_rates(self, costs: Vector) -> Vector:
        """For each member, the chance of crossing when it is the better of two parents."""
        raise NotImplementedError

    def mutation_rates(self, costs: Vector, n_genes: int) -> Vector:
        """For each member, the chance that each gene of its child flips."""
        raise NotImplementedError

    def moves(
        self, subsets: Mask, costs: Vector, record: Record, random: np.random.Generator
    ) -> Moves:
        size, n_genes = subsets.shape
        while True:
            for_mother, for_father, for_crossing, for_cut = random.random((4, size))
            mothers, fathers = roulette(costs, for_mother), roulette(costs, for_father)
            better = np.where(costs[mothers] <= costs[fathers], mothers, fathers)
            crosses = for_crossing < self.crossover_rates(costs)[better]
            cuts = np.where(crosses, for_cut * (n_genes - 1), n_genes)
            children = np.where(
                np.arange(n_genes) <= cuts[:, None], subsets[mothers], subsets[fathers]
            )
            rates = self.mutation_rates(costs, n_genes)[mothers]
            children ^= random.random(children.shape) < rates[:, None]

            costs = np.concatenate([costs, (yield children)])
            survivors = _fittest(costs, size)
            subsets, costs = np.concatenate([subsets, children])[survivors], costs[survivors]


def _fittest(costs: Vector, size: int) -> Indices:
    """The cheapest members. Copies come last, or one subset would soon fill the population."""
    order = np.argsort(costs, kind="stable")
    is_copy = np.diff(costs[order], prepend=-1) == 0
    return order[np.argsort(is_copy, kind="stable")[:size]]


@dataclass(frozen=True, kw_only=True)
class Genetic(Evolution):
    """A genetic algorithm with fixed rates of crossover, and of mutation for each gene."""

    crossover: Fraction = 0.8
    mutation: Fraction = 0.01

    def crossover_rates(self, costs: Vector) -> Vector:
        return np.full(len(costs), self.crossover)

    def mutation_rates(self, costs: Vector, n_genes: int) -> Vector:
        return np.full(len(costs), self.mutation)


@dataclass(frozen=True, kw_only=True)
class AdaptiveGenetic(Evolution):
    """A genetic algorithm that disturbs a parent less the nearer it is to the best (Lu 2017).

    The `weak_` rates are for parents worse than the mean. Mutation counts flips for each child.
    """

    crossover: Fraction = 0.6
    weak_crossover: Fraction = 0.3
    mutation: Fraction = 0.9
    weak_mutation: Fraction = 0.001

    def crossover_rates(self, costs: Vector) -> Vector:
        return _adapt(costs, self.crossover, self.weak_crossover)

    def mutation_rates(self, costs: Vector, n_genes: int) -> Vector:
        return _adapt(costs, self.mutation, self.weak_mutation) / n_genes


def _adapt(costs: Vector, rate: float, weak_rate: float) -> Vector:
    lag = costs - costs.min()
    mean_lag = lag.mean()
    if mean_lag == 0:  # all are the best, and rates of zero would end the search
        return np.full(len(costs), rate)
    return np.where(lag <= mean_lag, rate * lag / mean_lag, weak_rate)
