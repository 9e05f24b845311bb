import pickle

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from gridrun.classifiers.plugin import as_classifier
from gridrun.classifiers.tuned import inner_splits
from gridrun.core.errors import InputError
from gridrun.core.training import Training
from tests.helpers import planted


@pytest.mark.parametrize("seed", range(3))
def test_the_winner_is_that_of_scikit_learns_cross_validation(seed):
    train = planted(47, 30, n_classes=3, shift=1.5, seed=seed)
    models = [SVC(kernel=k, C=C) for k in ("linear", "rbf") for C in (0.1, 1, 10, 100)]
    splits = inner_splits(train, 5)
    predictions = [cross_val_predict(m, train.X, train.y, cv=splits) for m in models]
    scores = [round(balanced_accuracy_score(train.y, p), 9) for p in predictions]
    expected = models[np.argmax(scores)].fit(train.X, train.y)
    test = planted(20, 30, n_classes=3, seed=9).X
    actual = as_classifier(
        "svm_tuned",
        estimator={"_target_": "sklearn.svm.SVC"},
        grid={"kernel": ["linear", "rbf"], "C": [0.1, 1, 10, 100]},
    ).classify(train, test)
    np.testing.assert_allclose(actual.scores, expected.decision_function(test))


def test_tuning_does_not_reward_ignoring_a_rare_class():
    y = (np.arange(100) < 10).astype(int)
    X = np.random.default_rng(0).normal(size=(100, 1)) + 1.5 * y[:, None]
    estimator = {"_target_": "sklearn.naive_bayes.GaussianNB"}
    tuned = as_classifier(
        "svm_tuned", estimator=estimator, grid={"priors": [[0.999, 0.001], None, [0.5, 0.5]]}
    )
    assert tuned.best(Training.of(X, y)).plugin.priors == [0.5, 0.5]


def test_a_native_classifier_is_tuned_by_name():
    tuned = as_classifier("svm_tuned", estimator="svm_rbf", grid={"gamma": [1e3, 0.05, 1e-9]})
    assert tuned.best(planted(60, 10)) == as_classifier("svm_rbf", gamma=0.05)
    assert tuned.foreign
    assert pickle.loads(pickle.dumps(tuned)) in {tuned}


def test_inner_splits_keep_groups_whole_and_every_class_in_training():
    y, groups = np.array([0, 1] * 10 + [2, 0]), np.arange(22) // 2
    splits = inner_splits(Training.of(np.zeros((22, 1)), y, groups=groups), 5)
    for known, held_out in splits:
        assert not set(groups[known]) & set(groups[held_out])
        assert set(y[known]) == {0, 1, 2}
    assert sorted(np.concatenate([held_out for _, held_out in splits])) == list(range(20))


@pytest.mark.parametrize("y", [[0, 1], [0, 1, 1], [0, 0, 1, 1, 2]])
def test_tiny_classes_are_still_learnt(y):
    X = 10.0 * np.array(y)[:, None]
    assert as_classifier("svm_tuned").classify(Training.of(X, np.array(y)), X).labels.tolist() == y


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"grid": {"C": 1}}, "a list of values for each parameter"),
        ({"grid": {"c": [1]}}, "Did you mean 'C'"),
        ({"estimator": "svm_rbf", "grid": {"C": [1, -1]}}, "C must be a number above 0"),
        ({"folds": 1}, "from 2 up"),
    ],
)
def test_a_bad_setting_is_refused_at_once(parameters, message):
    with pytest.raises(InputError, match=message):
        as_classifier("svm_tuned", **parameters)
