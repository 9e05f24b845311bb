"""The elastic net's path, and the classifier and the selector that follow it."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from gridrun.classifiers.elastic_path import SHARES, elastic_path
from gridrun.classifiers.plugin import as_classifier
from gridrun.classifiers.tuned import inner_splits
from gridrun.core.training import Training
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted


def standardised(train):
    """The scaler, the scaled rows, their weights, and the least L1 penalty that keeps all out."""
    weights = compute_sample_weight("balanced", train.y) / len(train.y)
    scaler = StandardScaler().fit(train.X, sample_weight=weights)
    Z = scaler.transform(train.X)
    return scaler, Z, weights, np.abs((np.eye(len(train.counts))[train.y].T * weights) @ Z).max()


def saga(train, share, l1_ratio=0.5):
    scaler, Z, weights, entry = standardised(train)
    model = LogisticRegression(
        C=l1_ratio / (share * entry), l1_ratio=l1_ratio, solver="saga", tol=1e-7, max_iter=10**5
    )
    return scaler, model.set_params(random_state=0).fit(Z, train.y, sample_weight=weights)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("share", "l1_ratio"), [(0.5, 1.0), (0.1, 0.5), (0.005, 0.1)])
def test_probabilities_are_scikit_learns(share, l1_ratio, n_classes):
    train, test = planted(40, 30, n_classes, shift=1.0), planted(20, 30, n_classes, seed=1).X
    scaler, model = saga(train, share, l1_ratio)
    ours = as_classifier("elastic_net", penalty=share, l1_ratio=l1_ratio).classify(train, test)
    np.testing.assert_allclose(ours.scores, model.predict_proba(scaler.transform(test)), atol=3e-3)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("skewed", [False, True])
def test_every_step_is_an_optimum_over_all_the_genes(skewed, n_classes):
    data = planted(60, 2000, n_classes, shift=1.0)
    X = data.X + np.random.default_rng(1).normal(size=(60, 1))
    train = Training.of(np.exp(3 * X) if skewed else X, data.y)
    _, Z, weights, entry = standardised(train)
    for share, step in zip(SHARES, elastic_path(train, 0.5), strict=True):
        logits = train.X[:, step.genes] @ step.weights + step.intercepts
        fitted = softmax(np.pad(logits, [(0, 0), (n_classes - logits.shape[1], 0)]), axis=1)
        residuals = (np.eye(n_classes)[train.y] - fitted)[:, -logits.shape[1] :]
        coefficients = np.zeros((2000, logits.shape[1]))
        coefficients[step.genes] = step.coefficients
        pulls = (Z.T * weights) @ residuals / (share * entry) - coefficients
        np.testing.assert_allclose(
            pulls, np.where(coefficients, np.sign(coefficients), pulls.clip(-1, 1)), atol=3e-3
        )


def test_the_penalty_has_the_least_inner_log_loss():
    train = planted(50, 20, shift=0.8)
    splits = inner_splits(train, 3)

    def loss(share):
        classify = as_classifier("elastic_net", penalty=share).classify
        scores = np.empty((50, 2))
        for trained, tested in splits:
            scores[tested] = classify(train.rows(trained), train.X[tested]).scores
        return log_loss(train.y, scores, sample_weight=compute_sample_weight("balanced", train.y))

    best = as_classifier("elastic_net", folds=3).best_penalty(train)
    assert SHARES[-1] < best < SHARES[0]
    assert loss(best) <= min(map(loss, SHARES[::5])) + 1e-6


@pytest.mark.parametrize("n_classes", [2, 3])
def test_genes_rank_as_they_enter_scikit_learns_models(n_classes):
    train = planted(40, 30, n_classes, shift=1.0)
    ranking = as_selector("elastic_net").select(train, 30).tolist()
    for share in SHARES[[4, 12, 20]]:
        entered = np.flatnonzero(saga(train, share)[1].coef_.any(axis=0))
        assert set(ranking[: len(entered)]) == set(entered)


@pytest.mark.filterwarnings("error")
def test_classes_of_one_sample():
    classify, y = as_classifier("elastic_net").classify, np.arange(3)
    assert classify(Training.of(np.eye(3, 8), y), np.eye(3, 8)).labels.tolist() == [0, 1, 2]
    np.testing.assert_allclose(
        classify(Training.of(np.ones((3, 8)), y), np.eye(3, 8)).scores, 1 / 3
    )


@pytest.mark.parametrize("seed", [2, 4])
def test_outliers_and_rare_classes_do_not_make_the_path_diverge(seed):
    """At the optimum the loss plus the penalty is below the loss of guessing."""
    y = np.repeat([0, 1, 2], [196, 3, 1])
    train = Training.of(np.random.default_rng(seed).standard_cauchy((200, 50)) ** 3, y)
    *_, last = elastic_path(train, 1)
    assert SHARES[-1] * standardised(train)[-1] * np.abs(last.coefficients).sum() < np.log(3)
