"""One data set's answer, as `summary.json` holds it."""

from typing import Any

import numpy as np

from gridrun.analysis.cautions import cautions, confounders, tested_units
from gridrun.analysis.choice import Choice, best_cell, chosen_number, estimate, recommend
from gridrun.analysis.cohorts import cohort_table
from gridrun.analysis.covariates import added_value
from gridrun.analysis.decisions import Decision
from gridrun.analysis.results import Results
from gridrun.analysis.survival import compared_groups
from gridrun.core.outcome import Survival
from gridrun.preprocess.auto import as_typed

Findings = dict[str, Any]
_MOST_RANKED = 300_000  # predictions


def findings(results: Results, controls: dict[str, Any], decision: Decision | str = "") -> Findings:
    """`best_cell`, `estimate` and `recommendation` are None where there is none."""
    number = shown_number(results)
    auto = results.data.attrs["auto"]
    found: Findings = {
        "n_samples": len(results.y),
        "n_tested": int(results.tested.sum()),
        "n_groups": None if results.groups is None else len(np.unique(results.groups)),
        "n_genes": results.data.sizes["gene"],
        "n_folds": results.n_folds,
        "redrawn": results.redrawn,
        "outcome": {"kind": results.outcome.kind, "description": results.outcome.describe()},
        "classes": {name: int(np.sum(results.y == n)) for n, name in enumerate(results.classes)},
        "tested": tested_units(results),
        "covariates": list(results.fields["covariates"]),
        "cohorts": _cohorts(results, number),
        "chance": results.trials.chance,
        "cells": {status.name.lower(): count for status, count in results.cells.items()},
        "notes": results.data.attrs["notes"],
        "cautions": cautions(results, number),
        "confounders": confounders(results, number),
        "auto": as_typed(auto) if auto else None,
        "sizes": [] if number is None else _sizes(results, number),
        "n_configurations": 0,
        "best_cell": None,
        "estimate": None,
        "recommendation": None,
        "controls": _majority_class(results) | controls,
    }
    if number is None:
        return found
    found["n_configurations"] = len(results.candidates)
    found["best_cell"] = _cell(best_cell(results), results)
    found["best_cell"]["optimistic"] = len(results.candidates) > 1
    found["estimate"] = estimate(results)._asdict()
    if results.samples.covariates is not None:
        added = added_value(results)
        found["added_value"] = added._asdict() | {"covariates": added.covariates._asdict()}
    if isinstance(decision, Decision):
        found["decision"] = decision.summary() | _auc(results, found)
    if isinstance(results.outcome, Survival):
        found["risk_groups"] = compared_groups(results, number, controls.get("log_ranks", []))
    if not results.is_control[results.best]:
        advice = recommend(results)
        found["recommendation"] = _cell(Choice(*advice[:3]), results) | {
            "estimate": found["estimate"],
            "standard_error": advice.standard_error,
            "n_ties": advice.n_ties,
            "ties": [_cell(tie, results) for tie in advice.ties],
        }
    return found


def _auc(results: Results, found: Findings) -> dict[str, Any]:
    """The headline that `metric=auc` would give, unless the grid is large enough to slow that."""
    if results.metric.name == "auc":
        return {"auc": found["estimate"]}
    is_quick = results.finished.size * results.test_fold.size <= _MOST_RANKED
    return {"auc": estimate(results, metric="auc")._asdict() if is_quick else None}


def _cohorts(results: Results, number: int | None) -> dict[str, Any]:
    """Empty without cohorts. `new` says that the estimate is for a new cohort."""
    if results.samples.cohort is None or number is None:
        return {}
    table, new = cohort_table(results, number), results.trials.cohorts_are_new
    scores = table.astype(object).where(table.notna(), None).to_dict("index")
    return {"new": new, "left_out": new or not results.training_rows.all(), "scores": scores}


def _cell(choice: Choice, results: Results) -> dict[str, Any]:
    about = {"n_genes": choice.n_genes, "metric": results.metric.name, "value": choice.score}
    return choice.configuration | about


def _sizes(results: Results, number: int) -> list[dict[str, Any]]:
    """What the configuration's selector and classifier score at each size, fewest genes first."""
    arm, _, classifier = results.position(number)
    at = np.arange(results.distinct.size).reshape(results.shape)[arm, :, classifier]
    at = at[results.distinct[at]]
    at = at[np.argsort(results.n_genes[at], kind="stable")]
    columns = results.n_genes[at], results.scores[at], results.standard_errors(at)
    return [
        {"n_genes": n_genes, "value": value, "standard_error": error}
        for n_genes, value, error in np.transpose(columns).tolist()
    ]


def shown_number(results: Results) -> int | None:
    """The recommended configuration, or the best where none is. None if none finished."""
    if not results.complete.any():
        return None
    return results.best if results.is_control[results.best] else chosen_number(results, None)


def _majority_class(results: Results) -> dict[str, Any]:
    """The score of always naming the largest class, if there are classes."""
    if not results.classes:
        return {}
    largest = int(np.bincount(results.y).argmax())
    right = np.average(results.y == largest, weights=results.trials.n_tests)
    answer = np.eye(len(results.classes))[largest] if results.metric.needs == "score" else largest
    always = np.broadcast_to(answer, (1, *results.test_fold.shape, *np.shape(answer)))
    score = float(results.trials.score(results.trials.summarise(always))[0])
    found = {"class": results.classes[largest], "score": score, "accuracy": float(right)}
    return {"majority_class": found}
