import numpy as np
import pytest
from scipy.stats import ttest_ind

from gridrun.core.training import Training
from gridrun.selectors.filters.mean_gap import welch
from tests.selectors.filter_helpers import against_rest, by_class, scored, tangled


@pytest.mark.parametrize("n_classes", [2, 4])
def test_matches_scipy(n_classes):
    train = tangled(n_classes=n_classes)
    expected = [ttest_ind(*sides, equal_var=False) for sides in against_rest(train)]
    t, degrees = welch(train)
    np.testing.assert_allclose(t, [test.statistic for test in expected], atol=1e-10)
    np.testing.assert_allclose(degrees, [test.df for test in expected])
    np.testing.assert_allclose(scored("ttest", train), np.abs(t).mean(0))


def test_a_class_of_one_gets_students_test():
    train = Training.of(tangled().X, (np.arange(70) == 3).astype(int))
    expected = ttest_ind(*by_class(train)[::-1])
    np.testing.assert_allclose(np.vstack(welch(train)), [expected.statistic, expected.df])
