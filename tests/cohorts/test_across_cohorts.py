"""The selector that favours genes on which the cohorts agree."""

import numpy as np
import pytest

from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.selectors.filters.round_robin import moderated_deviations
from gridrun.selectors.plugin import as_selector

SELECTOR = as_selector("across_cohorts")


def training(mixes=(0.5, 0.5, 0.5), n=100):
    cohort = np.repeat(range(len(mixes)), n)
    y = (np.arange(len(cohort)) % n < n * np.array(mixes)[cohort]).astype(np.int64)
    X = np.random.default_rng(0).normal(size=(len(y), 30))
    return Training(X, Samples(Classes(y), None, cohort)), X, y, cohort


def test_it_pools_the_gaps_as_dersimonian_and_laird_do():
    train, X, y, cohort = training((0.2, 0.5, 0.7, 0.4))
    X[:, :10] += np.random.default_rng(1).normal(0.5, 0.5, (4, 10))[cohort] * y[:, None]
    expected = []
    for gene, deviation in zip(X.T, moderated_deviations(train), strict=True):
        sides = [[gene[(cohort == c) & (y == k)] for k in (0, 1)] for c in range(4)]
        gaps = np.array([(b.mean() - a.mean()) / deviation for a, b in sides])
        w = np.array([1 / (1 / len(a) + 1 / len(b)) for a, b in sides])
        q = np.sum(w * (gaps - np.average(gaps, weights=w)) ** 2)
        between = max(0, (q - 3) / (w.sum() - (w**2).sum() / w.sum()))
        pooled = np.average(gaps, weights=1 / (1 / w + between))
        expected.append(abs(pooled) / np.sqrt(1 + 10 * between))
    assert SELECTOR.merits(train)[0] == pytest.approx(expected)


def test_a_gene_that_agrees_beats_a_stronger_one_that_does_not():
    train, X, y, cohort = training()
    X[:, 0] += np.array([3, 3, -0.5])[cohort] * y
    X[:, 1] += 0.7 * y
    assert as_selector("anova").select(train, 1).tolist() == [0]
    assert SELECTOR.select(train, 1).tolist() == [1]


def test_a_gene_that_marks_a_cohort_is_not_taken_for_one_that_marks_its_larger_class():
    train, X, y, cohort = training((0.1, 0.9, 1))
    X[:, 0] += 5 * (cohort > 0)
    X[:, 1] += y
    assert as_selector("anova").select(train, 1).tolist() == [0]
    assert SELECTOR.select(train, 1).tolist() == [1]
