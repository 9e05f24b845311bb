"""Concordance of risks with survival. Two folds' risks are on different scales, never compared."""

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.outcome import Outcome, Survival, risk_sets
from gridrun.kernels.risk_sets import count_pairs, ranks_in_blocks
from gridrun.metrics.base import Metric, Tests


class Harrell(Metric):
    """As in R's `concordance`, equal risks count as half, and events at one time not at all."""

    title = "concordance"
    meaning = (
        "the chance that, of two samples in one fold, the one with the earlier event has the "
        "higher risk"
    )
    form, needs, outcomes = ".3f", "score", (Survival,)

    def chance(self, outcome: Outcome) -> float:
        return 0.5

    def obstacle(self, tests: Tests) -> str:
        tied = self.summarise(tests, np.zeros((1, len(tests.fold), 1)))
        has_pairs = not np.isnan(self.score(tests, tied, np.ones((1, len(tests.starts))))).any()
        if has_pairs and np.median(np.bincount(tests.fold)[tests.fold]) > 1:
            return ""
        return (
            "it compares an event with the later times in its fold, and these folds have too few. "
            "Run with cv=stratified"
        )

    def summarise(self, tests: Tests, predictions: np.ndarray) -> np.ndarray:
        """Each risk's rank in its fold, or 0 throughout where one is missing."""
        risks, sets = predictions[..., 0], risk_sets(tests.outcome, tests.fold)
        return ranks_in_blocks(sets, risks) * ~np.isnan(risks).any(axis=1)[:, None]

    def score(self, tests: Tests, summary: np.ndarray, weights: Matrix) -> Matrix:
        sets = risk_sets(tests.outcome, tests.fold)
        by_place = np.ascontiguousarray(weights.T[tests.trial[sets.rows]], float)
        shares = count_pairs(sets, np.maximum(summary, 1), by_place, self.leads(tests)[sets.rows])
        return np.where(summary[:, 0] > 0, shares.T, np.nan)

    def leads(self, tests: Tests) -> Vector:
        """The weight of the pairs in which each test is the earlier event."""
        return np.ones(len(tests.fold))

    def n_effective(self, sizes: Indices) -> float:
        """Only events add information, and they are the first stratum."""
        return float(2 * sizes[0])


class Uno(Harrell):
    """Uno et al. (2011), as R's `timewt = "n/G2"`. The tested samples give the censoring."""

    title = "censoring-weighted concordance"
    meaning = f"{Harrell.meaning}, with late events weighted up for those lost to censoring"

    def leads(self, tests: Tests) -> Vector:
        time, event = tests.outcome.values[tests.starts].T
        times, at, n_ended = np.unique(time, return_inverse=True, return_counts=True)
        n_censored, n_later = np.bincount(at, 1 - event), len(time) - n_ended.cumsum()
        followed = np.cumprod(1 - n_censored / np.maximum(n_later + n_censored, 1))
        return np.append(1, followed)[times.searchsorted(tests.outcome.values[:, 0])] ** -2.0
