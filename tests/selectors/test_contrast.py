"""A gene equal to the label has no spread, which each kind of filter must turn into first place."""

import numpy as np
import pytest

from gridrun.core.training import Training
from tests.selectors.filter_helpers import selected

OPTIONS = """snr robust_snr ttest fisher moderated_t wilcoxon info_gain gain_ratio mutual_info
    symmetric_uncertainty chi2_binned mrmr mrmre fcbf cfs"""


@pytest.mark.parametrize("option", OPTIONS.split())
@pytest.mark.parametrize(
    "counts", [(20, 20), (57, 3), (59, 1), (2, 2), (48, 6, 6), (30, 1, 29), (30, 2, 9, 4, 15)]
)
def test_the_label_beats_genes_that_also_separate_the_classes(option, counts):
    random = np.random.default_rng(0)
    y = random.permutation(np.repeat(np.arange(len(counts)), counts))
    X = random.normal(size=(len(y), 30))
    X[:, :5] += 50 * y[:, None]
    X[:, 5] += 500 * (y == 1)
    X[:, 6:20] = X[:, 6:20].clip(0)
    X[:, 25] = y
    assert selected(option, Training.of(X, y))[0] == 25
