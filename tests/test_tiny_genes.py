"""A gene with next to no spread counts as a constant one, whatever the method."""

import numpy as np
import pytest

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.training import Training
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from tests.helpers import options_for, planted

N_TRAIN, N_GENES = 20, 6


def prepared(steps, unit):
    """Gene 0 is noise of the size of `unit`, but for ordinary values in the last test rows."""
    data = planted(26, N_GENES, n_informative=2, shift=4.0)
    X = data.X.copy()
    X[:, 0] = unit * np.random.default_rng(1).random(len(X))
    X[-4:, 0] = 1
    rows, out = np.arange(len(X)), np.empty(X.shape)
    source, test, factors = as_pipeline(steps).split(X, rows, N_TRAIN, out)
    return Training(source, data.samples.take(rows[:N_TRAIN]), 0, factors), test


def cases():
    for steps in ("minmax", "zscore", "none"):
        for unit in (1e-310, 1e-160, 1e-40):
            yield steps, prepared(steps, unit), prepared(steps, 0.0)


def test_scaling_does_not_magnify_it():
    for _, (train, test), (constant, expected) in cases():
        np.testing.assert_allclose(train.X, constant.X, rtol=0, atol=1e-30)
        np.testing.assert_allclose(test, expected, rtol=0, atol=1e-30)


@pytest.mark.parametrize("steps", ["minmax", "zscore"])
def test_a_gene_in_small_units_is_still_scaled(steps):
    np.testing.assert_allclose(prepared(steps, 1e-15)[0].X, prepared(steps, 1.0)[0].X, atol=1e-12)


@pytest.mark.parametrize("name", options_for("selector"))
def test_every_selector_chooses_as_if_it_were_constant(name):
    selector = as_selector(name)
    for steps, (train, _), (constant, _) in cases():
        if steps != "zscore" or not any(m.needs_non_negative for m in selector.components()):
            genes = select(selector, train, N_GENES)
            if name.startswith("rf"):  # trees go by order alone, and split it as any noise gene
                assert genes[0] in (4, 5) and 0 not in genes[:-1]
            else:
                assert genes.tolist() == select(selector, constant, N_GENES).tolist(), steps


@pytest.mark.parametrize("name", options_for("classifier"))
def test_every_classifier_predicts_as_if_it_were_constant(name):
    classifier = as_classifier(name)
    for steps, (train, test), (constant, same_test) in cases():
        labels, scores = classifier.classify(train, test)
        expected = classifier.classify(constant, same_test)
        assert np.isfinite(scores).all(), steps
        alone = classifier.classify(train.genes(np.array([0])), test[:, :1].copy())
        assert np.isfinite(alone.scores).all(), steps
        assert labels.tolist() == expected.labels.tolist(), steps
