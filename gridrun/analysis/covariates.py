"""What the genes add to the covariates."""

from typing import NamedTuple

import numpy as np

from gridrun.analysis.bootstrap import Estimate, bias_corrected, corrected_gain
from gridrun.analysis.choice import estimate
from gridrun.analysis.results import Results, Source, results_of
from gridrun.core.errors import InputError
from gridrun.covariates.joint import Baseline


class AddedValue(NamedTuple):
    """The metric with genes less that without, and its 95% interval."""

    metric: str
    value: float
    low: float
    high: float
    covariates: Estimate  # alone


def added_value(
    source: Source, dataset: str | None = None, *, metric: str | None = None
) -> AddedValue:
    """Return the headline less the score of the covariates alone, corrected for the choice.

    source, dataset, metric: as for `estimate`.
    """
    results = results_of(source, dataset, metric)
    if results.samples.covariates is None:
        raise InputError(f"{results.name} was run without dataset.covariates.")
    trials, at = results.trials, results.candidates
    rival = trials.summarise(_covariates_alone(results)[None])
    alone = bias_corrected(trials, rival)
    value = round(estimate(results).value - alone.value, 12)
    summary = results.summary.take(at)
    ends = corrected_gain(trials, summary, results.n_genes[at], results.slack, rival)
    # Resampling finds no spread where the two models seldom disagree, but one more sample could.
    margin = 1 / trials.n_effective
    if results.metric.needs == "predicted":  # McNemar's, had every disagreement gone one way
        margin = 1.96 * float(np.sqrt(max(abs(value), margin) * margin))
    low, high = min(*ends, value - margin), max(*ends, value + margin)
    return AddedValue(results.metric.name, value, low, high, alone)


def _covariates_alone(results: Results) -> np.ndarray:
    """What the metric needs of their regression, on the run's folds. It takes no gene."""
    samples = results.samples
    predictions = np.zeros_like(results.predictions(results.best))
    for repeat, folds in zip(predictions, results.test_fold, strict=True):
        for test in (folds == fold for fold in np.unique(folds[folds >= 0])):
            assert samples.covariates is not None
            model = Baseline(samples.take(~test)).alone
            labels, scores = model.predict(samples.outcome.kind, samples.covariates[test])
            repeat[test] = scores if results.metric.needs == "score" else labels
    return predictions
