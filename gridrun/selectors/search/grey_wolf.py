"""The binary grey wolf optimiser (Mirjalili et al. 2014; bGWO2 of Emary et al. 2016)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Mask, Matrix, Vector
from gridrun.kernels.jit import kernel
from gridrun.selectors.search.loop import Moves, Record, Search

Draws = NDArray[np.uint16]
_DRAW_LEVELS = 2**16


@dataclass(frozen=True, kw_only=True)
class GreyWolf(Search):
    """Each wolf moves towards the three best subsets so far, straying less as time goes on."""

    def moves(
        self, subsets: Mask, costs: Vector, record: Record, random: np.random.Generator
    ) -> Moves:
        while True:
            leaders = record.leaders.take(range(3), axis=0, mode="wrap")
            # Six draws for each gene of each wolf: cutting words in four makes them cheap.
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
