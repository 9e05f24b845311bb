"""The signal-to-noise ratio of Golub et al. (1999)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.core.training import Training
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.contrast import contrasts, mean_magnitude, quotient


@dataclass(frozen=True, kw_only=True)
class Snr(Filter):
    """The gap between two class means over the sum of their standard deviations.

    Interpreted: more classes average the magnitude of each against the rest, a class of one sample
    borrows the other side's deviation, and a gene with no spread in any class scores infinity.
    """

    def score(self, train: Training) -> Vector:
        return mean_magnitude(train, signed_snr(train))


def signed_snr(train: Training) -> Matrix:
    """Contrasts × genes, positive where the contrast's class is higher. May be infinite."""
    sides = contrasts(train)
    return quotient(sides.difference, np.sqrt(sides.variance) + np.sqrt(sides.rest_variance))
