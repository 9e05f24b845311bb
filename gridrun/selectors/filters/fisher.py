"""The Fisher score."""

from dataclasses import dataclass

from gridrun.arrays import Vector
from gridrun.core.training import Training, between_classes, moments
from gridrun.selectors.base import Filter


@dataclass(frozen=True, kw_only=True)
class Fisher(Filter):
    """Scatter between the classes over scatter within them, which orders genes as ANOVA does."""

    def score(self, train: Training) -> Vector:
        return between_classes(train).squares / moments(train).squares.sum(axis=0)
