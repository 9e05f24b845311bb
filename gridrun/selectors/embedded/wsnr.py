"""The weighted signal-to-noise ratio of Hamraz et al. (2023)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Vector
from gridrun.core.method import Positive
from gridrun.core.training import Training
from gridrun.selectors.base import Filter
from gridrun.selectors.embedded.hyperplanes import standardised_weights
from gridrun.selectors.filters.snr import signed_snr
from gridrun.selectors.statistics.contrast import noiseless


@dataclass(frozen=True, kw_only=True)
class WeightedSnr(Filter):
    """A gene's weight in a support vector machine × its signal-to-noise ratio.

    Interpreted: the machine is linear, on z-scored genes, and the product's magnitude is used.
    With `signed`, both factors face the same class, and a gene on which they disagree scores below
    zero. More classes average the score of each against the rest.
    """

    cost = 10.0

    C: Positive = 1.0
    signed: bool = False

    def score(self, train: Training) -> Vector:
        products = standardised_weights(train, self.C) * signed_snr(train)
        by_contrast = products if self.signed else np.abs(products)
        return np.where(noiseless(train), np.inf, by_contrast.mean(axis=0))
