"""The chi-square score as scikit-learn defines it."""

from dataclasses import dataclass

from gridrun.arrays import Vector
from gridrun.core.training import Training, between_classes
from gridrun.selectors.base import Filter


@dataclass(frozen=True, kw_only=True)
class Chi2(Filter):
    """How far each class's summed expression is from its share of the gene's total."""

    needs_non_negative = True

    def score(self, train: Training) -> Vector:
        between = between_classes(train)
        return between.squares / between.grand_mean
