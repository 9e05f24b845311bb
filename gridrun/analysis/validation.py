"""Intervals for a model that was fixed before it met the samples. There is no choice to correct."""

from typing import Any

import numpy as np

from gridrun.analysis.bootstrap import jeffreys_interval
from gridrun.classifiers.base import Prediction
from gridrun.core.options import option_names
from gridrun.core.samples import Samples
from gridrun.grid.metrics import measure
from gridrun.metrics.base import as_metric
from gridrun.metrics.trials import Trials

_MOST_UNITS = 2000  # are resampled. The spread among more follows from theirs


def validated(samples: Samples, answer: Prediction) -> dict[str, Any]:
    """The `metrics`, `intervals` and `n_labelled` of predictions for these samples."""
    outcome, rows = samples.outcome, np.arange(len(samples))[None]
    values = measure(outcome, rows, answer.labels[None], answer.scores[None])[0]
    return {
        "metrics": dict(zip(outcome.measures, values.tolist(), strict=True)),
        "intervals": _intervals(samples, answer) if len(samples) > 1 else {},
        "n_labelled": len(samples),
    }


def _intervals(samples: Samples, answer: Prediction) -> dict[str, dict[str, float]]:
    """By metric: its `value`, the `low` and `high` ends of its 95% interval, and `chance`.

    The interval spans the bootstrap's percentiles and, for a metric with limits, Jeffreys' binomial
    interval, which stays honest where nearly every prediction is right.
    """
    units = np.unique(samples.units, return_inverse=True)[1]
    some = np.random.default_rng(0).permutation(units.max() + 1)[units] < _MOST_UNITS
    found = {}
    for name in sorted({*samples.outcome.measures} & {*option_names("metric")}):
        metric = as_metric(name)
        given = (answer.scores if metric.needs == "score" else answer.labels)[None, None]
        trials, few = (
            Trials(metric, samples, np.where(rows, 0, -1)[None], redrawn=False)
            for rows in (np.ones_like(some), some)
        )
        if metric.obstacle(trials.tests):
            continue
        if np.isnan(value := trials.score(trials.summarise(given))[0]):
            continue
        summary = few.summarise(given)
        draws = few.weighted(summary, few.weights(few.resamples)) - few.score(summary)
        ends = value + np.nanquantile(draws, [0.025, 0.975]) * np.sqrt(some.mean())
        if np.isfinite(span := np.ptp(metric.limits)):
            shares = jeffreys_interval((value - metric.limits[0]) / span, trials.n_effective)
            ends = np.append(ends, metric.limits[0] + span * np.array(shares))
        low, high = np.clip([min(*ends, value), max(*ends, value)], *metric.limits).tolist()
        found[name] = {"value": float(value), "low": low, "high": high, "chance": trials.chance}
    return found
