"""Each metric's weighted score against scikit-learn, and what the analysis derives from it."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from gridrun.analysis.bootstrap import bias_corrected
from gridrun.core.outcome import Classes, Outcome
from gridrun.core.samples import Samples
from gridrun.metrics.base import Metric, as_metric
from gridrun.metrics.trials import Trials

ORACLES = {
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "accuracy": metrics.accuracy_score,
    "f1": partial(metrics.f1_score, average="macro"),
    "mcc": metrics.matthews_corrcoef,
}


def trials_of(name, y, test_fold):
    return Trials(as_metric(name), Samples(Classes(y)), test_fold, False)


def study(n_classes):
    """Labels, two repeats of three folds, and four draws of weights."""
    random = np.random.default_rng(n_classes)
    y = random.permutation(np.minimum(np.arange(90) // 20, n_classes - 1))
    test_fold = np.array([random.permutation(90) % 3 + 3 * repeat for repeat in range(2)])
    return random, y, test_fold, random.integers(0, 4, (4, 90)).astype(float)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", ORACLES)
def test_weighted_scores_of_labels_are_scikit_learns(name, n_classes):
    random, y, test_fold, weights = study(n_classes)
    predicted = np.where(random.random((3, 2, 90)) < 0.5, y, random.integers(n_classes, size=90))
    predicted[0] = 1
    trials = trials_of(name, y, test_fold)
    expected = [
        [ORACLES[name](np.tile(y, 2), p.ravel(), sample_weight=np.tile(w, 2)) for p in predicted]
        for w in weights
    ]
    ours = trials.metric.score(trials.tests, trials.summarise(predicted), weights)
    np.testing.assert_allclose(ours, expected, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_weighted_auc_is_scikit_learns_within_each_fold(n_classes):
    random, y, test_fold, weights = study(n_classes)
    scores = random.integers(0, 5, (3, 2, 90, n_classes)) + np.eye(n_classes)[y]
    scores += 3 * test_fold[..., None]  # each fold has its own scale

    def expected(scores, w, label):
        areas, pairs = [], []
        for fold in range(6):
            repeats, rows = np.nonzero(test_fold == fold)
            positive, own = y[rows] == label, scores[repeats, rows, label]
            areas.append(metrics.roc_auc_score(positive, own, sample_weight=w[rows]))
            pairs.append(w[rows][positive].sum() * w[rows][~positive].sum())
        return np.average(areas, weights=pairs)

    labels = [1] if n_classes == 2 else range(n_classes)
    trials = trials_of("auc", y, test_fold)
    np.testing.assert_allclose(
        trials.metric.score(trials.tests, trials.summarise(scores), weights),
        [[np.mean([expected(s, w, c) for c in labels]) for s in scores] for w in weights],
    )


@pytest.mark.parametrize("name", ORACLES)
def test_chance_at_nine_to_one_is_the_best_that_any_guess_gets(name):
    y, trials = (np.arange(100) < 10).astype(int), np.zeros((1, 100), int)
    by_guess = [
        ORACLES[name]([0, 0, 1, 1], [0, 1, 0, 1], sample_weight=np.kron([0.9, 0.1], [1 - q, q]))
        for q in np.linspace(0, 1, 11)
    ]
    assert trials_of(name, y, trials).chance == pytest.approx(max(by_guess), abs=1e-9)


def test_standard_errors_are_binomial():
    y, right = (np.arange(100) < 20).astype(int), np.arange(100) % 4 > 0
    predicted = np.where(right, y, 1 - y)[None, None]
    variance = 0.75 * 0.25 / np.array([79, 19])  # of each class's sensitivity
    for name, shares in {"balanced_accuracy": [0.5, 0.5], "accuracy": [0.8, 0.2]}.items():
        trials = trials_of(name, y, np.zeros((1, 100), int))
        error = trials.standard_error(trials.summarise(predicted))
        assert error == pytest.approx(np.sqrt(variance @ np.square(shares)), rel=1e-5)


def test_equal_folds_have_their_own_scores_as_pseudo_values():
    y, test_fold = np.arange(60) % 2, np.arange(60)[None] // 12
    scores = np.random.default_rng(0).normal(size=(60, 2)) + np.eye(2)[y]
    folds = [metrics.roc_auc_score(y[at], scores[at, 1]) for at in np.split(np.arange(60), 5)]
    ours = trials_of("auc", y, test_fold).fold_scores(scores[None, None])
    np.testing.assert_allclose(ours[0], folds)


class Numbers(Outcome):
    strata = property(lambda self: np.zeros(len(self.values), int))


class Rmse(Metric):
    sign, limits = -1, (0, np.inf)

    def summarise(self, tests, predictions):
        return tests.by_trial((predictions - tests.outcome.values) ** 2)

    def score(self, tests, summary, weights):
        return np.sqrt(weights @ summary.T / weights.sum(axis=1, keepdims=True))


def test_the_bootstrap_takes_an_unbounded_loss_on_numbers():
    random = np.random.default_rng(0)
    y = random.normal(size=200)
    predictions = y + random.normal(size=(21, 1, 200)) * np.array([9] + [3] * 20)[:, None, None]
    trials = Trials(Rmse(), Samples(Numbers(y)), np.zeros((1, 200), int), False)
    summary = trials.summarise(predictions)
    _, value, low, high = bias_corrected(trials, summary)
    assert trials.score(summary).min() < value == pytest.approx(3, abs=0.15)
    assert 2 < low < 3 < high < 4
