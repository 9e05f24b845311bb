"""An outcome that is a number."""

from typing import Self

import numpy as np

from gridrun.arrays import Indices, Strings, Vector
from gridrun.core.outcome.base import Quantity, texts

_MOST_RANGES, _SAMPLES_IN_A_RANGE = 4, 10


class Number(Quantity):
    """`values` are the numbers."""

    kind, noun = "number", "a number"
    metric = "r2"
    measures = ("r2", "rmse", "spearman")
    score_names = ("predicted",)
    coarsely, halves = "a low or a high target", ("low target", "high target")

    @classmethod
    def of(cls, labels: Strings) -> Self:
        return cls(np.array(labels.tolist(), float))

    @property
    def labels(self) -> Strings:
        return texts(map(repr, self.values.tolist()))

    @property
    def strata(self) -> Indices:
        n_ranges = np.clip(len(self.values) // _SAMPLES_IN_A_RANGE, 1, _MOST_RANGES)
        return _ranges(self.values, n_ranges)

    @property
    def coarse(self) -> Indices:
        return _ranges(self.values, 2)

    def residuals(self, cohort: Indices | None = None) -> Vector:
        return centred(self.values, cohort)

    def guess(self) -> tuple[int, Vector]:
        return 0, self.values.mean(keepdims=True)

    def columns(self) -> dict[str, np.ndarray]:
        return {"target": self.values}

    def describe(self) -> str:
        return f"a number from {self.values.min():.4g} to {self.values.max():.4g}"

    def obstacle(self, units: Indices, n_folds: int) -> str:
        return "" if np.ptp(self.values) else "has the same target for every sample."


def centred(values: Vector, blocks: Indices | None) -> Vector:
    """Less the mean of each one's block."""
    if blocks is None:
        return values - values.mean()
    return values - np.bincount(blocks, values)[blocks] / np.bincount(blocks)[blocks]


def _ranges(values: Vector, n_ranges: int) -> Indices:
    """Up to so many sets of about one size, lowest first. Equal values share a set."""
    ordered = np.sort(values)
    middles = (ordered.searchsorted(values) + ordered.searchsorted(values, "right") - 1) // 2
    return np.unique(middles * n_ranges // len(values), return_inverse=True)[1]
