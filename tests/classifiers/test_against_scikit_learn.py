import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.training import Training
from tests.helpers import planted

ORACLES = {
    "svm": SVC(kernel="linear"),
    "gnb": GaussianNB(),
    "lda": LinearDiscriminantAnalysis(),
    "knn": KNeighborsClassifier(),
}
SIZES = np.array([1, 2, 15, 46, 47, 48, 50, 64, 65, 130, 200])


def split(n_classes, n_train=50):
    data = planted(n_train + 30, 200, n_classes, n_informative=40, shift=1.0)
    X = np.ascontiguousarray(data.X[:, ::-1] - 10) / 4
    return Training.of(X[:n_train], data.y[:n_train]), X[n_train:]


def assert_agrees(name, train, test, sizes, oracle=None, **parameters):
    ours = as_classifier(name, **parameters).classify_prefixes(train, test, sizes)
    for labels, scores, size in zip(*ours, sizes, strict=True):
        model = (oracle or ORACLES[name]).fit(train.X[:, :size], train.y)
        np.testing.assert_array_equal(labels, model.predict(test[:, :size]))
        if name == "svm":
            expected = model.decision_function(test[:, :size])
            np.testing.assert_allclose(
                scores[:, 1] if expected.ndim == 1 else scores, expected, atol=5e-3
            )
        else:
            np.testing.assert_allclose(scores, model.predict_proba(test[:, :size]), atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3, 5])
@pytest.mark.parametrize("name", ORACLES)
def test_predictions_and_scores(name, n_classes):
    assert_agrees(name, *split(n_classes), SIZES)


@pytest.mark.parametrize("name", ORACLES)
def test_copied_and_constant_genes(name):
    train, test = split(3)
    for X in (train.X, test):
        X[:, 5:9] = X[:, :4]
        X[:, 10] = 0.0
    assert_agrees(name, train, test, SIZES)


@pytest.mark.parametrize("name", ORACLES)
def test_more_samples_than_genes(name):
    assert_agrees(name, *split(3, n_train=700), np.array([5, 70, 200]))


def test_svm_without_a_gram_matrix(monkeypatch):
    monkeypatch.setattr("gridrun.classifiers.svm.MAX_SAMPLES", 10)
    monkeypatch.setattr("gridrun.classifiers.svm.most_rows", lambda _: 0)
    assert_agrees("svm", *split(3), SIZES)


@pytest.mark.parametrize(
    ("name", "oracle", "parameters"),
    [
        ("svm", SVC(kernel="linear", C=0.05), {"C": 0.05}),
        ("gnb", GaussianNB(var_smoothing=0.1), {"var_smoothing": 0.1}),
        ("knn", KNeighborsClassifier(2), {"n_neighbors": 2}),
    ],
)
def test_parameters(name, oracle, parameters):
    assert_agrees(name, *split(3), SIZES, oracle, **parameters)


@pytest.mark.parametrize("name", ORACLES)
def test_a_size_does_not_depend_on_the_others(name):
    train, test = split(3)
    classifier = as_classifier(name)
    together = classifier.classify_prefixes(train, test, SIZES).scores
    for scores, size in zip(together, SIZES, strict=True):
        alone = classifier.classify(train.genes(np.arange(size)), test[:, :size].copy())
        np.testing.assert_array_equal(scores, alone.scores)


@pytest.mark.parametrize("name", ORACLES)
def test_only_constant_genes_give_finite_scores(name):
    train = Training.of(np.ones((9, 3)), np.array([1, 1, 1, 0, 1, 0, 1, 0, 1]))
    labels, scores = as_classifier(name).classify(train, np.ones((2, 3)))
    assert labels.tolist() == [1, 1]
    assert np.isfinite(scores).all()


def test_svm_finds_the_optimum_where_smo_stalls():
    """Scaling the genes by s is the same as scaling C by s², so a large C is the oracle."""
    data = planted(60, 3, n_informative=3, shift=0.5)
    X = data.X - 10
    ours = as_classifier("svm").classify(Training.of(3000 * X, data.y), 3000 * X).scores[:, 1]
    oracle = SVC(kernel="linear", C=3000, tol=1e-6).fit(X, data.y)
    np.testing.assert_allclose(ours, oracle.decision_function(X), atol=0.02)
