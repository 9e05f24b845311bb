import numpy as np
import pytest
from scipy.stats import iqr, median_abs_deviation

from gridrun.core.training import Training
from tests.selectors.filter_helpers import against_rest, scored, tangled


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize("spread, oracle", [("mad", median_abs_deviation), ("iqr", iqr)])
def test_matches_scipy(n_classes, spread, oracle):
    train = tangled(71, n_classes=n_classes)
    expected = [
        abs(np.median(own, 0) - np.median(rest, 0)) / (oracle(own, 0) + oracle(rest, 0))
        for own, rest in against_rest(train)
    ]
    np.testing.assert_allclose(scored("robust_snr", train, spread=spread), np.mean(expected, 0))


def test_ties_do_not_make_a_weak_gene_perfect():
    weak = np.array([0, 0, 0, 1, 1, 0, 0, 1, 1, 1.0])
    train = Training.of(weak[:, None], np.repeat([0, 1], 5))
    assert scored("robust_snr", train) == pytest.approx([1 / (0.4 + 0.4)])
