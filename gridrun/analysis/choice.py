"""Which configuration to use, and what can be claimed for choosing one."""

from typing import NamedTuple

import numpy as np

from gridrun.analysis.bootstrap import TIE, Estimate, bias_corrected, choose
from gridrun.analysis.results import Configuration, Results, Source, results_of
from gridrun.core.errors import InputError


class Choice(NamedTuple):
    configuration: Configuration
    n_genes: float  # the mean over the folds
    score: float  # optimistic, since it was chosen for it


class Recommendation(NamedTuple):
    configuration: Configuration
    n_genes: float
    score: float
    standard_error: float  # of the best score
    n_ties: int  # the other configurations within one standard error of the best
    ties: list[Choice]  # the smallest of them


_MOST_TIES = 100


def estimate(
    source: Source,
    dataset: str | None = None,
    *,
    recommended: bool = True,
    metric: str | None = None,
) -> Estimate:
    """Return the score to expect on new samples, corrected for the choice, with its interval.

    source: a cube, a slice of one, or its output folder.
    dataset: a data set's label, where the cube has several.
    recommended: False estimates the top-scoring configuration in place of the recommended one.
    metric: a name such as "auc"; by default the run's.
    """
    results = results_of(source, dataset, metric)
    at, error = results.candidates, results.slack if recommended else 0.0
    return bias_corrected(results.trials, results.summary.take(at), results.n_genes[at], error)


def best_cell(source: Source, dataset: str | None = None, *, metric: str | None = None) -> Choice:
    """Return the best-scoring configuration, its number of genes and its optimistic score.

    source, dataset, metric: as for `estimate`.
    """
    results = results_of(source, dataset, metric)
    return _choice(results, results.best)


def recommend(
    source: Source, dataset: str | None = None, *, metric: str | None = None
) -> Recommendation:
    """Return the smallest panel within one standard error of the best score, and its ties.

    source, dataset, metric: as for `estimate`.
    """
    results = results_of(source, dataset, metric)
    if results.is_control[results.best]:
        raise InputError(f"Only random genes finished on {results.name}, and they are a control.")
    at, error = results.candidates, results.slack
    scores, n_genes = results.merits[at], results.n_genes[at]
    chosen = at[choose(scores[None], n_genes, error)[0]]
    ties = at[(scores >= scores.max() - error - TIE) & (at != chosen)]
    ties = ties[np.lexsort((-results.merits[ties], results.n_genes[ties]))]
    listed = [_choice(results, number) for number in ties[:_MOST_TIES].tolist()]
    return Recommendation(*_choice(results, chosen), error, len(ties), listed)


def chosen_number(results: Results, configuration: Configuration | None) -> int:
    """The given configuration, or else the recommended one."""
    return results.number(configuration or recommend(results).configuration)


def _choice(results: Results, number: int) -> Choice:
    n_genes, score = results.n_genes[number], results.scores[number]
    return Choice(results.configuration(number), float(n_genes), float(score))
