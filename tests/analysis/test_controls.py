import json

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from tests.helpers import planted


def found(cube):
    summary = json.loads((cube.encoding["output"] / "summary.json").read_text())
    return summary["datasets"]["data"]


def splits(X, y):
    return list(RepeatedStratifiedKFold(n_repeats=1, random_state=0).split(X, y))


def model(k):
    return make_pipeline(MinMaxScaler(), SelectKBest(k=k), GaussianNB())


def score(k, X, y):
    return balanced_accuracy_score(y, cross_val_predict(model(k), X, y, cv=splits(X, y)))


def test_baselines_use_the_same_folds_and_stay_out_of_the_cube(run):
    data = planted(shift=1.0)
    cube = run(data.X, data.y, k=5, classifier="gnb", report=True)
    controls = found(cube)["controls"]
    assert cube.selector.values.tolist() == ["anova"]
    assert controls["all_genes"]["score"] == pytest.approx(score("all", data.X, data.y))
    assert controls["all_genes"]["recommended_score"] == pytest.approx(score(5, data.X, data.y))
    random = run(data.X, data.y, selector="random", k=5, classifier="gnb", report=True)
    assert controls["random_genes"]["score"] == found(random)["best_cell"]["value"]
    assert controls["majority_class"] == {"class": "0", "score": 0.5, "accuracy": 0.6}


def test_baselines_take_only_the_first_repeats(run):
    many, few = (found(run(k=5, classifier="gnb", repeats=n, report=True)) for n in (12, 5))
    assert many["controls"] == few["controls"]
    assert many["controls"]["all_genes"]["n_folds"] == 25


def test_nested_cross_validation_matches_scikit_learn(run):
    data, sizes = planted(shift=0.8), [1, 5, 50]
    X, y, predicted = data.X, data.y, np.empty(60, int)
    for train, test in splits(X, y):
        k = max(sizes, key=lambda k: round(score(k, X[train], y[train]), 9))
        predicted[test] = model(k).fit(X[train], y[train]).predict(X[test])
    cube = run(X, y, k=sizes, classifier="gnb", nested=True, report=True)
    nested = found(cube)["controls"]["nested"]
    assert nested["value"] == pytest.approx(balanced_accuracy_score(y, predicted))


@pytest.mark.parametrize("shift", [0, 2])
def test_the_permutation_test_tells_signal_from_noise(run, shift):
    data = planted(shift=shift)
    cube = run(data.X, data.y, k=[2, 5, 20], permutations=19, report=True)
    test = found(cube)["controls"]["permutation"]
    assert len(test["best_scores"]) == 19
    assert 0.52 < np.mean(test["best_scores"]) < 0.7  # the best of a grid flatters
    assert test["p"] == 0.05 if shift else test["p"] > 0.05


def test_labels_are_shuffled_by_patient_and_within_cohorts():
    patients = np.arange(60) // 3
    y, cohorts = patients % 2, patients >= 12
    y[:3] = [0, 1, 1]
    random = np.random.default_rng(0)
    samples = Samples(Classes(y), patients, cohorts)
    shuffles = np.array([samples.shuffled(random).outcome.values for _ in range(20)])
    by_patient = shuffles.reshape(20, 20, 3)
    assert (np.ptp(by_patient[:, 1:], axis=2) == 0).all()
    assert (by_patient[:, 0].sum(axis=1) == 2).all()
    assert (shuffles[:, cohorts].sum(axis=1) == y[cohorts].sum()).all()
    assert (np.ptp(shuffles, axis=0) == 1).all()
