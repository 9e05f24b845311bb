"""Scores from the sums of squares between and within the classes: ANOVA, Fisher and chi-square."""

from dataclasses import dataclass

from gridrun.arrays import Vector
from gridrun.core.training import Training, between_classes, moments
from gridrun.selectors.base import Filter


@dataclass(frozen=True, kw_only=True)
class Anova(Filter):
    """One-way ANOVA's F statistic: variance between the classes over variance within them."""

    def score(self, train: Training) -> Vector:
        n_samples, n_classes = len(train.y), len(train.counts)
        between = between_classes(train).squares / (n_classes - 1)
        within = moments(train).squares.sum(axis=0) / max(n_samples - n_classes, 1)
        return between / within


@dataclass(frozen=True, kw_only=True)
class Fisher(Filter):
    """Scatter between the classes over scatter within them, which orders genes as ANOVA does."""

    def score(self, train: Training) -> Vector:
        return between_classes(train).squares / moments(train).squares.sum(axis=0)


@dataclass(frozen=True, kw_only=True)
class Chi2(Filter):
    """scikit-learn's score: how far each class's sum is from its share of the gene's total."""

    needs_non_negative = True

    def score(self, train: Training) -> Vector:
        between = between_classes(train)
        return between.squares / between.grand_mean
