"""Genes by their weight in the blend of ridge regression and the elastic net."""

from dataclasses import dataclass

from gridrun.arrays import Vector
from gridrun.classifiers.blend import blend
from gridrun.core.outcome import Number
from gridrun.core.training import Training
from gridrun.selectors.base import Filter


@dataclass(frozen=True, kw_only=True)
class BlendWeight(Filter):
    """The magnitude of each standardised gene's weight in the classifier `blend` on all genes."""

    cost = 200.0
    outcomes = (Number,)

    def score(self, train: Training) -> Vector:
        return abs(blend(train)[0])
