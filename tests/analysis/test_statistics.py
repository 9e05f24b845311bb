from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from gridrun.analysis import corrected_t_test, friedman, nogueira, rank_scores, win_tie_loss
from gridrun.analysis.bootstrap import jeffreys_interval
from gridrun.analysis.statistics import holm, jaccard, roc_curve
from gridrun.core.errors import InputError


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_corrected_test_is_the_paired_one_with_a_wider_variance(random):
    first, second = random.normal(0.8, 0.1, (2, 25))
    plain = stats.ttest_rel(first, second)
    assert corrected_t_test(first, second, 0)[1:] == pytest.approx(plain[:2])
    t = plain.statistic / np.sqrt(1 + 25 / 4)
    assert corrected_t_test(first, second, 1 / 4)[1:] == pytest.approx(
        (t, 2 * stats.t.sf(abs(t), 24))
    )


def test_no_spread_and_one_fold_prove_nothing():
    assert corrected_t_test([1, 1, 1], [1, 1, 1], 0.5).p == 1
    assert corrected_t_test([1, 1, 1], [0.9, 0.9, 0.9], 0.5).p == stats.binomtest(3, 3).pvalue
    assert np.isnan(corrected_t_test([1], [0], 0.5).p)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])


@pytest.mark.parametrize("k", [3, 4, 10, 40])
def test_friedman_and_nemenyi_match_scipy(random, k):
    scores = random.normal(size=(14, k)).round(1)  # with ties
    ours = friedman(scores)
    assert ours[1:3] == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))
    assert ours.mean_ranks == pytest.approx(stats.rankdata(-scores, axis=1).mean(axis=0))
    q = stats.studentized_range.ppf(0.95, k, np.inf) / np.sqrt(2)
    assert ours.critical_difference == pytest.approx(q * np.sqrt(k * (k + 1) / (6 * 14)))


def test_friedman_with_nothing_to_tell_apart():
    assert friedman(np.ones((5, 3))).p == 1
    with pytest.raises(InputError, match="two or more methods"):
        friedman(np.ones((5, 1)))


def test_wins_ties_and_losses_leave_out_missing_scores():
    scores = [[0.9, 0.8, np.nan], [0.3, 0.1 + 0.2, 0.1], [0.5, 0.6, 0.1], [0.7, 0.6, 0.8]]
    assert win_tie_loss(scores)[0, 1:].tolist() == [[2, 1, 1], [2, 0, 1]]
    ranking = rank_scores(pd.DataFrame(scores, columns=[*"abc"]))
    assert ranking.mean_ranks.to_dict() == {"a": 1.375, "b": 1.625}
    assert ranking.record.loc["c", "a"].tolist() == [1, 0, 2]


def test_nogueira_is_kunchevas_index_at_a_fixed_size(random):
    picks = [random.choice(25, 10, replace=False) for _ in range(6)]
    shared = np.mean([len(set(a) & set(b)) for a, b in combinations(picks, 2)])
    assert nogueira(picks, 100) == pytest.approx((shared * 100 - 10**2) / (10 * 90))


def test_nogueira_is_fleiss_kappa_at_any_size():
    picks = np.array([[0, 1, 2, -1], [0, 1, -1, -1], [0, 2, 3, 4]])
    yes = np.array([3, 2, 2, 1, 1, 0, 0, 0])
    agreement = np.mean((yes * (yes - 1) + (3 - yes) * (2 - yes)) / 6)
    chance = (9 / 24) ** 2 + (15 / 24) ** 2
    assert nogueira(picks, 8) == pytest.approx((agreement - chance) / (1 - chance))
    assert np.isnan(nogueira(picks[:1], 8))


def test_jaccard_matches_sets():
    picks = np.array([[[0, 1, 2], [3, 4, -1]], [[1, 2, 4], [4, -1, -1]]])
    assert jaccard(picks, 5).tolist() == [[1, 0.5], [0.5, 1]]


def test_roc_matches_scikit_learn(random):
    positive = random.random(80) < 0.3
    scores = (random.normal(size=80) + positive).round(1)
    ours, theirs = (
        roc_curve(positive, scores),
        metrics.roc_curve(positive, scores, drop_intermediate=False),
    )
    np.testing.assert_allclose(ours[:2], theirs[:2])
    assert ours.auc == pytest.approx(metrics.roc_auc_score(positive, scores))


@pytest.mark.parametrize("right", [0, 40, 83])
def test_jeffreys_interval_matches_scipy(right):
    low, high = stats.beta(right + 0.5, 83 - right + 0.5).interval(0.95)
    expected = (0 if right == 0 else low, 1 if right == 83 else high)
    assert jeffreys_interval(right / 83, 83) == pytest.approx(expected)
