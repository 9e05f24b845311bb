"""Simulated annealing."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Mask, Matrix, Vector
from gridrun.core.method import Count, Fraction, NonNegative
from gridrun.kernels.jit import kernel
from gridrun.selectors.search.loop import Moves, Population, Record, Search


@dataclass(frozen=True, kw_only=True)
class Annealing(Search):
    """Independent chains add, drop or swap a gene, and accept a worse subset less and less."""

    population: Population = 10
    iterations: Count = 300
    temperature: NonNegative = 0.02  # about the cost of one more mistake in fifty samples
    cooling: Fraction = 0.93

    def moves(
        self, subsets: Mask, costs: Vector, record: Record, random: np.random.Generator
    ) -> Moves:
        temperature = self.temperature
        while True:
            trials = neighbours(subsets, random.random((len(subsets), 3)))
            trial_costs = yield trials
            # The same as accepting with a chance of exp(-rise / temperature), and safe at zero.
            accepted = trial_costs - costs <= temperature * random.standard_exponential(len(costs))
            subsets = np.where(accepted[:, None], trials, subsets)
            costs = np.where(accepted, trial_costs, costs)
            temperature *= self.cooling


@kernel
def neighbours(subsets: Mask, draws: Matrix) -> Mask:
    """One move from each subset. Its draws choose the move, the gene to add and the one to drop."""
    trials = subsets.copy()
    n_subsets, n_genes = subsets.shape
    for row in range(n_subsets):
        size = 0
        for gene in range(n_genes):
            size += subsets[row, gene]
        move = draws[row, 0]  # by thirds: add, swap, drop
        to_add = int(draws[row, 1] * (n_genes - size)) if move < 2 / 3 else -1
        to_drop = int(draws[row, 2] * size) if move >= 1 / 3 else -1
        for gene in range(n_genes):
            if subsets[row, gene]:
                trials[row, gene] = to_drop != 0
                to_drop -= 1
            else:
                trials[row, gene] = to_add == 0
                to_add -= 1
    return trials
