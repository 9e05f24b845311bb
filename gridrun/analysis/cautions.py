"""What casts doubt on a result. It is shown beside the estimate, and kept with a model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gridrun.analysis.results import Results
from gridrun.arrays import Indices
from gridrun.core.errors import some
from gridrun.data.confounders import UNKNOWN
from gridrun.metrics.trials import Trials

_FEW = 5  # tested samples or groups in a class
_MOST_CONFOUNDERS = 3  # that get a sentence of their own


def cautions(results: Results, number: int | None) -> list[str]:
    """Sentences on the audit, on confounders of configuration `number`, and on too few tests."""
    return [*results.data.attrs["cautions"], *_confounding(results, number), *_design(results)]


def confounders(results: Results, number: int | None) -> list[dict[str, Any]]:
    """Each confounder's own score, and the configuration's within its levels."""
    return [
        {
            "field": confounder.field,
            "accuracy": confounder.accuracy,
            "within": None if number is None else _within(results, number, confounder.levels),
        }
        for confounder in results.confounders
    ]


def tested_units(results: Results) -> dict[str, int]:
    """How many samples, or groups, of each class were tested."""
    return {
        name: len(np.unique(results.samples.units[results.tested & (results.y == label)]))
        for label, name in enumerate(results.classes)
    }


def _within(results: Results, number: int, levels: Indices) -> dict[str, Any] | None:
    """The score in the levels that hold several classes, each weighted by its precision.

    A model that knows only the level gets `chance`. None if no level holds two classes.
    """
    predictions, rows = results.predictions(number)[None], []
    for level in np.unique(levels[levels != UNKNOWN]):
        members = results.tested & (levels == level)
        sizes = np.unique(results.y[members], return_counts=True)[1]
        if len(sizes) > 1:
            test_fold = np.where(members, results.test_fold, -1)
            trials = Trials(results.metric, results.samples, test_fold, results.redrawn)
            if not np.isnan(score := trials.score(trials.summarise(predictions))[0]):
                rows.append((score, trials.chance, results.metric.n_effective(sizes), sizes.sum()))
    if not rows:
        return None
    scores, chances, weights, counts = np.array(rows).T
    value, chance = np.average([scores, chances], axis=1, weights=weights).tolist()
    return {"value": value, "chance": chance, "n_samples": int(counts.sum())}


def _confounding(results: Results, number: int | None) -> Iterator[str]:
    found, show = results.confounders, results.metric.show
    for confounder in found[:_MOST_CONFOUNDERS]:
        if number is None:
            yield str(confounder)
        elif within := _within(results, number, confounder.levels):
            yield (
                f"{confounder} Within its levels the panel scores {show(within['value'])} on "
                f"{within['n_samples']:,} samples, where guessing gives {show(within['chance'])}."
            )
        else:
            yield (
                f"{confounder} None of its levels holds two classes, so the panel may be "
                "measuring it and not the label."
            )
    if rest := found[_MOST_CONFOUNDERS:]:
        names = some(f"{confounder.field!r} ({confounder.accuracy:.0%})" for confounder in rest)
        yield f"These predict the label too: {names}."


def _design(results: Results) -> Iterator[str]:
    units, tested = "samples" if results.groups is None else "groups", tested_units(results)
    if untested := [name for name, n in tested.items() if n == 0]:
        yield f"Class {some(untested)} was never tested, so the score says nothing of it."
    if (few := [name for name, n in tested.items() if 0 < n < _FEW]) and not results.redrawn:
        yield f"Fewer than {_FEW} {units} of class {some(few)} were tested: too few to judge."
    if n := np.count_nonzero(results.finished & ~results.complete):
        yield f"Configurations that have no {results.metric.title} took no part: {n:,} of them."
    scored, cohort = results.trials.cohorts, results.samples.cohort
    if scored and cohort is not None and (uniform := set(cohort[results.tested]) - set(scored)):
        yield (
            f"All samples of {some(results.cohort_names[c] for c in sorted(uniform))} have the "
            "same outcome, which cannot be told from the cohort. They do not count in the score."
        )
    if results.n_folds == 1:
        yield f"All this rests on one split, which tested {results.tested.sum():,} samples."
