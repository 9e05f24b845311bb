import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway, ttest_ind
from sklearn.feature_selection import RFE
from sklearn.svm import SVC

from gridrun.core.training import Training
from gridrun.selectors.embedded import elimination
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted, real_data, shared_file


def ranking(name, train):
    return as_selector(name).select(train, train.X.shape[1])


def published(column):
    return pd.read_csv(shared_file("data/oracles/gse2280_ranks.csv"))[column].to_numpy() - 1


def rfe(train):
    model = RFE(SVC(kernel="linear", C=10), n_features_to_select=1)
    return np.argsort(model.fit(train.X, train.y).ranking_)


def test_sigf_gives_every_rank_of_the_r_package():
    train = Training.of(*real_data("gse2280", "oracles"))
    assert np.array_equal(ranking("sigf", train), published("sigfeature"))


def test_svm_rfe_gives_the_leading_ranks_of_the_r_package():
    # Further down, LIBSVM's tolerance decides the order, and scikit-learn parts from R as well.
    train = Training.of(*real_data("gse2280", "oracles"))
    assert np.array_equal(ranking("svm_rfe", train)[:103], published("svm_rfe")[:103])


@pytest.mark.parametrize("n_classes", [2, 4])
def test_svm_rfe_gives_every_rank_of_scikit_learn(n_classes):
    train = planted(40, 250, n_classes, shift=1.0)
    train = Training.of(train.X / 10, train.y)
    assert np.array_equal(ranking("svm_rfe", train), rfe(train))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_sigf_follows_its_definition(n_classes):
    train = planted(30, 60, n_classes)
    X, y = train.X / 10, train.y
    classes = [X[y == label] for label in range(n_classes)]
    p_values = (
        ttest_ind(*classes, equal_var=False) if n_classes == 2 else f_oneway(*classes)
    ).pvalue
    left, dropped = list(range(60)), []
    while left:
        model = SVC(kernel="linear", C=10).fit(X[:, left], y)
        sums = np.abs(model.dual_coef_).sum(axis=0) @ model.support_vectors_
        dropped.append(left.pop((p_values[left] * sums).argmax()))
    assert ranking("sigf", Training.of(X, y)).tolist() == dropped[::-1]


def test_warm_starts_drop_nearly_the_same_genes():
    train = planted(30, 400)
    warm, cold = (elimination.eliminate(train, 10.0, n_cold) for n_cold in (0, 400))
    assert np.corrcoef(np.argsort(warm), np.argsort(cold))[0, 1] > 0.99


@pytest.mark.parametrize("name", ["svm_rfe", "sigf"])
def test_the_order_is_the_same_where_smo_gives_up(monkeypatch, name):
    train = planted(20, 25, n_classes=3, shift=3.0)
    train = Training.of(train.X / 10, train.y)
    expected = ranking(name, train)
    monkeypatch.setattr(elimination, "_drop_genes", lambda genes, *_: (len(genes), False))
    assert np.array_equal(ranking(name, train), expected)


def test_genes_on_a_larger_scale_leave_no_rounding_behind():
    train = planted(30, 40)
    X = train.X / 10
    X[:, 0] = 1e7 + 1e3 * np.arange(30) % 7
    p_values = np.append(1.0, np.linspace(0.5, 0.501, 39))  # so that gene 0 goes first
    with_it = elimination.eliminate(Training.of(X, train.y), 10.0, 40, p_values)
    without = elimination.eliminate(Training.of(X[:, 1:].copy(), train.y), 10.0, 40, p_values[1:])
    assert np.array_equal(with_it[:-1], without + 1)


def test_sigf_does_not_favour_a_gene_for_being_zero_in_the_support_vectors():
    train = planted(40, 3, n_informative=1, shift=6.0)
    train.X[:, 0] = np.arange(40) == train.X[:, 2].argmax()
    assert ranking("sigf", train)[0] == 2
