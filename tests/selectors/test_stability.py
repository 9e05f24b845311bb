"""Stability selection keeps to its false-discovery rate."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pytest
from scipy import stats

from gridrun.core.training import Training
from gridrun.selectors.base import select
from gridrun.selectors.filters.anova import Anova
from gridrun.selectors.multivariate.consensus import resamples
from gridrun.selectors.multivariate.stability import Stability, _donors
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted

QUICK = as_selector("stability", resamples=2)


@pytest.mark.parametrize("kind", ["correlated genes", "patients"])
def test_noise_seldom_gives_a_gene(kind):
    y, n_selecting = np.arange(36) // 18, 0
    groups = np.arange(36) // 3 if kind == "patients" else None
    for seed in range(20):
        random = np.random.default_rng(seed)
        if groups is None:
            shared = random.normal(size=(36, 5)).repeat(20, axis=1)
        else:
            shared = random.normal(size=(12, 100))[groups]
        X = 3 * shared + random.normal(size=(36, 100))
        n_selecting += len(select(QUICK, Training.of(X, y, seed, groups), 20)) > 0
    assert n_selecting <= stats.binom.ppf(0.95, 20, 0.1)


def test_planted_genes_are_found_with_few_others():
    found = [select(QUICK, planted(60, 200, 2, 20, 1.5, seed), 60) for seed in range(8)]
    assert np.mean([np.mean(genes < 180) for genes in found]) <= 0.1
    assert np.mean([np.sum(genes >= 180) for genes in found]) >= 18


def test_sizes_share_the_work():
    calls = []

    @dataclass(frozen=True, kw_only=True)
    class Counted(Anova):
        def score(self, train):
            calls.append(len(train.y))
            return super().score(train)

    selector, train = Stability(base=Counted(), fdr=0.2, resamples=2), planted(40, 50, shift=3)
    assert select(selector, train, 3).tolist() == select(selector, train, 40)[:3].tolist()
    assert calls == [20] * 20


def test_decoys_swap_whole_patients_and_shuffle_within_pairs():
    groups = np.array([5, 1, 5, 1, 2, 2, 2, 3, 8, 8, 9, 9])
    y = np.array([0, 1, 0, 1, 0, 0, 0, 1, 0, 1, 0, 1])
    samples, random = Training.of(np.ones((12, 1)), y, 0, groups).samples, np.random.default_rng(0)
    draws = np.array([_donors(samples, random) for _ in range(50)])
    for givers in groups[draws]:
        assert len(set(zip(groups, givers, strict=True))) == len(set(givers)) == 6
    assert set(groups[draws[:, 0]]) == {1, 5}
    assert set(groups[draws[:, 4]]) == {2, 3}
    assert set(map(tuple, draws[:, 8:10].tolist())) == {(8, 9), (9, 8)}


def test_a_class_that_one_patient_holds_is_in_every_half_with_all_of_that_patient():
    y, groups = np.r_[np.arange(18) % 2, 0, 2], np.arange(20) // 2
    for half in islice(resamples(Training.of(np.ones((20, 1)), y, 0, groups), 2), 6):
        assert set(half.y) == {0, 1, 2}
        assert set(np.bincount(half.groups)) <= {0, 2}
