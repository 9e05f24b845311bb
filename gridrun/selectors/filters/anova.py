"""The one-way analysis of variance."""

from dataclasses import dataclass

from gridrun.arrays import Vector
from gridrun.core.training import Training, between_classes, moments
from gridrun.selectors.base import Filter


@dataclass(frozen=True, kw_only=True)
class Anova(Filter):
    """The F statistic: variance between the classes over variance within them."""

    def score(self, train: Training) -> Vector:
        n_samples, n_classes = len(train.y), len(train.counts)
        between = between_classes(train).squares / (n_classes - 1)
        within = moments(train).squares.sum(axis=0) / max(n_samples - n_classes, 1)
        return between / within
