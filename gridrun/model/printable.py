"""A linear model as a table of numbers, for the formula in docs/model.md."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from gridrun.grid.record import plain
from gridrun.model.model import Model

COLUMNS = ["order", "step", "constant", "gene", "column", "class", "against", "value"]


def why_not_printable(model: Model) -> str:
    """The reason that `printed_rows` cannot take this model, or nothing."""
    for step, state in zip(model.pipeline.steps, model.states, strict=True):
        if step.foreign or step.constants(state) is None:
            return f"the step {_name(step)} has no formula in plain arithmetic"
    if model.covariates:
        return "it has covariates"
    return "" if model.hyperplanes else "the classifier has no weights"


def printed_rows(model: Model) -> Iterator[list[Any]]:
    """A row of `COLUMNS` for each constant: the steps' in order, and then the classifier's."""
    steps = model.pipeline.steps
    for order, (step, state) in enumerate(zip(steps, model.states, strict=True), 1):
        all_needed = any(later.across_genes for later in steps[order:])
        needed = range(len(model.genes)) if all_needed else model.panel
        for name, values in (step.constants(state) or {}).items():
            if isinstance(values, np.ndarray):
                values = {gene: values[gene] for gene in needed}
            yield from _rows(model, [order, _name(step), name], values)

    assert model.hyperplanes
    (weights, intercepts, rule), names = model.hyperplanes, model.classes
    sides = [(name, "") for name in names]
    if rule == "votes" or len(weights) == 1:
        sides = list(combinations(names if rule == "votes" else names[::-1], 2))
    for side, row, intercept in zip(sides, weights, intercepts, strict=True):
        constants = {"weight": dict(zip(model.panel, row, strict=True)), "intercept": intercept}
        for name, values in (constants | ({"cutoff": 0} if side[1] else {})).items():
            yield from _rows(model, [len(steps) + 1, rule, name], values, side)


def _rows(
    model: Model, start: list[Any], values: Any, side: tuple[str, str] = ("", "")
) -> list[list[Any]]:
    if not isinstance(values, dict):
        return [[*start, "", "", *side, float(values)]]
    return [[*start, model.genes[i], i + 1, *side, float(value)] for i, value in values.items()]


def _name(step: object) -> str:
    return plain("preprocess", step).get("option", type(step).__name__)
