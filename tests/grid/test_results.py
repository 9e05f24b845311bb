"""The grid's numbers, against scikit-learn pipelines and published results."""

import runpy

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from gridrun.core.options import option_names
from tests.cubes import DONE, SKIPPED, assert_same_results, opened
from tests.helpers import planted, real_data, shared_file


@pytest.mark.parametrize(
    ("preprocess", "scaler"),
    [("minmax", MinMaxScaler()), ("zscore", StandardScaler()), ("none", "passthrough")],
)
def test_cells_equal_a_scikit_learn_pipeline(run, preprocess, scaler):
    data = planted(50, 80, shift=1.0)
    X = np.where(np.random.default_rng(0).random(data.X.shape) < 0.05, np.nan, data.X)
    cube = run(X, data.y, preprocess=preprocess, k=[3, 10], repeats=2, seed=5)
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=5)
    scoring = {"accuracy": "accuracy", "f1": "f1_macro", "auc": "roc_auc"}
    for name, model in {"svm": SVC(kernel="linear"), "gnb": GaussianNB()}.items():
        for k in (3, 10):
            pipeline = make_pipeline(SimpleImputer(), scaler, SelectKBest(f_classif, k=k), model)
            expected = cross_validate(pipeline, X, data.y, cv=splits, scoring=scoring)
            for metric in scoring:
                ours = cube[metric].sel(classifier=name, k=k).squeeze()
                np.testing.assert_allclose(ours, expected[f"test_{metric}"])


@pytest.mark.parametrize("name", ["colon", "all_aml_4", "srbct"])
def test_cells_equal_the_baseline_on_real_data(run, name):
    baseline = runpy.run_path(str(shared_file("baseline.py")))
    expected = baseline["score_dataset"](shared_file(f"data/benchmarks/{name}.csv.xz"), 1, 0, 1)
    cube = run(*real_data(name), preprocess="minmax", selector=["anova", "chi2", "relieff"])
    assert np.isclose(cube.accuracy[0], expected).mean() >= 0.995


def test_abduallah_table_2(command):
    table = pd.read_csv(shared_file("data/oracles/abduallah2023_table2.csv"), index_col=[0, 1])
    command(
        "+experiment=abduallah2023",
        "dataset=cns,colon,mll,srbct",
        "output=out",
        "report=false",
        env={"GRIDRUN_DATA": str(shared_file("data/benchmarks"))},
    )
    cube = opened("out")
    assert cube.accuracy.shape == (4, 4, 5, 4, 5)
    assert (cube.status == DONE).all()
    ours = (100 * cube.accuracy.sel(selector="none", ratio=0.01).mean("fold")).to_series().round(2)
    assert ours.to_dict() == table.accuracy[ours.index].to_dict()


@pytest.mark.parametrize("preprocess", option_names("preprocess"))
def test_a_fold_learns_nothing_from_its_test_rows(run, preprocess):
    data = planted(40, 60, n_classes=3)
    X = np.where(np.random.default_rng(0).random(data.X.shape) < 0.05, np.nan, data.X)
    grid = {"selector": ["anova", "relieff"], "k": [4, 12], "preprocess": preprocess, "cv": "kfold"}
    before = opened(run({"d": (X, data.y)}, **grid), "d")

    # One test row stays as a probe: its scores show everything that the fold has learnt.
    probe, *changed = np.flatnonzero(before.test_fold[0] == 0)
    y = data.y.copy()
    # `auto` tells the scale from the whole table, without labels, so its values stay on one scale.
    highest = 20 if preprocess == "auto" else 900
    X[changed], y[changed] = np.random.default_rng(1).uniform(1, highest, X[changed].shape), 0
    after = opened(run({"d": (X, y)}, **grid), "d")

    xr.testing.assert_equal(before.selected.isel(fold=0), after.selected.isel(fold=0))
    np.testing.assert_array_equal(before.score.isel(sample=probe), after.score.isel(sample=probe))
    assert not before.selected.isel(fold=1).equals(after.selected.isel(fold=1))


def test_a_cell_depends_on_no_other_nor_on_the_workers(run):
    grid = {"selector": ["anova", "random", "relieff"], "k": [2, 70, 9], "repeats": 3}
    whole = run(**grid, workers=1, cache="a")
    assert_same_results(whole, run(**grid, workers=2, cache="b"))
    part = run(selector=["relieff", "random"], k=[9], classifier=["lda", "svm"], cache="c")
    ours = opened(part, part.dataset.item())
    same = {axis: ours[axis] for axis in ("selector", "k", "classifier")}
    np.testing.assert_array_equal(
        ours.score, opened(whole, whole.dataset.item()).score.sel(same).isel(repeat=[0])
    )


def test_more_genes_than_exist_are_skipped(run, caplog):
    cube = run(selector=["anova", "none"], k=[100, 101])
    too_many = cube.sel(selector="anova", k=101)
    assert (too_many.status == SKIPPED).all()
    assert too_many.accuracy.isnull().all()
    assert (cube.n_genes.sel(selector="none") == 100).all()
    assert (cube.status.sel(k=100) == DONE).all()
    assert "k=101 is more than the 100 genes" in caplog.text


def test_a_method_that_needs_non_negative_values_is_skipped_up_front(run, caplog):
    cube = run(selector=["anova", "chi2"], preprocess=["minmax", "zscore"], k=5)
    skipped = (cube.status == SKIPPED).all(["dataset", "k", "classifier", "fold"])
    assert skipped.values.tolist() == [[False, False], [False, True]]
    assert "chi2 needs non-negative values" in caplog.text


def test_an_external_cohort_is_matched_by_gene_name(run):
    data = planted(70, 30, shift=1.0)
    table = pd.DataFrame(data.X).add_prefix("g").assign(**{"class": data.y})
    table[:45].to_csv("train.csv", index=False)
    table[45:].iloc[:, ::-1].to_csv("test.csv", index=False)
    cube = run("train.csv", cv={"option": "external", "path": "test.csv"}, k=5, classifier="gnb")
    model = make_pipeline(MinMaxScaler(), SelectKBest(k=5), GaussianNB())
    model.fit(data.X[:45], data.y[:45])
    predicted = opened(cube, "train").predicted.squeeze().values
    assert predicted.tolist() == [-1] * 45 + model.predict(data.X[45:]).tolist()

    table[45:][data.y[45:] == 1].to_csv("test.csv", index=False)
    cube = run("train.csv", cv={"option": "external", "path": "test.csv"}, k=5, classifier="gnb")
    assert cube.accuracy.item() == np.mean(predicted[45:][data.y[45:] == 1])
    assert np.isnan(cube.auc.item())
