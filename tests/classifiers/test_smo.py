import numpy as np
import pytest
from sklearn.svm import SVC

from gridrun.kernels.smo import TOLERANCE, solve
from tests.helpers import planted


def problem(n_samples, n_genes):
    """In LIBSVM's order of the rows, on which its choice among equal pairs depends."""
    train = planted(n_samples, n_genes, shift=0.5)
    order = np.argsort(train.y, kind="stable")
    X = train.X[order] - 10
    return X @ X.T, 1.0 - 2 * train.y[order]


def libsvm(gram, signs, C, tolerance):
    model = SVC(kernel="precomputed", C=C, tol=tolerance).fit(gram, -signs)
    coefficients = np.zeros(len(signs))
    coefficients[model.support_] = -model.dual_coef_[0]
    return coefficients, -model.intercept_[0]


@pytest.mark.parametrize(("shape", "C"), [((21, 50), 1.0), ((50, 8), 0.1), ((150, 400), 10.0)])
def test_a_short_run_ends_exactly_where_libsvm_does(shape, C):
    gram, signs = problem(*shape)
    coefficients = np.zeros(len(signs))
    intercept = solve(gram, signs, C, TOLERANCE, coefficients)
    expected, expected_intercept = libsvm(gram, signs, C, TOLERANCE)
    np.testing.assert_allclose(coefficients, expected, atol=1e-10)
    assert intercept == pytest.approx(expected_intercept, abs=1e-9)


def test_a_run_that_needs_shrinking_can_be_cut_short_and_resumed():
    gram, signs = problem(400, 20)
    coefficients = np.zeros(len(signs))
    assert np.isnan(solve(gram, signs, 5.0, 1e-6, coefficients, patience=2000))
    intercept = solve(gram, signs, 5.0, 1e-6, coefficients)
    expected, expected_intercept = libsvm(gram, signs, 5.0, 1e-6)
    np.testing.assert_allclose(
        gram @ coefficients + intercept, gram @ expected + expected_intercept, atol=1e-3
    )
