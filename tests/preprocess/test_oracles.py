"""Each step against scikit-learn, pandas or SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from gridrun.core.errors import InputError
from gridrun.preprocess.pipeline import as_pipeline
from tests.helpers import real_data


def prepared(name, X, n_train=None, **parameters):
    X = np.array(X, float)
    as_pipeline({"option": name, **parameters}).fit_apply(X, n_train or len(X))
    return X


def with_gaps(X, share):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def noise(*shape):
    return np.random.default_rng(0).normal(5, 2, shape)


def counts():
    random = np.random.default_rng(0)
    return random.poisson(random.lognormal(2, 1, 50) + 1, (30, 50)).astype(float)


@pytest.mark.parametrize(("name", "peer"), [("minmax", MinMaxScaler), ("zscore", StandardScaler)])
def test_scaling(name, peer):
    X = noise(30, 9)
    X[:20, 3] = 0.1
    assert prepared(name, X, 20) == pytest.approx(peer().fit(X[:20]).transform(X))


def test_impute_mean():
    X = with_gaps(noise(30, 50) + 1e9, 0.3)
    X[:20, 3] = np.nan
    expected = SimpleImputer(keep_empty_features=True).fit(X[:20]).transform(X)
    expected[:, 3] = 0
    assert prepared("impute_mean", X, 20) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    ("shape", "share", "n_neighbors"),
    [((40, 600), 0.1, 5), ((40, 30), 0.5, 30), ((1700, 12), 0.15, 3), ((60, 4), 0.6, 2)],
)
def test_impute_knn(shape, share, n_neighbors):
    X = with_gaps(noise(*shape), share)
    expected = KNNImputer(n_neighbors=n_neighbors).fit(X[:-10]).transform(X)
    assert prepared("impute_knn", X, len(X) - 10, n_neighbors=n_neighbors) == pytest.approx(
        expected
    )


def test_impute_knn_on_real_gaps():
    X = real_data("breast_michiels")[0]
    assert np.allclose(prepared("impute_knn", X, 60), KNNImputer().fit(X[:60]).transform(X))


def test_impute_knn_takes_the_earlier_of_equally_near_donors():
    X = [[0.9, 5], [0.1, 1], [0.3, 2], [0.2, np.nan]]
    assert prepared("impute_knn", X, 3, n_neighbors=1)[3, 1] == 1


def low_rank(spread):
    random = np.random.default_rng(0)
    signal = random.normal(size=(50, 3)) @ random.normal(size=(3, 200)) + random.normal(8, 2, 200)
    return signal + random.normal(0, spread, signal.shape)


def within_training_range(values, X, n_train):
    clipped = values.clip(np.nanmin(X[:n_train], axis=0), np.nanmax(X[:n_train], axis=0))
    return np.where(np.isnan(X), clipped, X)


def test_impute_svd_recovers_a_matrix_of_low_rank():
    truth = low_rank(0)
    X = with_gaps(truth, 0.1)
    filled = prepared("impute_svd", X, 40, n_components=3)
    assert filled == pytest.approx(within_training_range(truth, X, 40), abs=1e-4)


def test_impute_svd_agrees_with_iterating_a_full_decomposition():
    X = with_gaps(low_rank(0.3), 0.1)
    expected = SimpleImputer().fit_transform(X)
    for _ in range(50):
        mean = expected.mean(axis=0)
        left, singular, right = np.linalg.svd(expected - mean, full_matrices=False)
        expected = np.where(np.isnan(X), left[:, :3] * singular[:3] @ right[:3] + mean, X)
    filled = prepared("impute_svd", X, n_components=3)
    assert filled == pytest.approx(within_training_range(expected, X, 50), abs=0.01)


@pytest.mark.parametrize("name", ["impute_knn", "impute_svd"])
def test_imputation_beats_the_mean_on_real_values(name):
    truth = np.log2(real_data("colon")[0])
    X = with_gaps(truth, 0.05)
    error, of_mean = (((prepared(n, X, 45) - truth)[45:] ** 2).sum() for n in (name, "impute_mean"))
    assert error < 0.6 * of_mean


def test_log2():
    assert prepared("log2", [[0, 1, 7], [-5, 3, 15]], 1).tolist() == [[0, 1, 3], [0, 2, 4]]
    floored = prepared("log2", [[-50, 16, 64, np.nan]], floor=16, offset=0)
    np.testing.assert_array_equal(floored, [[4, 4, 6, np.nan]])


def test_log2_takes_negative_values_only_with_a_floor():
    with pytest.raises(InputError, match=r"preprocess\.floor"):
        prepared("log2", [[np.nan, -1]])
    assert as_pipeline("log2").steps[0].needs_non_negative
    assert not as_pipeline({"option": "log2", "floor": 0}).steps[0].needs_non_negative


def test_log_cpm():
    table = pd.DataFrame(counts())
    expected = np.log2(table.div(table.sum(axis=1), axis=0) * 1e6 + 0.5)
    assert prepared("log_cpm", table, 20, offset=0.5) == pytest.approx(expected.to_numpy())


def test_quantile_with_ties():
    X = counts()
    expected = np.interp(rankdata(X, axis=1), np.arange(1, 51), np.sort(X[:20]).mean(axis=0))
    assert prepared("quantile", X, 20) == pytest.approx(expected)


@pytest.mark.parametrize("X", [counts(), noise(40, 3000)])
def test_rank(X):
    assert np.allclose(prepared("rank", X, 20), pd.DataFrame(X).rank(axis=1, pct=True))


def test_filter_expression():
    X = with_gaps(counts(), 0.1)
    kept = (pd.DataFrame(X[:20]) >= 10).sum() >= 7
    assert 0 < kept.sum() < 50
    np.testing.assert_array_equal(
        prepared("filter_expression", X, 20, share=0.35), np.where(kept, X, 0)
    )


def test_filter_variance():
    X = noise(30, 50)
    kept = VarianceThreshold(np.quantile(X[:20].var(axis=0), 0.8)).fit(X[:20]).get_support()
    np.testing.assert_array_equal(prepared("filter_variance", X, 20, keep=0.2), X * kept)


def test_filter_variance_keeps_the_earlier_of_equals():
    X = [[1, 1, 1, 1, 7], [2, 2, 2, 9, 7]]
    assert prepared("filter_variance", X)[1].tolist() == [2, 0, 0, 9, 0]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("log2", {"offset": 0}, "floor or an offset"),
        ("log_cpm", {}, "not counts"),
        ("filter_expression", {}, "preprocess.minimum"),
        ("filter_variance", {"keep": 0}, "must be a share"),
    ],
)
def test_refusals(name, parameters, message):
    with pytest.raises(InputError, match=message):
        prepared(name, [[-1, 2], [1, 3]], **parameters)
