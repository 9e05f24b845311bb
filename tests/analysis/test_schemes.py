"""Tests, curves and counts under the schemes whose folds lack a class or repeat a sample."""

import json
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from gridrun import analysis
from gridrun.analysis.results import Cube
from tests.cubes import opened

Y = (np.arange(30) < 6).astype(int)
SCHEMES = {
    "leave one out": {"cv": "loo"},
    "leave one group out": {"cv": "loo", "group": np.arange(30) // 2},
    "folds that lack a class": {"cv": "kfold", "folds": 10, "repeats": 2},
    "holdouts": {"cv": "holdout", "repeats": 12},
}
FIRST, SECOND = ({"selector": name, "k": 3, "classifier": "gnb"} for name in ("anova", "random"))


def values(seed=0, shift=1.5):
    return np.random.default_rng(seed).normal(10, 1, (30, 100)) + shift * np.outer(
        Y, np.arange(100) < 3
    )


def pooled(cube, configuration):
    predicted = opened(cube, "data").predicted.sel(configuration).values
    tested = predicted >= 0
    samples = tested.nonzero()[1]
    weights = 1 / tested.sum(axis=0)[samples]
    return balanced_accuracy_score(Y[samples], predicted[tested], sample_weight=weights)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_tests_and_counts_agree_with_the_pooled_score(run, scheme):
    grid = {"selector": ["anova", "random"], "k": 3, "classifier": "gnb"} | SCHEMES[scheme]
    cube = run(values(), Y, **grid, report=True)
    test = cube.gridrun.compare(FIRST, SECOND)
    assert test.difference == pytest.approx(pooled(cube, FIRST) - pooled(cube, SECOND))
    assert cube.gridrun.rivals()["p"].max() == test.p
    summary = json.loads((cube.encoding["output"] / "summary.json").read_text())
    assert summary["datasets"]["data"]["controls"]["random_genes"]["p"] == pytest.approx(test.p)

    tested = opened(cube, "data").test_fold.values.max(axis=0) >= 0
    np.testing.assert_allclose(cube.gridrun.confusion().sum(axis=1), np.bincount(Y[tested]))
    assert cube.gridrun.class_rates()["sensitivity"].mean() == pytest.approx(pooled(cube, FIRST))

    drawn = "loo" not in grid.values()
    assert bool(cube.gridrun.roc()) == drawn
    assert ("No ROC is drawn" in (cube.encoding["output"] / "report.html").read_text()) != drawn


def test_on_noise_leave_one_out_finds_few_differences(run):
    sets = {f"d{seed}": (values(seed, 0), np.arange(30) % 2) for seed in range(40)}
    cube = Cube(run(sets, selector=["anova", "random"], k=[1, 3], classifier="gnb", cv="loo"))
    p = [
        analysis.compare(results, results.configuration(a), results.configuration(b)).p
        for results in map(cube.results, sets)
        for a, b in combinations(range(4), 2)
    ]
    assert np.mean(np.array(p) < 0.05) <= 0.05


def test_scores_that_differ_only_between_folds_give_the_diagonal(run):
    cube = run(np.eye(30) + 1, Y, selector="none", classifier="svm", cv="kfold", folds=4)
    (curve,) = cube.gridrun.roc().values()
    assert curve.auc == pytest.approx(0.5)
    np.testing.assert_allclose(curve.true_positive_rate, curve.false_positive_rate)
