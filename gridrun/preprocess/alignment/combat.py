"""ComBat (Johnson, Li and Rabinovic 2007), with the training cohorts as the reference."""

import numpy as np

from gridrun.arrays import Matrix, Vector, zero_gaps
from gridrun.core.samples import Samples
from gridrun.preprocess.alignment.centring import MixBlind
from gridrun.preprocess.alignment.reference import REFERENCE_LAYOUT, rows_by_cohort
from gridrun.preprocess.base import VALUES, State
from gridrun.preprocess.summary import summarise

_TOLERANCE = 1e-6
_MOST_ITERATIONS = 1000


class ComBat(MixBlind):
    """Remove each cohort's shift and scale, both shrunk towards their means over the genes.

    The training rows become what `sva::ComBat` makes of them, with parametric priors and no
    covariates. A new cohort is moved to their mean and pooled variance, as with `ref.batch`.
    """

    layout = (*REFERENCE_LAYOUT, VALUES, VALUES)

    def learn(self, X: Matrix, samples: Samples) -> State:
        return *super().learn(X, samples), *pooled(X, samples)

    def move(self, X: Matrix, n_known: int, state: State) -> None:
        mean, deviation = state[-2:]
        X -= mean
        X /= np.where(deviation > 0, deviation, np.nan)
        genes = summarise(X[:n_known])
        shift, scale = np.nan_to_num(genes.mean), np.ones(len(mean))
        if (at := genes.varies).sum() > 1:
            counts = n_known - np.isnan(X[:n_known]).sum(axis=0)
            shift[at], scale[at] = _shrunk(shift[at], genes.variance[at], counts[at])
        X -= shift
        X *= deviation / np.sqrt(scale)
        zero_gaps(X)
        X += mean


def pooled(X: Matrix, samples: Samples) -> tuple[Vector, Vector]:
    """Each gene's mean, and its standard deviation within the cohorts."""
    total, squares, count = np.zeros((3, X.shape[1]))
    for rows in rows_by_cohort(samples):
        genes, n = summarise(part := X[rows]), len(rows) - np.isnan(part).sum(axis=0)
        total += n * np.nan_to_num(genes.mean)
        squares += np.maximum(n - 1, 0) * genes.variance
        count += n
    return total / np.maximum(count, 1), np.sqrt(squares / np.maximum(count, 1))


def _shrunk(shift: Vector, variance: Vector, n: Vector) -> tuple[Vector, Vector]:
    """The posterior means, under normal and inverse gamma priors that are fitted by moments."""
    typical, scatter = variance.mean(), variance.var(ddof=1)
    centre, width = shift.mean(), shift.var(ddof=1)
    if scatter < 1e-20:  # the reference itself, or a copy of it
        return shift, variance * (n - 1) / n
    a, b = 2 + typical**2 / scatter, typical + typical**3 / scatter
    scale = variance
    for _ in range(_MOST_ITERATIONS):
        moved = (width * n * shift + scale * centre) / (width * n + scale)
        squares = (n - 1) * variance + n * (shift - moved) ** 2
        before, scale = scale, (squares / 2 + b) / (n / 2 + a - 1)
        if np.abs(scale / before - 1).max() < _TOLERANCE:
            break
    return moved, scale
