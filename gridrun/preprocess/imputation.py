"""Filling in missing values."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Matrix
from gridrun.preprocess.base import State, Step


@dataclass(frozen=True, kw_only=True)
class ImputeMean(Step):
    """Fill a gap with the gene's training mean. A gene with no training value becomes 0."""

    imputes = True
    takes_missing = True

    def fit(self, X: Matrix) -> State:
        seen = ~np.isnan(X)
        n_seen = seen.sum(axis=0)
        mean = X.sum(axis=0, where=seen) / np.maximum(n_seen, 1)
        # Rounding must not make a gene vary whose known values are all equal.
        mean = mean.clip(np.fmin.reduce(X), np.fmax.reduce(X))
        return (mean,)

    def apply(self, X: Matrix, state: State) -> None:
        (mean,) = state
        np.copyto(X, mean, where=np.isnan(X))
        X[:, np.isnan(mean)] = 0
