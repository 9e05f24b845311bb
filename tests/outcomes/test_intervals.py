"""A small part of scripts/calibrate_outcomes.py."""

import numpy as np
import pytest

from scripts.calibrate_outcomes import study


@pytest.mark.parametrize("kind", ["survival", "number"])
def test_the_interval_holds_the_refitted_models_score(kind):
    _, low, high, truth = np.transpose([study(kind, "six sizes", 60, 1.5, s) for s in range(60)])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
    assert np.mean(high - low) < 0.7
