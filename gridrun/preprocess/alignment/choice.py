"""Whether cohorts need aligning, which decides what `preprocess=auto` stands for."""

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.preprocess.auto import Steps
from gridrun.preprocess.summary import summarise

ALIGNING: Steps = [{"option": "log_by_cohort"}, {"option": "align"}, {"option": "minmax"}]

_HARMLESS = 0.15  # the variance of the genes' shifts, in squared standard deviations
_MEDIAN_SQUARE = 0.455  # of a standard normal value


def is_shifted(offsets: Vector, *sizes: int) -> bool:
    """Whether a cohort's means are further off than sampling explains, in most of its genes.

    `offsets` are in standard deviations, between means of as many samples as `sizes` gives.
    """
    squares = offsets[np.isfinite(offsets)] ** 2
    allowed = _HARMLESS + 2 * sum(1 / size for size in sizes)
    return len(squares) > 0 and bool(np.median(squares) > _MEDIAN_SQUARE * allowed)


def differ(X: Matrix, other: Matrix) -> bool:
    """Whether `other` is shifted against `X`."""
    genes = summarise(X)
    deviations = np.where(genes.varies, np.sqrt(genes.variance), np.nan)
    return is_shifted((summarise(other).mean - genes.mean) / deviations, len(X), len(other))
