"""The selectors that fit a linear support vector machine once."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind, zscore
from sklearn.svm import SVC

from gridrun.core.training import Training
from gridrun.kernels.interior_point import one_versus_one
from gridrun.selectors.embedded import hyperplanes
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted, real_data, shared_file


def weights(X, y, C=1.0):
    return SVC(kernel="linear", C=C, tol=1e-6).fit(X, y).coef_


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=3e-3 * np.abs(expected).max())


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(("name", "classes"), [("khan_raw", [1]), ("khan", [0, 1, 2, 3])])
def test_wsnr_is_weight_times_snr(name, classes, signed):
    X, y = real_data(name)
    products = []
    for label in classes:
        own, rest = X[y == label], X[y != label]
        noise = own.std(axis=0, ddof=1) + rest.std(axis=0, ddof=1)
        snr = (own.mean(axis=0) - rest.mean(axis=0)) / noise
        products.append(weights(zscore(X, ddof=1), y == label)[0] * snr)
    expected = np.mean(products if signed else np.abs(products), axis=0)
    assert_close(as_selector("wsnr", signed=signed).score(Training.of(X, y)), expected)


def test_sigf_oneshot_is_weight_times_p():
    X, y = real_data("khan")[0], real_data("khan_raw")[1]
    p_values = ttest_ind(X[y == 0], X[y == 1], equal_var=False).pvalue
    selector = as_selector("sigf_oneshot")
    assert_close(-selector.score(Training.of(X, y)) / p_values, np.abs(weights(X, y, C=10)[0]))


def test_sigf_oneshot_shares_seven_of_the_recursive_top_ten():
    X, y = real_data("gse2280", "oracles")
    selector = as_selector("sigf_oneshot")
    recursive = pd.read_csv(shared_file("data/oracles/gse2280_ranks.csv"))["sigfeature"][:10]
    assert len(set(selector.select(Training.of(X, y), 10) + 1) & set(recursive)) == 7


def test_svm_mrmre_ranks_the_shortlist_by_mrmre_and_the_rest_by_weight():
    train = planted(40, 60)
    by_weight = np.argsort(-np.abs(weights(zscore(train.X, ddof=1), train.y)[0]))
    listed = np.sort(by_weight[:12])
    expected = [*listed[as_selector("mrmre").select(train.genes(listed), 12)], *by_weight[12:16]]
    assert as_selector("svm_mrmre", shortlist=12).select(train, 16).tolist() == expected


@pytest.mark.parametrize("shape", [(120, 8), (20, 50)])
@pytest.mark.parametrize("route", ["dual", "primal"])
def test_both_routes_give_libsvms_weights(monkeypatch, shape, route):
    if route == "primal":
        monkeypatch.setattr(hyperplanes, "fit_dual", lambda *_: False)
    train = planted(*shape, n_classes=3)
    X = train.X - 10
    actual = hyperplanes.fit_weights(X, one_versus_one(train.y), 1.0)
    assert_close(actual, weights(X, train.y))


def test_many_samples_with_many_genes_are_solved_by_smo(monkeypatch):
    monkeypatch.setattr(hyperplanes, "_FEW_SAMPLES", 10)
    monkeypatch.delattr(hyperplanes, "fit_primal")
    train = planted(120, 20, n_classes=3)
    X = train.X - 10
    assert_close(hyperplanes.fit_weights(X, one_versus_one(train.y), 1.0), weights(X, train.y))
