"""What every registered selector promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import gridrun.selectors
from gridrun.core.training import Training
from gridrun.selectors.base import SubsetSelector, select
from gridrun.selectors.plugin import as_selector
from tests.cubes import opened
from tests.helpers import options_for, planted

NAMES = [name for name in options_for("selector") if name != "none"]
SUPERVISED = [name for name in NAMES if name not in ("random", "laplacian")]


def scaled(data):
    return Training.of((data.X - data.X.min(axis=0)) / np.ptp(data.X, axis=0), data.y, seed=3)


def chosen(name, train, size):
    """The selection, after checks that hold for any data."""
    before = train.X.copy()
    genes = select(as_selector(name), Training.of(train.X, train.y, train.seed), size).tolist()
    assert 1 <= len(genes) == len(set(genes)) <= size
    np.testing.assert_array_equal(train.X, before)
    return genes


def transformer(name, **parameters):
    return getattr(gridrun.selectors, f"{name.title().replace('_', '')}Selector")(**parameters)


@pytest.mark.parametrize("name", NAMES)
def test_the_same_seed_gives_the_same_genes_and_sizes_nest(name):
    train = scaled(planted(40, 80, n_classes=3))
    genes = chosen(name, train, 20)
    assert chosen(name, train, 20) == genes
    if as_selector(name).serves_all_sizes:
        assert chosen(name, train, 7) == genes[:7]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", SUPERVISED)
def test_planted_genes_are_found(name, n_classes):
    genes = chosen(name, scaled(planted(90, 200, n_classes, shift=2.5)), 10)
    found = sum(gene >= 195 for gene in genes)
    # A subset selector stops once it has enough.
    assert found >= (2 if isinstance(as_selector(name), SubsetSelector) else 4)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", SUPERVISED)
def test_a_gene_equal_to_the_label_comes_first(name, n_classes):
    data = planted(60, 100, n_classes)
    data.X[:, 50] = data.y
    assert chosen(name, scaled(data), 10)[0] == 50


@pytest.mark.parametrize("name", NAMES)
def test_constant_genes_come_last(name):
    train = scaled(planted(30, 12))
    train.X[:, [0, 5]] = 0.3
    genes = chosen(name, train, 12)
    assert not {0, 5} & set(genes[:10])
    assert genes[10:] in ([], [0, 5])
    assert chosen(name, Training.of(np.ones((30, 4)), train.y), 2) in ([0], [0, 1])


@pytest.mark.parametrize("name", SUPERVISED)
def test_copied_genes_and_heavy_ties(name):
    train = scaled(planted(80, 40, n_informative=1, shift=5.0))
    train.X[:, 10] = train.X[:, 20] = train.X[:, 39]
    assert chosen(name, train, 5)[0] in (10, 20, 39)
    assert chosen(name, Training.of(train.X.round(), train.y), 5)[0] in (10, 20, 39)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", SUPERVISED)
def test_a_class_of_two_samples(name, n_classes):
    y = np.r_[np.arange(28) % (n_classes - 1), n_classes - 1, n_classes - 1]
    X = np.random.default_rng(0).normal(size=(30, 30))
    X[:, 17] += 30 * y
    assert 17 in chosen(name, scaled(Training.of(X, y)), 5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", options_for("selector"))
def test_it_is_a_scikit_learn_transformer(name):
    check_estimator(transformer(name))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("row", range(7))
def test_the_transformer_refuses_a_value_that_is_not_finite(value, row):
    X = planted(7, 5).X
    X[row, 3] = value
    with pytest.raises(ValueError, match="Input X contains"):
        transformer("snr").fit(X, np.array([0, 0, 0, 0, 0, 0, 1]))


def test_refitting_on_an_array_forgets_the_column_names():
    train = planted(30, 20)
    fitted = transformer("snr", k=30).fit(pd.DataFrame(train.X).add_prefix("g"), train.y)
    assert fitted.fit(train.X[:, :2], train.y).get_feature_names_out().tolist() == ["x0", "x1"]


@pytest.mark.parametrize("name", NAMES)
def test_the_transformer_keeps_column_names(name):
    train = scaled(planted(30, 20))
    table = pd.DataFrame(train.X).add_prefix("HLA-")
    fitted = (
        transformer(name, k=4, random_state=3).set_output(transform="pandas").fit(table, train.y)
    )
    kept = pickle.loads(pickle.dumps(fitted)).transform(table)
    assert list(kept.columns) == [f"HLA-{gene}" for gene in sorted(chosen(name, train, 4))]


def test_every_selector_and_classifier_runs_in_one_grid(run):
    data = planted(36, 30, n_classes=3, shift=3.0)
    cube = run(
        {"d": (data.X, data.y)},
        selector=options_for("selector"),
        classifier="knn",
        k=[3, 6],
        folds=2,
    )
    assert cube.accuracy.notnull().all()
    assert (
        ((opened(cube, "d").selected >= 0).sum("rank") == cube.n_genes.squeeze())
        .sel(selector=NAMES)
        .all()
    )
    cube = run(data.X, data.y, classifier=options_for("classifier"), k=5, folds=2)
    assert (cube.accuracy.mean("fold") > 0.7).all()
