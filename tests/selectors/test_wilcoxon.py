import numpy as np
import pytest
from scipy.stats import kruskal, ranksums

from tests.helpers import planted
from tests.selectors.filter_helpers import by_class, scored, tangled


def test_matches_scipys_rank_sum_without_ties():
    train = planted()
    np.testing.assert_allclose(scored("wilcoxon", train), abs(ranksums(*by_class(train)).statistic))


@pytest.mark.parametrize("n_classes", [2, 5])
def test_matches_kruskal_wallis_with_ties(n_classes):
    train = tangled(n_classes=n_classes)
    expected = kruskal(*by_class(train)).statistic
    np.testing.assert_allclose(scored("wilcoxon", train) ** 2, expected, atol=1e-10)
