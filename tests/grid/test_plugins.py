import json
import os
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFE, SelectFpr, SelectKBest, f_classif, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from gridrun.core.errors import InputError
from gridrun.preprocess.base import Step
from gridrun.selectors import AnovaSelector
from gridrun.selectors.base import Filter, Ranker
from tests.cubes import DONE, FAILED, assert_same_results, opened
from tests.helpers import planted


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


def test_a_selector_that_keeps_nothing_predicts_the_classes_shares(run):
    data = planted(40, 100, shift=0.0)
    grid = {"selector": [SelectFpr(alpha=0.0), "none"], "k": [3, 50], "classifier": "gnb"}
    cube = run({"d": (data.X, data.y)}, **grid, report=True)
    assert (cube.status == DONE).all()
    assert cube.n_genes.max(["dataset", "k", "classifier", "fold"]).values.tolist() == [0, 100]
    group = opened(cube, "d").sel(selector="SelectFpr", k=3, classifier="gnb", repeat=0)
    for fold, scores in zip(group.test_fold.values, group.score.values, strict=True):
        trained = data.y[group.test_fold.values != fold]
        np.testing.assert_allclose(scores, np.bincount(trained) / len(trained))
    assert (group.predicted == 0).all()
    assert_same_results(cube, run({"d": (data.X, data.y)}, **grid))  # from the cache


def test_no_genes_are_reported_but_make_no_panel(command, small_csv, folder):
    (folder / "conf/selector").mkdir(parents=True)
    (folder / "conf/selector/strict.yaml").write_text(
        "_target_: sklearn.feature_selection.SelectFpr\nalpha: 0.0"
    )
    grid = ["--config-dir", "conf", "selector=strict", "k=5", "classifier=gnb", "output=out"]
    out = command(*small_csv, *grid).stdout
    assert ["strict", "5", "0"] in [line.split()[:3] for line in out.splitlines()]
    assert (folder / "out/report.html").exists()
    assert "strict keeps no gene" in command("panel", "out", status=2).stderr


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
    assert list(cube.classifier.values) == ["SVC[C=0.0001]", "SVC[C=10]"]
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
        "gave scores of shape (0,)": lambda X, y: [],
        "ZeroDivisionError": lambda X, y: 1 / 0,
        "crashed its process (exit status 3)": lambda X, y: os._exit(3),
        "within timeout=10 seconds": lambda X, y: time.sleep(600),
    }
    cube = run(selector={"anova": "anova"} | broken, k=4, folds=2, timeout=10)
    assert (cube.status.sel(selector="anova") == DONE).all()
    assert (cube.status.drop_sel(selector="anova") == FAILED).all()
    assert cube.accuracy.drop_sel(selector="anova").isnull().all()
    assert len(json.loads(cube.attrs["failures"])) == len(broken)
    for failure in json.loads(cube.attrs["failures"]):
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


def test_a_plugins_own_attributes_keep_it_apart_from_its_twin(run):
    class Signed(Filter):
        def __init__(self, signs):
            object.__setattr__(self, "signs", signs)

        def score(self, train):
            return self.signs[0] * f_classif(train.X, train.y)[0]

    best, worst = (run(selector=Signed([sign]), k=5).accuracy.mean() for sign in (1, -1))
    assert best > worst + 0.2


def test_a_preprocessing_plugin_is_seeded(run):
    class Jitter(Step):
        def apply(self, X, state):
            X += np.random.normal(size=X.shape)

    assert_same_results(*(run(preprocess=Jitter(), k=5, cache=name) for name in "ab"))


def test_a_timeout_also_ends_what_the_plugin_started(run):
    def forks(X, y):
        os.fork()
        time.sleep(3600)

    cube = run(selector=forks, k=5, folds=2, timeout=0.5)
    assert "within timeout" in json.loads(cube.attrs["failures"])[0]["reason"]


def test_a_run_that_fails_does_not_replace_one_that_worked(run):
    def score(X, y):
        return X.var(axis=0) if Path("fine").exists() else None

    Path("fine").touch()
    run(selector=score, output="out")
    Path("fine").unlink()
    with pytest.raises(InputError, match="this run did not finish"):
        run(selector=score, output="out", cache="other")
    assert (opened("out").status == DONE).all()


@pytest.mark.parametrize("names", [[1, 2], ["b", "a"]])
def test_class_weights_go_by_name(run, names):
    data = planted(shift=0.0)
    classifier = LogisticRegression(class_weight={names[0]: 1000})
    cube = run({"d": (data.X, np.array(names)[data.y])}, classifier=classifier, k=2)
    group = opened(cube, "d")
    assert set(group.class_name.values[group.predicted.values.ravel()]) == {str(names[0])}


def test_hydras_ways_to_name_a_factory_and_a_function(run):
    steps = [
        {"_target_": f"sklearn.{name}"}
        for name in ("preprocessing.StandardScaler", "naive_bayes.GaussianNB")
    ]
    function = {"_target_": "hydra.utils.get_method", "path": "sklearn.feature_selection.f_classif"}
    cube = run(
        selector=[
            "anova",
            {"_target_": "sklearn.feature_selection.SelectKBest", "score_func": function},
        ],
        classifier=["gnb", {"_target_": "sklearn.pipeline.make_pipeline", "_args_": steps}],
        k=5,
    )
    assert (cube.accuracy == cube.accuracy.isel(selector=0, classifier=0)).all()
