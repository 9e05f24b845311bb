"""The headline and its interval, with a small part of scripts/calibrate_outcomes.py."""

import numpy as np
import pytest

from gridrun.analysis.bootstrap import bias_corrected
from gridrun.core.outcome import Number
from gridrun.core.samples import Samples
from gridrun.metrics.base import as_metric
from gridrun.metrics.trials import Trials
from scripts.calibrate_outcomes import study


@pytest.mark.parametrize("kind", ["survival", "number"])
def test_the_interval_holds_the_refitted_models_score(kind):
    _, low, high, truth = np.transpose([study(kind, "six sizes", 60, 1.5, s) for s in range(60)])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
    assert np.mean(high - low) < 0.7


@pytest.mark.parametrize("name", ["r2", "rmse"])
def test_a_skewed_target_pays_only_for_the_choice(name):
    random, metric = np.random.default_rng(0), as_metric(name)
    y = np.exp(2 * random.normal(size=60))
    trials = Trials(metric, Samples(Number(y)), np.arange(60)[None] % 5, False)
    predicted = y + y.std() * random.normal(0, 0.5, 60)
    alike = trials.summarise(np.tile(predicted[:, None], (3, 1, 1, 1)))
    assert bias_corrected(trials, alike).value == pytest.approx(trials.score(alike)[0])
    rivals = trials.summarise(y[:, None] + y.std() * random.normal(0, 0.5, (20, 1, 60, 1)))
    scores = metric.sign * trials.score(rivals)
    assert scores.min() < metric.sign * bias_corrected(trials, rivals).value < scores.max()
