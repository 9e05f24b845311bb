"""svm_rbf, linear_svc, logistic and shrunken_centroids, each against scikit-learn's."""

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC, LinearSVC

from gridrun.classifiers import svm_rbf
from gridrun.classifiers.plugin import as_classifier, predict
from gridrun.core.training import Training
from gridrun.kernels import decomposition
from tests.helpers import planted, real_data


@pytest.fixture(params=["khan_raw", "khan", "colon", "srbct"])
def data(request):
    return real_data(request.param)


@pytest.fixture(params=[(10, True), (10, False), (300, True), (300, False)], ids=str)
def split(request, data):
    (n_genes, scaled), (X, y) = request.param, data
    X = np.ascontiguousarray(minmax_scale(X[:, :n_genes]) if scaled else X[:, :n_genes])
    held_out = np.arange(len(y)) % 4 == 0
    return Training.of(X[~held_out], y[~held_out]), X[held_out]


def assert_agree(ours, model, train, test, tolerance):
    actual = ours.classify(train, test)
    expected = predict(model.fit(train.X, train.y), test, len(train.counts))
    assert np.array_equal(actual.labels, expected.labels)
    np.testing.assert_allclose(actual.scores, expected.scores, atol=tolerance)


@pytest.mark.parametrize("parameters", [{}, {"C": 30, "gamma": 1e-3}])
def test_svm_rbf(split, parameters):
    assert_agree(as_classifier("svm_rbf", **parameters), SVC(**parameters), *split, 5e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_svm_rbf_without_a_whole_kernel_matrix(monkeypatch, n_classes):
    monkeypatch.setattr(svm_rbf, "MAX_SAMPLES", 100)
    monkeypatch.setattr(decomposition, "_BLOCK", 32)
    train, test = planted(400, 10, n_classes), planted(50, 10, n_classes, seed=1).X
    assert_agree(as_classifier("svm_rbf"), SVC(), train, test, 5e-3)


@pytest.mark.parametrize("n_genes", [10, 40, 300])
@pytest.mark.parametrize("C", [1.0, 0.01])
def test_linear_svc(data, n_genes, C):
    X, y = minmax_scale(data[0][:, :n_genes]), data[1]
    held_out = np.arange(len(y)) % 4 == 0
    halves = Training.of(X[~held_out], y[~held_out]), X[held_out]
    ours = as_classifier("linear_svc", C=C)
    assert_agree(ours, LinearSVC(C=C, dual=True, tol=1e-10, max_iter=10**6), *halves, 1e-7)
    assert_agree(ours, LinearSVC(C=C, random_state=0), *halves, 1e-2)


@pytest.mark.parametrize("n_genes", [5, 25, 40, 200])
@pytest.mark.parametrize("copies", [0, 6])
def test_linear_svc_on_raw_intensities(n_genes, copies):
    """LIBLINEAR stalls on these, but the dual problem is a non-negative least squares."""
    train, test = planted(60, n_genes, shift=1.0), 1000 * planted(20, n_genes, seed=1).X
    X = 1000 * train.X
    X[:copies] = X[10 : 10 + copies]
    signed = np.column_stack([X, np.ones(60)]).T * (2 * train.y - 1)
    wanted = np.append(np.zeros(n_genes + 1), np.full(60, 2**0.5))
    weights = signed @ nnls(np.vstack([signed, np.eye(60) / 2**0.5]), wanted)[0]
    scores = as_classifier("linear_svc").classify(Training.of(X, train.y), test).scores
    np.testing.assert_allclose(scores[:, 1], test @ weights[:-1] + weights[-1], atol=1e-3)


@pytest.mark.parametrize("C", [1.0, 0.01])
def test_logistic(split, C):
    model = LogisticRegression(C=C, solver="newton-cg", tol=1e-10, max_iter=1000)
    assert_agree(as_classifier("logistic", C=C), model, *split, 1e-3)


def test_logistic_on_several_classes_of_raw_intensities():
    train = planted(150, 6, n_classes=4, shift=1.0)
    X = (train.X - 10) * np.logspace(0, 4, 6)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    assert_agree(as_classifier("logistic"), model, Training.of(X, train.y), X, 1e-4)


@pytest.mark.parametrize("threshold", [0.3, 1.0])
def test_shrunken_centroids(split, threshold):
    train, test = split
    model = NearestCentroid(shrink_threshold=threshold, priors="empirical").fit(train.X, train.y)
    actual = as_classifier("shrunken_centroids", threshold=threshold).classify(train, test)
    assert np.array_equal(actual.labels, model.predict(test))
    decisions = model.decision_function(test)
    if decisions.ndim == 1:
        decisions = np.column_stack([np.zeros(len(test)), decisions])
    np.testing.assert_allclose(actual.scores, softmax(decisions / 2, axis=1), atol=1e-8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["svm_rbf", "linear_svc", "logistic", "shrunken_centroids"])
@pytest.mark.parametrize("X", [np.ones((3, 8)), np.eye(3), 1e-9 * np.eye(3, 8), 1e8 * np.eye(3)])
def test_classes_of_one_sample_get_finite_scores(name, X):
    assert np.isfinite(as_classifier(name).classify(Training.of(X, np.arange(3)), X).scores).all()
