import os
import time

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFE, SelectFpr, SelectKBest, f_classif, mutual_info_classif
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from gridrun.errors import InputError
from gridrun.selectors import AnovaSelector
from gridrun.selectors.base import Ranker
from tests.cubes import DONE, FAILED, assert_same_results, opened


def test_scikit_learn_objects_give_what_the_kernels_give(run):
    cube = run(
        selector=["anova", f_classif, SelectKBest(), AnovaSelector()],
        classifier=["gnb", GaussianNB()],
        k=[3, 8],
    )
    assert list(cube.selector.values) == ["anova", "f_classif", "SelectKBest", "AnovaSelector"]
    assert (cube.accuracy == cube.accuracy.isel(selector=0, classifier=0)).all()


def test_selectors_that_size_themselves_or_take_a_size(run):
    cube = run(
        selector=[RFE(SVC(kernel="linear"), step=0.3), SelectFpr()], k=[3, 50], classifier="knn"
    )
    assert (cube.n_genes.sel(selector="RFE") == cube.k).all()
    assert 3 <= cube.n_genes.sel(selector="SelectFpr", k=50).max() < 25


def test_random_plugins_follow_the_seed(run):
    grid = {
        "selector": [mutual_info_classif, lambda X, y: np.random.rand(X.shape[1])],
        "classifier": ExtraTreesClassifier(3),
        "k": 5,
        "folds": 2,
    }
    assert_same_results(run(**grid, cache="a", workers=1), run(**grid, cache="b", workers=2))


def test_two_objects_of_one_class_are_told_apart(run):
    cube = run(classifier=[SVC(C=1e-4), SVC(C=10)], k=5)
    assert list(cube.classifier.values) == ["SVC[1]", "SVC[2]"]
    assert cube.accuracy[..., 0, :].mean() < cube.accuracy[..., 1, :].mean()


def test_broken_selectors_fail_their_own_cells_with_a_reason(run, caplog):
    class Repeats(Ranker):
        def rank(self, train, size):
            return np.zeros(size, int)

    broken = {
        "returned nothing": lambda X, y: None,
        "gave no gene a score": lambda X, y: np.full(X.shape[1], np.nan),
        "gave scores of shape (2,)": lambda X, y: [1, 2],
        "the same gene more than once": Repeats(),
        "selected no genes": SelectFpr(alpha=0.0),
        "ZeroDivisionError": lambda X, y: 1 / 0,
        "crashed its process (exit status 3)": lambda X, y: os._exit(3),
        "within timeout=2 seconds": lambda X, y: time.sleep(600),
    }
    cube = run(selector={"anova": "anova"} | broken, k=4, folds=2, timeout=2)
    assert (cube.status.sel(selector="anova") == DONE).all()
    assert (cube.status.drop_sel(selector="anova") == FAILED).all()
    assert cube.accuracy.drop_sel(selector="anova").isnull().all()
    assert len(cube.attrs["failures"]) == len(broken)
    for failure in cube.attrs["failures"]:
        assert failure["culprit"].removeprefix("selector ") in failure["reason"]
        assert failure["reason"] in caplog.text
        assert failure["cells"] == 8


def test_a_classifier_fails_only_where_it_fails(run):
    class Fussy(GaussianNB):
        def fit(self, X, y):
            X[:] = 0 if X.shape[1] == 4 else X  # must not reach the other classifiers
            assert X.shape[1] != 4
            return super().fit(X, y)

    cube = run(classifier=[Fussy(), "gnb"], k=[2, 4, 6])
    assert (cube.status == FAILED).all(["dataset", "selector", "fold"]).values.tolist() == [
        [False, False],
        [True, False],
        [False, False],
    ]
    assert cube.accuracy.sel(classifier="gnb", k=4).mean() > 0.5
    assert (opened(cube, cube.dataset.item()).predicted.sel(classifier="Fussy", k=4) == -1).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"classifier": SVC}, "an instance of SVC"),
        ({"classifier": f_classif}, "not a classifier"),
        ({"selector": SVC()}, "neither a score function nor"),
    ],
)
def test_objects_of_the_wrong_kind_are_refused(run, arguments, message):
    with pytest.raises(InputError, match=message):
        run(**arguments)
