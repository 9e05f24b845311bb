import numpy as np
import pytest

from gridrun.core.training import Training
from gridrun.selectors.filters.mean_gap import signed_snr
from tests.selectors.filter_helpers import against_rest, scored, tangled


@pytest.mark.parametrize("n_classes", [2, 4])
def test_matches_golubs_formula(n_classes):
    train = tangled(n_classes=n_classes)
    expected = [
        (own.mean(0) - rest.mean(0)) / (own.std(0, ddof=1) + rest.std(0, ddof=1))
        for own, rest in against_rest(train)
    ]
    np.testing.assert_allclose(signed_snr(train), expected, atol=1e-12)
    np.testing.assert_allclose(scored("snr", train), np.abs(expected).mean(0), atol=1e-12)


def test_no_spread_gives_zero_or_infinity():
    y = np.array([0, 0, 1, 1])
    train = Training.of(np.column_stack([np.full(4, 0.1), y, -0.1 * y]), y)
    assert signed_snr(train).tolist() == [[0, np.inf, -np.inf]]
