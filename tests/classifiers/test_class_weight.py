from functools import partial

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid, NearestNeighbors
from sklearn.svm import SVC, LinearSVC

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.training import Training
from gridrun.kernels.interior_point import best_intercepts

balanced = partial(as_classifier, class_weight="balanced")


def unequal(counts, n_genes):
    random, y = np.random.default_rng(0), np.repeat(range(len(counts)), counts)
    y = random.permutation(y)
    X = random.normal(size=(len(y), n_genes)) + 0.3 * y[:, None]
    return Training.of(X, y), random.normal(0.3, 1, (40, n_genes))


@pytest.fixture(params=[((50, 12), 6), ((50, 20, 9), 6), ((9, 25, 14), 120)], ids=str)
def data(request):
    return unequal(*request.param)


def scikit_learns_scores(name, train, test):
    priors = np.full(len(train.counts), 1 / len(train.counts))
    exact = {"C": 0.05, "class_weight": "balanced", "tol": 1e-10, "max_iter": 100_000}
    model = {
        "svm": SVC(kernel="linear", **exact),
        "svm_rbf": SVC(**exact),
        "linear_svc": LinearSVC(**exact),
        "logistic": LogisticRegression(**exact),
        "gnb": GaussianNB(priors=priors),
        "lda": LinearDiscriminantAnalysis(priors=priors),
    }[name].fit(train.X, train.y)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(test)
    values = model.decision_function(test)
    return values if values.ndim == 2 else np.column_stack([-values, values])


@pytest.mark.parametrize("name", ["svm", "svm_rbf", "linear_svc", "logistic", "gnb", "lda"])
def test_agrees_with_scikit_learn(name, data):
    classifier = balanced(name) if name in ("gnb", "lda") else balanced(name, C=0.05)
    expected = pytest.approx(scikit_learns_scores(name, *data), abs=3e-3)
    assert classifier.classify(*data).scores == expected
    if hasattr(classifier, "hyperplanes"):
        assert classifier.hyperplanes(data[0]).predict(data[1]).scores == expected


@pytest.mark.parametrize("name", ["svm", "svm_rbf"])
def test_so_do_the_solvers_for_tall_data(name, data, monkeypatch):
    monkeypatch.setattr(f"gridrun.classifiers.{name}.MAX_SAMPLES", 10)
    monkeypatch.setattr("gridrun.classifiers.svm.most_rows", lambda _: 0)
    expected = scikit_learns_scores(name, *data)
    assert balanced(name, C=0.05).classify(*data).scores == pytest.approx(expected, abs=3e-3)


def test_logistic_on_unscaled_genes_which_need_the_direct_step():
    train, test = unequal((50, 20, 9), 12)
    units = np.geomspace(1, 1000, 12)
    train, test = Training.of(train.X * units, train.y), test * units
    oracle = LogisticRegression(class_weight="balanced", solver="newton-cholesky", tol=1e-10)
    expected = oracle.fit(train.X, train.y).predict_proba(test)
    assert balanced("logistic").classify(train, test).scores == pytest.approx(expected, abs=1e-3)


def test_a_flat_loss_puts_the_intercept_in_the_middle():
    signs = np.repeat([0.1, -1 / 3], [10, 3])[None]  # both sides weigh 1, but for rounding
    assert best_intercepts(np.zeros(signs.shape), signs) == 0


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_shrunken_centroids_take_equal_priors(data):
    train, test = data
    oracle = NearestCentroid(shrink_threshold=0.3, priors="uniform").fit(train.X, train.y)
    roots = np.sqrt(oracle.predict_proba(test))  # its discriminant is twice the log-likelihood
    scores = balanced("shrunken_centroids", threshold=0.3).classify(train, test).scores
    assert scores == pytest.approx(roots / roots.sum(axis=1, keepdims=True))


def test_a_neighbour_votes_with_the_inverse_of_its_class_size(data):
    train, test = data
    nearest = train.y[NearestNeighbors(n_neighbors=5).fit(train.X).kneighbors(test)[1]]
    votes = (np.eye(len(train.counts))[nearest] / train.counts).sum(axis=1)
    labels, scores = balanced("knn").classify(train, test)
    assert scores == pytest.approx(votes / votes.sum(axis=1, keepdims=True))
    assert labels.tolist() == votes.argmax(axis=1).tolist()


@pytest.mark.parametrize(("name", "max_features"), [("rf", "sqrt"), ("bagging", None)])
def test_forests_differ_from_scikit_learns_as_seeds_do(name, max_features):
    train, test = unequal((70, 20, 8), 6)
    oracle = RandomForestClassifier(300, max_features=max_features, class_weight="balanced")
    first, second = (
        oracle.set_params(random_state=seed).fit(train.X, train.y).predict_proba(test)
        for seed in range(2)
    )
    weighted, plain = (
        make(name, n_trees=300).classify(train, test).scores for make in (balanced, as_classifier)
    )
    assert np.std(weighted - first) < 1.4 * np.std(second - first) < np.std(plain - first)


def test_tuning_passes_it_on():
    train, _ = unequal((50, 12), 6)
    assert balanced("svm_tuned", grid={"C": [0.1]}).best(train) == balanced("svm", C=0.1)
