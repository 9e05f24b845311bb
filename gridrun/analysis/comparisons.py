"""Methods against each other, within a data set and across data sets."""

from collections.abc import Iterable
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gridrun.analysis.bootstrap import shared_luck
from gridrun.analysis.choice import chosen_number
from gridrun.analysis.results import Configuration, Cube, Results, Source, results_of
from gridrun.analysis.statistics import TTest, corrected_t_test, friedman, holm, win_tie_loss
from gridrun.arrays import Indices, Matrix
from gridrun.core.errors import InputError, unknown
from gridrun.metrics.trials import Trials

Axis = Literal["selector", "classifier"]


class Ranking(NamedTuple):
    scores: pd.DataFrame  # data sets × methods
    mean_ranks: pd.Series  # best first, of the methods that finished on every data set
    statistic: float  # Friedman's
    p: float
    critical_difference: float
    record: pd.DataFrame  # each method's wins, ties and losses against each rival


def compare(
    source: Source,
    first: Configuration,
    second: Configuration,
    dataset: str | None = None,
    *,
    metric: str | None = None,
) -> TTest:
    """Return the corrected resampled t-test of the first configuration's score less the second's.

    source, dataset, metric: as for `estimate`.
    first, second: a label for each axis.
    """
    results = results_of(source, dataset, metric)
    ours, theirs = _fold_scores(results, [results.number(first), results.number(second)])
    return corrected_t_test(ours, theirs, corrected_share(results))


def corrected_share(results: Results) -> float:
    """The t-test's `test_share`, with a floor for tiny folds, whose scores correlate more."""
    n_units = results.trials.units.max() + 1
    n_test = results.trials.n_tests.sum() / results.n_folds
    return max(n_test / (len(results.y) - n_test), (1 + shared_luck(results.trials)) / n_units)


def _fold_scores(results: Results, numbers: Indices | list[int]) -> Matrix:
    """Those of the first repeats, which vary as all do, around the scores over all."""
    trials = Trials(results.metric, results.samples, results.first_repeats, results.redrawn)
    stored = results.chunked(results.metric.needs)
    folds = trials.fold_scores(stored.read(numbers, len(results.first_repeats)))
    if len(results.first_repeats) < len(results.test_fold):
        folds += (results.scores[numbers] - folds.mean(axis=1))[:, None]
    return folds


def rivals(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> pd.DataFrame:
    """Return a row for each selector, best first, tested in place of the configuration's own.

    The index is the configuration's number. `p` is adjusted by Holm's method over all pairs of
    selectors, since any could have been best. Random genes are a control, and are not adjusted.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    results = results_of(source, dataset, metric)
    own = chosen_number(results, configuration)
    _, size, classifier = results.position(own)
    numbers = np.arange(results.complete.size).reshape(results.shape)[:, size, classifier]
    numbers = numbers[results.complete[numbers]]
    folds = dict(zip(numbers.tolist(), _fold_scores(results, numbers), strict=True))
    share = corrected_share(results)

    def test(first: int, second: int) -> float:
        return corrected_t_test(folds[first], folds[second], share).p

    pairs = list(combinations(numbers[~results.is_control[numbers]].tolist(), 2))
    adjusted = dict(zip(map(frozenset, pairs), holm([test(*pair) for pair in pairs]), strict=True))
    p = [np.nan if n == own else adjusted.get(frozenset([n, own]), test(n, own)) for n in folds]
    table = {
        "selector": [results.arms[results.position(number)[0]] for number in numbers],
        "n_genes": results.n_genes[numbers],
        "score": results.scores[numbers],
        "standard_error": results.standard_errors(numbers),
        "p": p,
    }
    return pd.DataFrame(table, numbers).iloc[np.argsort(-results.merits[numbers], kind="stable")]


def rank(source: Source, axis: Axis = "selector", *, metric: str | None = None) -> Ranking:
    """Return mean ranks, Friedman's test, and wins, ties and losses across the cube's data sets.

    source, metric: as for `estimate`.
    axis: "selector" or "classifier".
    """
    if isinstance(source, Results):
        raise InputError("Ranking across data sets needs the cube, not one data set's results.")
    cube = Cube(source, metric)
    return rank_scores(mean_scores(map(cube.results, cube.names), axis), cube.metric.sign)


def mean_scores(studies: Iterable[Results], axis: Axis) -> pd.DataFrame:
    """Data sets × methods: the mean over the other axes, so that nothing is picked for its score.

    The mean covers the settings in which every method that ran at all finished. Random genes
    are left out: that they lose would make the other methods seem to differ.
    """
    if axis not in ("selector", "classifier"):
        raise unknown("axis to rank", axis, ["selector", "classifier"])
    rows = {}
    for results in studies:
        labels = results.arms if axis == "selector" else results.classifiers
        scores = np.where(results.is_control, np.nan, results.scores)
        scores = scores.reshape(results.shape).swapaxes(0, 0 if axis == "selector" else 2)
        scores = scores.reshape(len(labels), -1)
        ran = ~np.isnan(scores).all(axis=1)
        common = ~np.isnan(scores[ran]).any(axis=0)
        means = scores[:, common].mean(axis=1) if common.any() else np.nan
        controls = results.is_control.reshape(results.shape)[:, 0, 0]
        row = pd.Series(means, labels)
        rows[results.name] = row[~controls] if axis == "selector" else row
    return pd.DataFrame(rows).T


def rank_scores(scores: pd.DataFrame, sign: int = 1) -> Ranking:
    """Return what `rank` does, for any table.

    scores: data sets × methods.
    sign: -1 where lower is better.
    """
    full = scores.dropna(how="all").dropna(axis="columns")
    if len(full) < 2:
        raise InputError("Ranking across data sets needs two or more of them with results.")
    test, names = friedman(sign * full), scores.columns
    pairs = pd.MultiIndex.from_product([names, names], names=["method", "rival"])
    counts = win_tie_loss(sign * scores).reshape(-1, 3)
    record = pd.DataFrame(counts, pairs, ["wins", "ties", "losses"])
    mean_ranks = pd.Series(test.mean_ranks, full.columns).sort_values(kind="stable")
    return Ranking(scores, mean_ranks, *test[1:], record[~np.eye(len(names), dtype=bool).ravel()])
