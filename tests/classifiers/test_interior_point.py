import numpy as np
import pytest
from sklearn.svm import SVC

from gridrun.kernels.interior_point import solve_primal
from tests.helpers import planted, real_data


@pytest.mark.parametrize(("shift", "C"), [(0.5, 1.0), (0.5, 0.01), (4.0, 10.0)])
def test_weights_are_libsvms(shift, C):
    train = planted(200, 10, shift=shift)
    X = train.X - 10
    weights, coefficients = solve_primal(X, 2.0 * train.y - 1, C)
    expected = SVC(kernel="linear", C=C, tol=1e-8).fit(X, train.y).coef_[0]
    np.testing.assert_allclose(weights, expected, atol=1e-3)
    np.testing.assert_allclose(coefficients @ X, expected, atol=1e-3)


@pytest.mark.parametrize("data", ["khan_raw", "colon"])
def test_no_duality_gap_is_left_on_raw_intensities_that_stall_smo(data):
    X, y = real_data(data)
    X, signs, C = X[:, [0, 1, 2, 3, 4, 4]], 2.0 * y - 1, 10.0
    weights, coefficients = solve_primal(X, signs, C)
    margins = X @ weights
    hinge = min(np.maximum(1 - signs * (margins + b), 0).sum() for b in signs - margins)
    dual = np.abs(coefficients).sum() - ((coefficients @ X) ** 2).sum() / 2
    assert weights @ weights / 2 + C * hinge == pytest.approx(dual, rel=1e-6)
