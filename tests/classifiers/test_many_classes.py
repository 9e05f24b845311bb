"""The support vector machines on more rows than one kernel matrix may hold."""

import tracemalloc
from copy import copy

import numpy as np
import pytest
from sklearn.svm import SVC

from gridrun.classifiers import svm, svm_rbf
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.training import Training

KERNELS = {"svm": "linear", "svm_rbf": "rbf"}


def cohort(counts, n_genes=12):
    random = np.random.default_rng(0)
    y = random.permutation(np.repeat(np.arange(len(counts)), counts))
    X = random.normal(size=(len(counts), n_genes))[y] + random.normal(size=(len(y), n_genes))
    return Training.of(X, y), random.normal(size=(30, n_genes))


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(svm, "MAX_SAMPLES", 60)
    monkeypatch.setattr(svm_rbf, "MAX_SAMPLES", 60)
    monkeypatch.setattr(svm, "_MARGINS_AT_ONCE", 70)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("name", KERNELS)
def test_small_and_tall_pairs_agree_with_scikit_learn(name, class_weight):
    train, test = cohort([10, 55, 20, 4, 30])
    ours = as_classifier(name, C=0.05, class_weight=class_weight)
    oracle = SVC(kernel=KERNELS[name], C=0.05, class_weight=class_weight).fit(train.X, train.y)
    margins = copy(oracle).set_params(decision_function_shape="ovo").decision_function(test)
    test = test[abs(margins).min(axis=1) > 3e-3]  # within the solvers' tolerance, a vote can turn
    assert len(test) > 20
    labels, scores = ours.classify(train, test)
    np.testing.assert_array_equal(labels, oracle.predict(test))
    np.testing.assert_allclose(scores, oracle.decision_function(test), atol=3e-3)
    if name == "svm":
        np.testing.assert_allclose(ours.hyperplanes(train).weights, oracle.coef_, atol=3e-3)
        np.testing.assert_allclose(ours.hyperplanes(train).predict(test).scores, scores)


@pytest.mark.parametrize(
    ("module", "solver"), [(svm, "_by_interior_point"), (svm_rbf, "solve_in_blocks")]
)
def test_small_pairs_need_no_solver_for_tall_data(module, solver, monkeypatch):
    monkeypatch.delattr(module, solver)
    train, _ = cohort([25] * 4)
    classifier = as_classifier(module.__name__.rpartition(".")[2])
    assert np.mean(classifier.classify(train, train.X).labels == train.y) > 0.9


def test_a_large_pair_with_many_genes_is_solved_by_smo(monkeypatch):
    monkeypatch.delattr(svm, "_by_interior_point")
    train, _ = cohort([60] * 3, 20)
    found = as_classifier("svm").hyperplanes(train).weights
    np.testing.assert_allclose(found, SVC(kernel="linear").fit(train.X, train.y).coef_, atol=3e-3)


def test_a_size_does_not_depend_on_the_others():
    (train, test), sizes = cohort([10, 55, 20], 70), np.array([5, 32, 45, 70])
    together = as_classifier("svm").classify_prefixes(train, test, sizes).scores
    for size, scores in zip(sizes, together, strict=True):
        alone = as_classifier("svm").classify(train.genes(np.arange(size)), test[:, :size].copy())
        np.testing.assert_array_equal(alone.scores, scores)


@pytest.mark.parametrize("name", KERNELS)
def test_no_array_is_pairs_by_samples(name):
    classifier, (train, test) = as_classifier(name), cohort([25] * 30)
    classifier.classify(*cohort([25] * 3))  # compiles
    tracemalloc.start()
    classifier.classify(train, test[:3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 435 * len(train.y) * 8 / 3
