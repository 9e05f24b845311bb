"""The robust signal-to-noise ratio of Hamraz et al. (2023)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.training import Training
from gridrun.kernels.jit import inlined, kernel
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.contrast import contrasted_classes, mean_magnitude, quotient
from gridrun.selectors.statistics.ordering import RowNumbers, ordering


@dataclass(frozen=True, kw_only=True)
class RobustSnr(Filter):
    """The gap between two class medians over the sum of their robust spreads.

    Interpreted from the abstract, and without its greedy subset. The spread is the median absolute
    deviation or the interquartile range. Where ties make both spreads zero, the mean absolute
    deviations from the medians stand in. More classes average each against the rest, and a gene
    with no spread in any class scores infinity.
    """

    cost = 12.0

    spread: Literal["mad", "iqr"] = "mad"

    def score(self, train: Training) -> Vector:
        rows, labels = ordering(train).rows, contrasted_classes(train)
        gap, spread = _gaps_and_spreads(train.X, rows, train.y, labels, self.spread == "iqr")
        return mean_magnitude(train, quotient(gap, spread))


@kernel
def _gaps_and_spreads(
    X: Matrix, rows: RowNumbers, y: Indices, labels: Indices, quartiles: bool
) -> tuple[Matrix, Matrix]:
    n_samples, n_genes = X.shape
    gaps, spreads = np.zeros((len(labels), n_genes)), np.zeros((len(labels), n_genes))
    column, inside, outside = np.zeros(n_samples), np.zeros(n_samples), np.zeros(n_samples)
    for gene in range(n_genes):
        for row in range(n_samples):
            column[row] = X[row, gene]
        for contrast in range(len(labels)):
            label, count = labels[contrast], 0
            for place in range(n_samples):
                row = rows[gene, place]
                inside[count] = outside[place - count] = column[row]  # no branch to mispredict
                count += y[row] == label
            own, rest = inside[:count], outside[: n_samples - count]
            gaps[contrast, gene] = _quantile(own, 0.5) - _quantile(rest, 0.5)
            spread = _iqr(own) + _iqr(rest) if quartiles else _mad(own) + _mad(rest)
            spreads[contrast, gene] = spread or _mean_deviation(own) + _mean_deviation(rest)
    return gaps, spreads


@inlined
def _quantile(ascending: Vector, share: float) -> float:
    position = share * (len(ascending) - 1)
    below = int(position)
    above = min(below + 1, len(ascending) - 1)
    return ascending[below] + (position - below) * (ascending[above] - ascending[below])


@inlined
def _iqr(ascending: Vector) -> float:
    return _quantile(ascending, 0.75) - _quantile(ascending, 0.25)


@inlined
def _mad(ascending: Vector) -> float:
    # The k values nearest the median are adjacent, so the k-th deviation is the least reach of any
    # window of k. An even count averages the two middle deviations.
    median, count = _quantile(ascending, 0.5), len(ascending)
    total = 0.0
    for width in ((count - 1) // 2, count // 2):
        reach = np.inf
        for low in range(count - width):
            reach = min(reach, max(median - ascending[low], ascending[low + width] - median))
        total += reach
    return total / 2


@inlined
def _mean_deviation(ascending: Vector) -> float:
    median, total = _quantile(ascending, 0.5), 0.0
    for value in ascending:
        total += abs(value - median)
    return total / len(ascending)
