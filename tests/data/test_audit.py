import numpy as np
import pytest

from gridrun.data.audit import audit
from gridrun.data.groups import inseparable
from gridrun.data.sources.memory import as_dataset
from tests.helpers import real_data

Y = np.arange(30) % 2


def noise(n_samples=30, n_genes=600):
    return np.random.default_rng(0).normal(size=(n_samples, n_genes))


@pytest.mark.parametrize("name", ["colon", "prostate", "lung_1543", "breast_michiels"])
def test_real_sets_raise_no_alarm(name):
    dataset = as_dataset(*real_data(name))
    assert audit(dataset) == []
    assert inseparable(dataset) is None


def test_identical_samples_join_their_groups():
    X = noise(6)
    X[0, :2] = 0.0, np.nan
    X[3] = X[5] = X[0]
    X[3, :2] = -0.0, -np.nan
    X[5, 7] += 1  # in a gene that the first glance skips
    assert inseparable(as_dataset(X, Y[:6])).tolist() == [0, 1, 2, 0, 3, 4]
    assert inseparable(as_dataset(X, Y[:6], group=list("aabbcd"))).tolist() == [0, 0, 0, 0, 1, 2]
    same_fold, clash = audit(as_dataset(X, Y[:6]))
    assert "same fold: sample1 = sample4." in same_fold
    assert "different labels" in clash


def test_a_marker_that_all_but_equals_the_label():
    X = noise()
    X[:, 9] = 5 - 3 * Y + 0.03 * X[:, 9]
    X[:, 20] += 8 * Y  # merely a very good marker
    (finding,) = audit(as_dataset(X, Y))
    assert "of gene10 all but equal the label" in finding


def test_a_few_samples_of_low_counts_match_the_label_by_chance():
    X = np.random.default_rng(0).poisson(0.5, (6, 5000))
    assert (Y[:6] == X.T).all(axis=1).any()
    assert audit(as_dataset(X, Y[:6])) == []


def test_a_sample_that_is_half_missing():
    X = noise()
    X[4, :300] = np.nan
    assert audit(as_dataset(X, Y)) == ["Some samples lack far more values than the rest: sample5."]
