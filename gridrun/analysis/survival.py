"""Risk groups from out-of-fold risks: their survival curves, hazard ratio and log-rank test."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gridrun.analysis.choice import chosen_number
from gridrun.analysis.results import Configuration, Results, Source, results_of
from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.errors import InputError
from gridrun.core.outcome import Survival, risk_sets
from gridrun.core.samples import Samples
from gridrun.covariates.regression import cox_loss, minimise
from gridrun.kernels.risk_sets import expected_events, score_tests

_NORMAL_95 = 1.959964


class SurvivalCurve(NamedTuple):
    """Kaplan and Meier's estimate, at each distinct time."""

    times: Vector
    survival: Vector  # just after that time
    at_risk: Indices  # just before it
    censored: Mask  # whether any sample was last seen then

    def at_risk_at(self, times: Vector) -> Indices:
        return np.append(self.at_risk, 0)[self.times.searchsorted(times)]


def kaplan_meier(time: Vector, event: Mask) -> SurvivalCurve:
    times, at, n_ended = np.unique(time, return_inverse=True, return_counts=True)
    n_events, at_risk = np.bincount(at, event), n_ended[::-1].cumsum()[::-1]
    return SurvivalCurve(times, np.cumprod(1 - n_events / at_risk), at_risk, n_ended > n_events)


def risk_groups(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> pd.DataFrame:
    """Return `time`, `event`, `risk` and `high_risk` for each sample that the first repeat tested.

    A risk is high if it is above the median of its fold, and of its cohort within that.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    results = results_of(source, dataset, metric)
    if not isinstance(results.outcome, Survival):
        raise InputError(f"This takes survival, and {results.name} has {results.outcome.noun}.")
    folds, tested = results.test_fold[0], results.test_fold[0] >= 0
    risks = results.predictions(chosen_number(results, configuration), 1)[0, :, 0]
    high = are_high(risks[None], fold_blocks(results.samples, folds))[0]
    table = results.outcome.columns() | {"risk": risks, "high_risk": high}
    return pd.DataFrame(table, pd.Index(results.data["sample"].values, name="sample"))[tested]


def fold_blocks(samples: Samples, folds: Indices) -> Indices:
    """A number for each fold, or the untested rest, of each cohort."""
    cohort = 0 if samples.cohort is None else samples.cohort
    return np.unique(cohort * (folds.max() + 2) + folds + 1, return_inverse=True)[1]


def are_high(risks: Matrix, blocks: Indices) -> Mask:
    """For configurations × samples."""
    high = np.zeros(risks.shape, bool)
    for rows in (blocks == block for block in range(blocks.max() + 1)):
        high[:, rows] = risks[:, rows] > np.median(risks[:, rows], axis=1, keepdims=True)
    return high


def log_rank(samples: Samples, high: Mask) -> Vector:
    """For each row of `high`, a normal deviate that is positive where those have earlier events."""
    sets, n = risk_sets(samples.outcome, samples.cohort), len(samples)
    groups = np.ascontiguousarray(high.T, float)
    return score_tests(sets, expected_events(sets, np.zeros(n))[0], groups, np.arange(n))


def compared_groups(results: Results, number: int, null: list[float]) -> dict[str, Any] | None:
    """The two risk groups of a configuration, or None if it put every sample in one.

    `null` has the highest `log_rank` of the grid in each shuffle. Each sample's group depends on
    the others' outcomes, so the usual p-value and interval are too sure (Simon et al. 2011). The
    p-value comes from `null`, and the interval is widened by its spread.
    """
    table = risk_groups(results, None, results.configuration(number))
    samples, high = results.samples.take(results.test_fold[0] >= 0), table["high_risk"].to_numpy()
    if not high.any():
        return None
    design, objective = 1.0 * high[:, None, None], partial(cox_loss, samples)
    (slope,), _ = minimise(objective, design)
    error = objective(design, design @ [slope]).hessian.item() ** -0.5
    statistic, ends = float(log_rank(samples, high[None])[0]), [None, None]
    if null:
        error *= max(1, np.sqrt(np.mean(np.square(null))))
        ends = np.exp(np.clip(slope + _NORMAL_95 * error * np.array([-1, 1]), -99, 99)).tolist()
    p = (1 + sum(value >= statistic - 1e-9 for value in null)) / (1 + len(null))
    return {
        "n_high": int(high.sum()),
        "n_low": int((~high).sum()),
        "hazard_ratio": {"value": float(np.exp(slope)), "low": ends[0], "high": ends[1]},
        "log_rank": {"z": statistic, "p": p if null else None, "n_permutations": len(null)},
    }
