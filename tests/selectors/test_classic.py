import numpy as np
import pytest
from sklearn.feature_selection import chi2, f_classif

from gridrun.core.training import Training
from gridrun.selectors.base import best_first, scores, select
from gridrun.selectors.multivariate.consensus import resamples
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(("name", "oracle"), [("anova", f_classif), ("chi2", chi2)])
def test_scores_are_scikit_learns(name, oracle, n_classes):
    train = planted(47, 300, n_classes)
    expected = oracle(train.X, train.y)[0]
    np.testing.assert_allclose(scores(train, as_selector(name)), expected, rtol=1e-7, atol=1e-10)


def test_anova_is_not_upset_by_a_large_offset():
    train = planted()
    shifted = scores(Training.of(train.X + 1e8, train.y), as_selector("anova"))
    np.testing.assert_allclose(shifted, f_classif(train.X, train.y)[0], atol=1e-4)


def test_equal_scores_rank_by_column():
    assert best_first(np.array([1.0, 3, 2, 3, 2, 2]), 4).tolist() == [1, 3, 2, 4]


@pytest.mark.parametrize("size", [1, 30, 200, 1000])
def test_the_best_are_found_wherever_they_lie(size):
    random = np.random.default_rng(0)
    for values in (random.random(1000), random.integers(3, size=1000), np.arange(1000) % 8 == 0):
        expected = np.argsort(-1.0 * values, kind="stable")[:size]
        np.testing.assert_array_equal(best_first(1.0 * values, size), expected)


def test_consensus_sums_reciprocal_ranks_over_resamples_that_keep_groups_whole():
    data = planted(60, 50, shift=0.7)
    groups = 2 * (np.arange(60) // 3) + data.y
    train = Training.of(data.X, data.y, 4, groups)
    points, n_rows = np.zeros(50), 0
    for _, part in zip(range(5), resamples(train, 5), strict=False):
        assert np.isin(groups, part.groups).sum() == len(part.y)
        n_rows += len(part.y)
        for oracle in (f_classif, chi2):
            points += 1 / (10 + np.argsort(np.argsort(-oracle(part.X, part.y)[0])))
    assert n_rows == 4 * 60
    consensus = as_selector("consensus", members=["anova", "chi2"])
    assert select(consensus, train, 12).tolist() == np.argsort(-points)[:12].tolist()
