"""What casts doubt on a result. It is shown beside the estimate, and kept with a model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gridrun.analysis.results import Results
from gridrun.arrays import Indices
from gridrun.core.errors import some
from gridrun.data.confounders import UNKNOWN, Confounder

_FEW = 5  # tested samples or groups in a class
_MOST_CONFOUNDERS = 3  # that get a sentence of their own


def cautions(results: Results, number: int | None) -> list[str]:
    """The audit's findings, the confounders as configuration `number` fares, and a thin design."""
    return [
        *results.data.attrs["cautions"],
        *_confounding(results, number),
        *_design(results),
    ]


def confounders(results: Results, number: int | None) -> list[dict[str, Any]]:
    """Each confounder's own balanced accuracy, and the configuration's within its levels."""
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
    units = np.arange(len(results.y)) if results.groups is None else results.groups
    return {
        name: len(np.unique(units[results.tested & (results.y == label)]))
        for label, name in enumerate(results.classes)
    }


def _within(results: Results, number: int, levels: Indices) -> dict[str, Any] | None:
    """Balanced accuracy in the levels that hold several classes, each weighted by its precision.

    A model that knows only the level gets `chance`. None if no level holds two classes.
    """
    predicted = results.out_of_fold("predicted", number)
    right = (predicted == results.y).sum(axis=0) / np.maximum((predicted >= 0).sum(axis=0), 1)
    rows = []
    for level in np.unique(levels[levels != UNKNOWN]):
        members = results.tested & (levels == level)
        _, y, sizes = np.unique(results.y[members], return_inverse=True, return_counts=True)
        if len(sizes) > 1:
            score = np.mean(np.bincount(y, right[members]) / sizes)
            rows.append((score, 1 / len(sizes), len(sizes) ** 2 / sum(1 / sizes), sizes.sum()))
    if not rows:
        return None
    scores, chances, weights, counts = np.array(rows).T
    value, chance = np.average([scores, chances], axis=1, weights=weights).tolist()
    return {"value": value, "chance": chance, "n_samples": int(counts.sum())}


def _confounding(results: Results, number: int | None) -> Iterator[str]:
    found: list[Confounder] = results.confounders
    for confounder in found[:_MOST_CONFOUNDERS]:
        if number is None:
            yield str(confounder)
        elif within := _within(results, number, confounder.levels):
            yield (
                f"{confounder} Within its levels the panel scores {within['value']:.1%} on "
                f"{within['n_samples']:,} samples, where guessing gives {within['chance']:.1%}."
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
        yield f"Class {some(untested)} was never tested, so the accuracy says nothing of it."
    if (few := [name for name, n in tested.items() if 0 < n < _FEW]) and not results.redrawn:
        yield f"Fewer than {_FEW} {units} of class {some(few)} were tested: too few to judge."
    if results.n_folds == 1:
        yield f"All this rests on one split, which tested {results.tested.sum():,} samples."
