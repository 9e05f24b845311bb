import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.linear_model import LogisticRegression

from gridrun.core.training import Training
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted, real_data


def oracle(X, target, share):
    """Coefficients, and gradients as shares of the penalty."""
    Z = zscore(X)
    penalty = share * np.abs((target - target.mean()) @ Z).max()
    model = LogisticRegression(
        C=1 / penalty,
        l1_ratio=1,
        solver="liblinear",
        intercept_scaling=1e4,  # all but lifts LIBLINEAR's penalty on the intercept
        tol=1e-9,
        max_iter=1000,
        random_state=0,
    ).fit(Z, target)
    return model.coef_[0], np.abs((target - model.predict_proba(Z)[:, 1]) @ Z) / penalty


@pytest.mark.parametrize("share", [0.05, 0.5])
@pytest.mark.parametrize("data", ["khan_raw", "colon"])
def test_scores_are_liblinears_coefficients_and_then_its_gradients(data, share):
    X, y = real_data(data)
    X = np.unique(X, axis=1)
    coefficients, pulls = oracle(X, y, share)
    expected = np.where(coefficients != 0, np.abs(coefficients), pulls - 1)
    actual = as_selector("lasso", penalty=share).score(Training.of(np.ascontiguousarray(X), y))
    np.testing.assert_allclose(actual, expected, atol=3e-3)


def test_more_classes_sum_each_against_the_rest():
    train = planted(300, 80, n_classes=3)
    expected = sum(np.abs(oracle(train.X, train.y == label, 0.05)[0]) for label in range(3))
    np.testing.assert_allclose(as_selector("lasso").score(train).clip(0), expected, atol=3e-3)
