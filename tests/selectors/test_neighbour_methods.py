import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gridrun.core.training import Training
from gridrun.selectors.base import scores
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted
from tests.selectors.filter_helpers import weka_iris


def plain_relief(train, k, any_class):
    X, y = (train.X - train.X.min(0)) / np.ptp(train.X, axis=0), train.y
    total = np.zeros(X.shape[1])
    for row, distances in enumerate(cdist(X, X, "cityblock")):
        order = np.array([j for j in np.argsort(distances, kind="stable") if j != row])
        groups = [(y[order] == y[row], -1)]
        if any_class:
            groups.append((y[order] != y[row], 1))
        else:
            others = set(y) - {y[row]}
            groups += [(y[order] == c, np.sum(y == c) / np.sum(y != y[row])) for c in others]
        for members, weight in groups:
            if members.any():
                total += weight * np.abs(X[order[members][:k]] - X[row]).mean(axis=0)
    return total / len(y)


@pytest.mark.parametrize("shape", [(13, 7, 2), (61, 900, 3), (301, 40, 4)])
def test_relief_and_relieff_follow_their_definitions(shape):
    train = planted(*shape)
    for name, expected in [
        ("relieff", plain_relief(train, 10, any_class=False)),
        ("relief", plain_relief(train, 1, any_class=True)),
    ]:
        np.testing.assert_allclose(scores(train, as_selector(name)), expected, atol=1e-7)


def test_relieff_breaks_ties_by_row_and_takes_a_class_of_one():
    random = np.random.default_rng(0)
    train = Training.of(random.integers(0, 3, (290, 6)) / 2, np.r_[2, np.arange(289) % 2])
    expected = plain_relief(train, 10, any_class=False)
    np.testing.assert_allclose(scores(train, as_selector("relieff")), expected, atol=1e-7)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_relieff_agrees_with_fast_select(n_classes):
    fast_select = pytest.importorskip("fast_select")
    train = planted(90, 150, n_classes)
    oracle = fast_select.ReliefF(n_neighbors=10, backend="cpu").fit(train.X, train.y)
    ours = scores(train, as_selector("relieff"))
    np.testing.assert_allclose(ours, oracle.feature_importances_, atol=2e-6)


def test_relieff_agrees_with_weka_on_iris():
    ours = scores(weka_iris(), as_selector("relieff"))
    # Iris has many equal distances, which rounding orders differently in the two programs.
    np.testing.assert_allclose(ours, [0.140, 0.122, 0.359, 0.376], atol=2e-3)


@pytest.mark.parametrize(("shape", "t"), [((40, 300), None), ((1100, 8), 3.0)])
def test_laplacian_follows_its_definition(shape, t):
    train = planted(*shape)
    squared = cdist(train.X, train.X, "sqeuclidean")
    linked = np.zeros(squared.shape, bool)
    np.put_along_axis(linked, squared.argsort(axis=1)[:, 1:6], True, axis=1)
    linked |= linked.T
    W = linked * np.exp(-squared / (t or squared[linked].mean()))
    D = np.diag(W.sum(axis=1))
    F = train.X - np.average(train.X, axis=0, weights=W.sum(axis=1))
    expected = np.diag(F.T @ (D - W) @ F) / np.diag(F.T @ D @ F)
    np.testing.assert_allclose(-scores(train, as_selector("laplacian", t=t)), expected, rtol=1e-8)
