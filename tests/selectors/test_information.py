"""The filters that score a table of bins against classes."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab
from sklearn.metrics import mutual_info_score

from gridrun.core.training import Training
from tests.selectors.filter_helpers import (
    entropy,
    information,
    scored,
    selected,
    tangled,
    three_states,
    uncertainty,
    weka_iris,
)

ORACLES = {
    "info_gain": lambda x, y: mutual_info_score(x, y) / np.log(2),
    "gain_ratio": lambda x, y: information(x, y) / entropy(x),
    "symmetric_uncertainty": uncertainty,
    "chi2_binned": lambda x, y: chi2_contingency(crosstab(x, y).count, correction=False)[0],
}


@pytest.mark.parametrize(
    "option, expected",
    [
        ("info_gain", [0.698, 0.376, 1.418, 1.378]),
        ("gain_ratio", [0.381, 0.242, 0.734, 0.871]),
        ("symmetric_uncertainty", [0.409, 0.240, 0.806, 0.871]),
        ("chi2_binned", [126.413, 70.640, 268.419, 266.908]),
    ],
)
def test_matches_weka_on_iris(option, expected):
    np.testing.assert_allclose(scored(option, weka_iris()), expected, atol=5e-4)


@pytest.mark.parametrize("option", ORACLES)
@pytest.mark.parametrize("n_samples, n_classes", [(63, 2), (64, 3), (65, 2), (202, 5)])
def test_matches_its_definition_on_three_states(option, n_samples, n_classes):
    train = tangled(n_samples, 12, n_classes)
    expected = [ORACLES[option](x, train.y) for x in three_states(train.X, 0.8).T]
    actual = scored(option, train, bins="three_state", deviations=0.8)
    np.testing.assert_allclose(actual, expected, atol=1e-8)


@pytest.mark.parametrize("n_classes, n_values", [(2, 3), (3, 3), (6, 6)])
def test_discrete_genes_keep_their_values_as_states(n_classes, n_values):
    random = np.random.default_rng(0)
    X = 10.0 ** random.integers(1, n_values, (150, 20))
    X[[-1, 77], [0, 1]] = 0  # values that only one late row shows
    y = np.arange(150) % n_classes
    expected = [information(x, y) for x in X.T]
    np.testing.assert_allclose(scored("mutual_info", Training.of(X, y)), expected, atol=1e-10)


@pytest.mark.parametrize("option", ORACLES)
def test_mirrored_genes_tie_and_uncut_genes_score_zero(option):
    train = tangled(n_classes=3)
    plain = scored(option, train, bins="three_state")
    assert (plain == scored(option, Training.of(-train.X, train.y), bins="three_state")).all()
    noise = Training.of(train.X[:, :5].copy(), np.arange(70) % 2)
    assert scored(option, noise).tolist() == [0] * 5
    assert selected(option, noise) == [0, 1, 2, 3, 4]
