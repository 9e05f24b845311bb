"""Rows that are scaled as they are read give, to the last bit, what a scaled matrix does."""

import pickle

import numpy as np
import pytest

from gridrun.core.training import Training, moments
from gridrun.kernels.scaled import Scaled
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.base import scores
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted

N_TRAIN = 31


@pytest.fixture
def both():
    data = planted(41, 900, n_classes=3)
    X, order = data.X * 37 + 5, np.random.default_rng(0).permutation(41)
    X[order[:N_TRAIN], 7] = 2  # constant, but for the test rows
    source, test, _ = as_pipeline("minmax").split(X, order, N_TRAIN, np.full(X.shape, np.nan))
    assert isinstance(source, Scaled)
    whole, y = X[order], data.y[order[:N_TRAIN]]
    as_pipeline("minmax").fit_apply(whole, N_TRAIN)
    assert np.array_equal(test, whole[N_TRAIN:])
    return Training.of(source, y), Training.of(whole[:N_TRAIN], y)


def test_the_values(both):
    lazy, plain = both
    columns = np.array([899, 7, 0, -2])
    assert np.array_equal(lazy.genes(columns).X, plain.X[:, columns])
    for ours, theirs in zip(moments(lazy), moments(plain), strict=True):
        assert np.array_equal(ours, theirs)
    assert np.array_equal(pickle.loads(pickle.dumps(lazy)).X, plain.X)
    with pytest.raises(IndexError):
        lazy.genes(np.array([900]))


@pytest.mark.parametrize("name", ["anova", "chi2", "snr", "relief", "relieff"])
def test_these_filters_never_write_the_matrix(both, name):
    lazy, plain = both
    assert np.array_equal(scores(lazy, as_selector(name)), scores(plain, as_selector(name)))
    assert np.isnan(lazy.source.room).all()
