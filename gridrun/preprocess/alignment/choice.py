"""Whether cohorts need aligning, which decides what `preprocess=auto` stands for."""

import numpy as np
from scipy.special import chdtri

from gridrun.arrays import Matrix, Vector
from gridrun.preprocess.auto import Steps
from gridrun.preprocess.summary import summarise

ALIGNING: Steps = [{"option": "log_by_cohort"}, {"option": "align"}, {"option": "minmax"}]

_HARMLESS = 0.15  # the variance of the genes' shifts, in squared standard deviations
_FALSE_ALARMS = 0.001  # were the genes independent
_FEWEST_SHIFTED = 1 / 3  # of the genes: fewer never count as a shift, however far off they are


def is_shifted(offsets: Vector, *sizes: int, n_fitted: int = 0) -> bool:
    """Whether a cohort's means are further off than sampling explains, in many of its genes.

    `offsets` are in standard deviations, between means of as many samples as `sizes` gives.
    `n_fitted` is the number of directions that were taken out of them.
    """
    squares = offsets[np.isfinite(offsets)] ** 2
    if (degrees := len(squares) - n_fitted) < 1:
        return False
    by_chance = max(chdtri(degrees, _FALSE_ALARMS) / degrees, 2) * sum(1 / n for n in sizes)
    allowed = (_HARMLESS + by_chance) * degrees / len(squares)
    return bool(np.minimum(squares, allowed / _FEWEST_SHIFTED).mean() > allowed)


def differ(X: Matrix, other: Matrix) -> bool:
    """Whether `other` is shifted against `X`."""
    genes = summarise(X)
    deviations = np.where(genes.varies, np.sqrt(genes.variance), np.nan)
    return is_shifted((summarise(other).mean - genes.mean) / deviations, len(X), len(other))
