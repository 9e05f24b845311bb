"""The nearest neighbours, found tile by tile."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from gridrun.classifiers import knn
from gridrun.core.training import Training

SIZES = np.array([1, 7, 40])


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(knn, "_TALL", 10)
    monkeypatch.setattr(knn, "_TILE", 16)


def scores(X, y, test, k):
    classifier = knn.NearestNeighbours(n_neighbors=k)
    return classifier.classify_prefixes(Training.of(X, y), test, SIZES).scores


@pytest.mark.parametrize("k", [1, 5, 20])
def test_the_answers_are_scikit_learns(k):
    X, test = np.split(np.random.default_rng(0).normal(size=(190, 40)), [150])
    y = np.arange(150) % 4
    for size, found in zip(SIZES, scores(X, y, test, k), strict=True):
        oracle = KNeighborsClassifier(k).fit(X[:, :size], y)
        np.testing.assert_array_equal(found, oracle.predict_proba(test[:, :size]))


@pytest.mark.parametrize("offset", [0.0, 1e9])
def test_of_equally_distant_rows_the_earlier_is_nearer_whatever_the_rounding(offset):
    X, test = np.split(np.random.default_rng(0).integers(3, size=(190, 40)) + offset, [150])
    y = np.arange(150) % 4
    for size, found in zip(SIZES, scores(X, y, test, 5), strict=True):
        nearest = cdist(test[:, :size], X[:, :size]).argsort(kind="stable")[:, :5]
        np.testing.assert_array_equal(found, np.eye(4)[y[nearest]].mean(axis=1))
