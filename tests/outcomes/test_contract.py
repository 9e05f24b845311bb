"""What every method promises for survival and for a number, and that no fold leaks."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sksurv.util import Surv

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.outcome import KINDS
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from tests.cubes import DONE, assert_same_results, opened
from tests.helpers import options_for, planted, planted_outcome, training
from tests.selectors.test_contract import transformer

QUANTITIES = ["survival", "number"]


def each(group, but=()):
    pairs = [(kind, name) for kind in QUANTITIES for name in options_for(group, KINDS[kind])]
    return pytest.mark.parametrize(("kind", "name"), [pair for pair in pairs if pair[1] not in but])


def chosen(name, X, outcome, size):
    train = training(X.copy(), **outcome)
    genes = select(as_selector(name), train, size).tolist()
    np.testing.assert_array_equal(train.X, X)
    return genes


@each("selector", but=("none", "random"))
def test_planted_genes_are_found_and_sizes_nest(kind, name):
    X, outcome = planted_outcome(kind, 200, 30, 2, effect=2)
    genes = chosen(name, X, outcome, 10)
    assert {28, 29} <= set(genes[:4])
    assert chosen(name, X, outcome, 10) == genes
    assert chosen(name, X, outcome, 3) == genes[:3]


@each("selector", but=("none",))
def test_constant_genes_come_last_and_ties_do_no_harm(kind, name):
    X, outcome = planted_outcome(kind, 30, 12)
    X[:, [0, 5]] = 0.3
    tied = {role: values if role == "event" else values.round() for role, values in outcome.items()}
    assert chosen(name, X.round(), tied, 12)[10:] == [0, 5]
    assert chosen(name, np.ones((30, 4)), outcome, 2) == [0, 1]


@each("selector", but=("none",))
def test_the_transformer_selects_the_same_genes(kind, name):
    X, outcome = planted_outcome(kind, 40, 20)
    y = outcome["target"] if kind == "number" else Surv.from_arrays(**outcome)
    assert transformer(name, k=4).fit(X, y).selected_.tolist() == chosen(name, X, outcome, 4)


@each("classifier")
def test_a_model_predicts_each_row_alone_and_in_the_right_direction(kind, name):
    X, outcome = planted_outcome(kind, 160, 8, 2)
    X = np.column_stack([X[:, ::-1], np.ones(160)])  # best first, and a constant gene
    train, model = training(X, **outcome).rows(np.arange(100)), as_classifier(name)
    labels, scores = model.classify(train, X[100:])
    assert not labels.any()
    assert np.corrcoef(scores[:, 0], X[100:, :2].sum(axis=1))[0, 1] > 0.75
    assert model.classify(train, X[100:101]).scores == pytest.approx(scores[:1])


@each("classifier")
def test_a_model_copes_with_nothing_to_learn(kind, name):
    X, outcome = planted_outcome(kind, 12, 30)
    flat = (
        {"target": np.full(12, 7.0)} if kind == "number" else outcome | {"event": np.arange(12) < 1}
    )
    for train in (training(np.ones_like(X), **outcome), training(X, **flat)):
        assert np.isfinite(as_classifier(name).classify(train, X).scores).all()


def every_method(kind):
    grid = {axis: options_for(axis, KINDS[kind]) for axis in ("selector", "classifier")}
    few = {"elastic_net": {"folds": 2}, "rf": {"n_trees": 20}}
    grid["classifier"] = [{"option": name} | few.get(name, {}) for name in grid["classifier"]]
    return grid | {"k": [3], "folds": 2, "cv": "kfold", "group": "none", "workers": 1}


@pytest.mark.parametrize("with_covariates", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_fold_learns_nothing_from_its_test_rows_or_their_outcomes(run, kind, with_covariates):
    if kind == "classes":
        data = planted(50, 16)
        X, outcome, grid = data.X, {"y": data.y}, {"selector": "anova", "k": 3, "cv": "kfold"}
    else:
        (X, outcome), grid = planted_outcome(kind, 50, 16), every_method(kind)
    random = np.random.default_rng(1)
    if with_covariates:
        grid |= {"covariates": pd.DataFrame({"age": X[:, -1] + random.normal(size=50)})}
        grid["selector"] = np.ravel(grid["selector"])[0]
    before = run(X, **outcome, **grid)
    assert (before.status == DONE).all()
    before = opened(before, "data")

    # One test row stays as a probe: its scores show everything that the fold has learnt.
    probe, *changed = np.flatnonzero(before.test_fold[0] == 0)
    X[changed] = random.uniform(5, 15, X[changed].shape)
    for values in outcome.values():
        values[[probe, *changed]] = values[[*changed, probe]][::-1]
    after = opened(run(X, **outcome, **grid), "data")

    xr.testing.assert_equal(before.selected.isel(fold=0), after.selected.isel(fold=0))
    np.testing.assert_array_equal(before.score.isel(sample=probe), after.score.isel(sample=probe))
    assert not before.score.equals(after.score)


@pytest.mark.parametrize("kind", QUANTITIES)
def test_a_cell_depends_neither_on_the_others_nor_on_the_cache(run, kind):
    X, outcome = planted_outcome(kind, 40, 30)
    grid = outcome | {"selector": None, "repeats": 1, "folds": 3}
    whole = run(X, **grid, k=[5, 30], workers=2, cache="a")
    run(X, **grid, k=5, workers=1, cache="b")
    assert_same_results(whole, run(X, **grid, k=[5, 30], workers=1, cache="b"))
    role = "target" if kind == "number" else "time"
    other = run(X, **grid | {role: outcome[role][::-1]}, k=[5, 30], cache="b")
    assert not opened(other, "data").score.equals(opened(whole, "data").score)
