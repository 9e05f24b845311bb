import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from gridrun.analysis.bootstrap import bias_corrected, choose, jeffreys_interval, shared_luck
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.metrics.labels import DEFAULT
from gridrun.metrics.trials import Trials
from scripts import calibrate


def trials_of(y, groups, test_fold, redrawn):
    return Trials(DEFAULT, Samples(Classes(y), groups), test_fold, redrawn)


def one_split(y, groups=None):
    return trials_of(y, groups, np.zeros((1, len(y)), int), False)


def test_it_matches_a_plain_loop():
    random, y = np.random.default_rng(1), (np.arange(80) < 30).astype(int)
    predicted = np.where(random.random((20, 80)) < np.linspace(0.6, 0.75, 20)[:, None], y, 1 - y)
    right, left_out = predicted == y, []
    for _ in range(3000):
        drawn = [random.choice(np.flatnonzero(y == c), sum(y == c)) for c in (0, 1)]
        best = sum(right[:, rows].mean(axis=1) for rows in drawn).argmax()
        rest = np.setdiff1d(range(80), np.concatenate(drawn))
        left_out.append(np.mean([right[best, rest[y[rest] == c]].mean() for c in (0, 1)]))

    trials = one_split(y)
    hits = trials.summarise(predicted[:, None])
    assert trials.score(hits) == pytest.approx([balanced_accuracy_score(y, p) for p in predicted])
    _, value, *ends = bias_corrected(trials, hits)
    assert value == pytest.approx(np.mean(left_out), abs=0.008)
    low, high = np.quantile(left_out, [0.025, 0.975])
    high = max(high, jeffreys_interval(trials.score(hits).max(), 4 / (1 / 30 + 1 / 50))[1])
    assert ends == pytest.approx([low, high], abs=0.03)
    assert value < trials.score(hits).max() - 0.04


def test_a_perfect_score_does_not_prove_perfection():
    estimate = bias_corrected(one_split(np.arange(82) % 2), np.ones((3, 82)))
    assert estimate[1:] == pytest.approx((1, stats.beta(82.5, 0.5).ppf(0.025), 1))


def test_samples_that_train_each_others_models_count_as_fewer():
    y, perfect = np.arange(70) % 2, np.ones((1, 70))
    leave_one_out = trials_of(y, None, np.arange(70)[None], False)
    low = bias_corrected(leave_one_out, perfect).low
    assert low == pytest.approx(bias_corrected(one_split(y[:40]), perfect[:, :40]).low)


def test_copies_of_a_patient_and_of_a_repeat_add_no_certainty():
    random, y = np.random.default_rng(0), np.arange(30) % 2
    predicted = np.where(random.random((1, 1, 30)) < 0.8, y, 1 - y)
    plain, patients = one_split(y), one_split(y.repeat(4), np.arange(30).repeat(4))
    repeated = trials_of(y, None, np.zeros((6, 30), int), False)
    expected = bias_corrected(plain, plain.summarise(predicted))
    for trials, copies in ((patients, predicted.repeat(4, 2)), (repeated, predicted.repeat(6, 1))):
        assert bias_corrected(trials, trials.summarise(copies))[1:] == pytest.approx(expected[1:])


def test_fresh_data_in_each_repeat_do_add_certainty():
    y, folds = np.arange(30) % 2, np.arange(25)[:, None].repeat(30, axis=1)
    assert trials_of(y, None, folds, redrawn=False).n_effective == pytest.approx(30)
    assert trials_of(y, None, folds, redrawn=True).n_effective == pytest.approx(750)


def test_every_draw_tests_a_class_of_two():
    counts = one_split((np.arange(20) < 2).astype(int)).resamples
    assert (np.sort(counts[:, :2]) == [0, 2]).all()


def test_luck_is_shared_only_where_samples_train_each_others_models():
    y, folds = np.arange(60) % 2, np.arange(60)[None] % 5
    designs = [
        np.minimum(folds - 4, 0),
        folds,
        folds + 5 * np.arange(9)[:, None],
        np.arange(60)[None],
    ]
    holdout, once, repeated, leave_one_out = (
        shared_luck(trials_of(y, None, d, False)) for d in designs
    )
    assert 0 == holdout < once < repeated < leave_one_out


def test_the_choice_is_the_best_of_the_smallest_within_reach():
    scores, n_genes = np.array([[0.7, 0.86, 0.88, 0.9, 0.9]]), np.array([1, 5, 5, 20, 50])
    assert [choose(scores, n_genes, slack)[0] for slack in (0, 0.05, 0.3)] == [3, 2, 0]


def test_under_leave_one_out_the_headline_needs_the_correction_for_shared_luck():
    grid = calibrate.GRID | {"selector": ["anova", "chi2"], "classifier": ["gnb", "knn"]}
    design = calibrate.Design("leave one out of 30", {"n_samples": 30}, {"cv": "loo"}, grid=grid)
    (_, _, headline, _), _ = calibrate.noise_row(design, range(40))
    assert float(headline.split()[0]) == pytest.approx(0.5, abs=0.05)


def test_on_noise_the_best_cell_flatters_and_the_headline_does_not():
    design = calibrate.Design("small", {"n_genes": 200, "n_samples": 40}, {"repeats": 2})
    (_, best, headline, _), _ = calibrate.noise_row(design, range(25))
    assert float(best) > 0.58
    assert float(headline.split()[0]) == pytest.approx(0.5, abs=0.04)
