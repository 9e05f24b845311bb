"""How a configuration and its genes fare in each cohort."""

from typing import Any

import numpy as np
import pandas as pd

from gridrun.analysis.bootstrap import Estimate, bias_corrected
from gridrun.analysis.choice import chosen_number
from gridrun.analysis.results import Configuration, Results, Source, results_of
from gridrun.arrays import Indices, Matrix
from gridrun.core.errors import InputError
from gridrun.core.samples import Samples
from gridrun.metrics.base import Metric
from gridrun.metrics.trials import Trials


def by_cohort(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> pd.DataFrame:
    """Return a row for each cohort: `n_samples`, `value`, its 95% interval, and `chance`.

    A cohort that was not tested, or whose samples all have one outcome, has no score.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    results = results_of(source, dataset, metric)
    return cohort_table(results, chosen_number(results, configuration))


def cohort_table(results: Results, number: int) -> pd.DataFrame:
    samples, predictions = results.samples, results.predictions(number)[None]
    if samples.cohort is None:
        raise InputError(f"{results.name} has no cohorts: name them with dataset.cohort.")
    rows = []
    for cohort in range(len(results.cohort_names)):
        row: dict[str, Any] = {"n_samples": int(np.sum(samples.cohort == cohort))}
        row |= dict.fromkeys([*Estimate._fields[1:], "chance"], np.nan)
        if trials := trials_in(cohort, results.metric, samples, results.test_fold):
            found = bias_corrected(trials, trials.summarise(predictions))
            row |= {"value": found.value, "low": found.low, "high": found.high}
            row["chance"] = trials.chance
        rows.append(row)
    return pd.DataFrame(rows, pd.Index(results.cohort_names, name="cohort"))


def trials_in(cohort: int, metric: Metric, samples: Samples, test_fold: Indices) -> Trials | None:
    """One cohort's tests, or None if they cannot be scored."""
    test_fold = np.where(samples.cohort == cohort, test_fold, -1)
    if not samples.outcome.take(test_fold.max(axis=0) >= 0).varies:
        return None
    trials = Trials(metric, samples, test_fold, redrawn=False)
    return None if metric.obstacle(trials.tests) else trials


def directions(X: Matrix, samples: Samples) -> tuple[Matrix, Indices]:
    """Genes × cohorts: each gene's correlation with the outcome, or NaN if either is constant.

    Of several classes, a gene is correlated with the one that it marks best. That is returned too.
    """
    assert samples.cohort is not None
    contrasts = samples.outcome.contrasts(samples.cohort)
    found = np.empty((X.shape[1], samples.cohort.max() + 1, contrasts.shape[1]))
    for cohort in range(found.shape[1]):
        own = (side[samples.cohort == cohort] for side in (X, contrasts))
        with np.errstate(divide="ignore", invalid="ignore"):
            genes, outcome = ((s - s.mean(axis=0)) / s.std(axis=0).round(12) for s in own)
            found[:, cohort] = genes.T @ outcome / len(genes)
    found[np.isinf(found)] = np.nan
    marked = abs(np.nansum(found, axis=1)).argmax(axis=1)
    marked = np.ones_like(marked) if contrasts.shape[1] == 2 else marked
    return found[np.arange(len(found)), :, marked], marked
