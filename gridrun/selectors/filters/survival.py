"""Each gene by itself against survival. Samples are compared only within their cohort."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Vector
from gridrun.core.outcome import Survival, risk_sets
from gridrun.core.training import Training, prominence
from gridrun.kernels.risk_sets import count_pairs, expected_events, ranks_in_blocks, score_tests
from gridrun.selectors.base import Filter

_VALUES_AT_ONCE = 2**16


@dataclass(frozen=True, kw_only=True)
class CoxScore(Filter):
    """The score test of Cox's (1972) model on one gene, with Breslow's ties: a chi-square."""

    outcomes = (Survival,)

    def score(self, train: Training) -> Vector:
        sets = risk_sets(train.samples.outcome, train.samples.cohort)
        expected, _ = expected_events(sets, np.zeros(len(train.y)))
        return score_tests(sets, expected, *train.unscaled) ** 2


@dataclass(frozen=True, kw_only=True)
class ModeratedCox(CoxScore):
    """The root of the score test, times the gene's spread over that plus the median spread.

    As in SAM (Tusher et al. 2001), this holds back the genes that hardly vary.
    """

    def score(self, train: Training) -> Vector:
        return np.sqrt(super().score(train)) * prominence(train)


@dataclass(frozen=True, kw_only=True)
class Concordance(Filter):
    """How far from 0.5 Harrell's concordance is, with the gene's values as the risks."""

    cost = 60.0
    outcomes = (Survival,)

    def score(self, train: Training) -> Vector:
        sets, ones = risk_sets(train.samples.outcome, train.samples.cohort), np.ones(len(train.y))
        step = max(8, _VALUES_AT_ONCE // len(ones))
        blocks = (train.X[:, start : start + step].T for start in range(0, train.n_genes, step))
        shares = [count_pairs(sets, ranks_in_blocks(sets, X), ones[:, None], ones) for X in blocks]
        return abs(np.nan_to_num(np.concatenate(shares)[:, 0] - 0.5)).round(12)
