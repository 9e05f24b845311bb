from math import log2

import numpy as np
import pytest

from gridrun.selectors.statistics.mdl import mdl_cuts
from tests.helpers import planted
from tests.selectors.filter_helpers import entropy, first_best, tangled, weka_iris


def plain_cuts(x, y):
    def gain(cut):
        return entropy(y) - sum(side.mean() * entropy(y[side]) for side in (x <= cut, x > cut))

    if x.min() == x.max():
        return []
    cut = first_best(np.unique(x)[:-1], gain)
    low, high = x <= cut, x > cut
    whole, left, right = (len(set(part)) * entropy(part) for part in (y, y[low], y[high]))
    price = log2(len(set(x)) - 1) + log2(3 ** len(set(y)) - 2) - whole + left + right
    if gain(cut) <= price / len(y):
        return []
    return [*plain_cuts(x[low], y[low]), cut, *plain_cuts(x[high], y[high])]


def test_splits_iris_where_weka_does():
    train = weka_iris()
    cuts = mdl_cuts(train)
    # Weka 3.6.14's supervised Discretize, with the -E encoding that its evaluators use.
    weka = np.transpose(
        [[5.55, 6.15, 7.05], [2.95, 3.35, np.inf], [2.45, 4.75, 5.15], [0.8, 1.75, np.inf]]
    )
    assert np.array_equal(train.X[:, None] > cuts, train.X[:, None] > weka)


@pytest.mark.parametrize(
    "train", [tangled(), tangled(90, 20, 3), planted(12, 60), planted(100, 12, 5, 12, shift=3)]
)
def test_matches_a_plain_recursion(train):
    expected = [plain_cuts(x, train.y) for x in train.X.T]
    assert any(expected)
    assert [cuts[np.isfinite(cuts)].tolist() for cuts in mdl_cuts(train).T] == expected
