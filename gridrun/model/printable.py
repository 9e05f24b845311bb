"""A linear model as a table of numbers, for the formula in docs/model.md."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from gridrun.data.covariates import column_names
from gridrun.grid.record import plain
from gridrun.model.model import Model

COLUMNS = ["order", "step", "constant", "gene", "column", "class", "against", "value"]
_MARGINS = {"softmax": 1, "largest": 2, "votes": -2}  # in decision values of a lone hyperplane


def why_not_printable(model: Model) -> str:
    """The reason that `printed_rows` cannot take this model, or nothing."""
    for step, state in zip(model.pipeline.steps, model.states, strict=True):
        if step.foreign or step.constants(state) is None:
            return f"the step {_name(step)} has no formula in plain arithmetic"
    if model.covariates and not model.rule:
        return "with covariates it takes two classes"
    return "" if model.hyperplanes or model.pairs else "the classifier has no weights"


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

    if model.pairs:
        for order, (genes, classes) in enumerate(zip(*model.pairs, strict=True), 1):
            contest = model.classes[classes[0]], model.classes[classes[1]]
            signs = dict(zip(model.panel[genes], (1, -1), strict=True))
            yield from _rows(model, [order, "pair", "weight"], signs, contest)
        return
    assert model.hyperplanes
    if model.rule:
        yield from _two_classes(model, len(steps) + 1)
        return
    (weights, intercepts, rule), names = model.hyperplanes, model.classes
    sides = [(name, "") for name in names]
    if rule == "votes" or len(weights) < len(names):
        sides = list(combinations(names if rule == "votes" else names[::-1], 2))
    for side, row, intercept in zip(sides, weights, intercepts, strict=True):
        constants = {"weight": dict(zip(model.panel, row, strict=True)), "intercept": intercept}
        for name, values in (constants | ({"cutoff": 0} if side[1] else {})).items():
            yield from _rows(model, [len(steps) + 1, rule, name], values, side)


def _two_classes(model: Model, order: int) -> Iterator[list[Any]]:
    """One decision value, for the positive class, with its cut-off and calibration."""
    assert model.hyperplanes and model.rule
    planes, rule, adjustment, joint = model.hyperplanes, model.rule, model.adjustment, model.joint
    step, sign = planes.rule, 2 * rule.positive - 1
    # The weights and the intercept of the margin of the second class over the first
    rows = np.column_stack([planes.weights, planes.intercepts])
    margin = rows[1] - rows[0] if len(rows) == 2 else _MARGINS[step] * rows[0]
    weights, intercept, by_name = margin[:-1], margin[-1], {}
    if adjustment and joint:
        step, weights = "softmax", joint.weight * weights
        intercept = (
            joint.weight * intercept + np.diff(joint.intercepts)[0] + adjustment.shift @ weights
        )
        own = np.diff(joint.coefficients)[:, 0] - adjustment.slopes @ weights
        by_name = {"covariate_mean": joint.centre, "covariate_weight": sign * own}
    side = model.classes[rule.positive], model.classes[1 - rule.positive]
    for name, values in by_name.items():
        for column, value in zip(column_names(model.covariates), values, strict=True):
            yield [order, step, name, column, "", *side, float(value)]
    constants = {
        "weight": dict(zip(model.panel, sign * weights, strict=True)),
        "intercept": sign * intercept,
        "cutoff": np.nan_to_num(rule.cut_off),
        "calibration_intercept": rule.intercept,
        "calibration_slope": rule.slope,
    }
    for name, constant in constants.items():
        yield from _rows(model, [order, step, name], constant, side)


def _rows(
    model: Model, start: list[Any], values: Any, side: tuple[str, str] = ("", "")
) -> list[list[Any]]:
    if not isinstance(values, dict):
        return [[*start, "", "", *side, float(values)]]
    return [[*start, model.genes[i], i + 1, *side, float(value)] for i, value in values.items()]


def _name(step: object) -> str:
    return plain("preprocess", step).get("option", type(step).__name__)
