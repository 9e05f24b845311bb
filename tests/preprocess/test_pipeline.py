import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from gridrun.core.errors import InputError
from gridrun.preprocess.pipeline import as_pipeline


def test_a_chain_agrees_with_scikit_learn():
    X = np.random.default_rng(0).lognormal(size=(30, 8))
    X[::4, 2] = np.nan
    log = FunctionTransformer(lambda values: np.log2(values + 1))
    expected = make_pipeline(log, SimpleImputer(), StandardScaler()).fit(X[:20]).transform(X)
    as_pipeline("log2+zscore").filling_gaps().fit_apply(X, 20)
    np.testing.assert_allclose(X, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("asked", "run"),
    [
        ("none", "impute_mean"),
        ("minmax", "impute_mean+minmax"),
        ("filter_variance+log2+quantile", "filter_variance+log2+impute_mean+quantile"),
        ("log2+impute_knn+zscore", "log2+impute_knn+zscore"),
    ],
)
def test_gaps_are_filled_just_before_the_first_step_that_needs_it(asked, run):
    assert as_pipeline(asked).filling_gaps() == as_pipeline(run)


def test_imputing_too_late_is_refused():
    with pytest.raises(InputError, match="impute before"):
        as_pipeline("quantile+impute_knn").filling_gaps()


def test_a_mistyped_step_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'quantile'"):
        as_pipeline("log2+quantil")
