"""Methods against each other, within a data set and across data sets."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gridrun.analysis.choice import chosen_number
from gridrun.analysis.results import Configuration, Cube, Results, Source, results_of
from gridrun.analysis.statistics import (
    TTest,
    corrected_t_test,
    friedman,
    holm,
    win_tie_loss,
)
from gridrun.errors import InputError, unknown

Axis = Literal["selector", "classifier"]


class Ranking(NamedTuple):
    scores: pd.DataFrame  # data sets × methods
    mean_ranks: pd.Series  # best first, of the methods that finished on every data set
    statistic: float  # Friedman's
    p: float
    critical_difference: float
    record: pd.DataFrame  # each method's wins, ties and losses against each rival


def compare(
    source: Source, first: Configuration, second: Configuration, dataset: str | None = None
) -> TTest:
    """The corrected resampled t-test of two configurations' balanced accuracy."""
    results = results_of(source, dataset)
    ours, theirs = (results.fold_scores[results.number(side)] for side in (first, second))
    return corrected_t_test(ours, theirs, results.test_share)


def rivals(
    source: Source, dataset: str | None = None, configuration: Configuration | None = None
) -> pd.DataFrame:
    """Every selector, best first, tested in the place of the configuration's own.

    Indexed by configuration number. `p` is adjusted by Holm's method.
    """
    results = results_of(source, dataset)
    own = chosen_number(results, configuration)
    _, size, classifier = results.position(own)
    numbers = np.arange(results.complete.size).reshape(results.shape)[:, size, classifier]
    numbers = numbers[results.complete[numbers]]
    folds, share = results.fold_scores, results.test_share
    p = np.array([corrected_t_test(folds[number], folds[own], share).p for number in numbers])
    p[numbers == own] = np.nan
    p[numbers != own] = holm(p[numbers != own])
    table = {
        "selector": [results.arms[results.position(number)[0]] for number in numbers],
        "n_genes": results.n_genes[numbers],
        "score": results.scores[numbers],
        "standard_error": results.trials.standard_error(results.hits[numbers]),
        "p": p,
    }
    return pd.DataFrame(table, numbers).sort_values("score", ascending=False, kind="stable")


def rank(source: Source, axis: Axis = "selector") -> Ranking:
    """Friedman's test and win/tie/loss counts across the cube's data sets."""
    if isinstance(source, Results):
        raise InputError("Ranking across data sets needs the cube, not one data set's results.")
    cube = Cube(source)
    return rank_scores(mean_scores(map(cube.results, cube.names), axis))


def mean_scores(studies: Iterable[Results], axis: Axis) -> pd.DataFrame:
    """Data sets × methods: the mean over the other axes, so that nothing is picked for its score.

    The mean covers the settings in which every method that ran at all finished.
    """
    if axis not in ("selector", "classifier"):
        raise unknown("axis to rank", axis, ["selector", "classifier"])
    rows = {}
    for results in studies:
        labels = results.arms if axis == "selector" else results.classifiers
        scores = np.where(results.is_control & (axis != "selector"), np.nan, results.scores)
        scores = scores.reshape(results.shape).swapaxes(0, 0 if axis == "selector" else 2)
        scores = scores.reshape(len(labels), -1)
        ran = ~np.isnan(scores).all(axis=1)
        common = ~np.isnan(scores[ran]).any(axis=0)
        means = scores[:, common].mean(axis=1) if common.any() else np.nan
        rows[results.name] = pd.Series(means, labels)
    return pd.DataFrame(rows).T


def rank_scores(scores: pd.DataFrame) -> Ranking:
    """The ranking for any table of data sets × methods in which higher is better."""
    full = scores.dropna(how="all").dropna(axis="columns")
    if len(full) < 2:
        raise InputError("Ranking across data sets needs two or more of them with results.")
    test, names = friedman(full), scores.columns
    pairs = pd.MultiIndex.from_product([names, names], names=["method", "rival"])
    record = pd.DataFrame(win_tie_loss(scores).reshape(-1, 3), pairs, ["wins", "ties", "losses"])
    mean_ranks = pd.Series(test.mean_ranks, full.columns).sort_values(kind="stable")
    return Ranking(scores, mean_ranks, *test[1:], record[~np.eye(len(names), dtype=bool).ravel()])
