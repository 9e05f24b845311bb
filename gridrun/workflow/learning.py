"""A learning curve: the recommended procedure on shares of the samples, with a grid for each."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.errors import InputError
from gridrun.core.folds import deal_groups
from gridrun.data.dataset import Dataset
from gridrun.grid import defaults
from gridrun.grid.spec import Sizes
from gridrun.grid.splits import LeaveCohortOut, Stratified
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.plugin import as_selector
from gridrun.workflow.controls import Controls

_SHARES = (0.2, 0.35, 0.5, 0.75, 1)
_MOST_DRAWS, _FEWEST_UNITS = 10, 5


def learning_curve(controls: Controls) -> dict[str, Any]:
    """For each share: the mean number of training samples, the score and its standard error."""
    points, why = [], f"It takes {2 * _FEWEST_UNITS} samples of each class."
    for share in _SHARES:
        try:
            points += _point(controls, share)
        except InputError as error:  # too few samples at this share
            why = str(error)
    if len(points) < 2:
        raise InputError(why)
    return {"learning_curve": points}


def _point(controls: Controls, share: float) -> list[dict[str, float]]:
    grid, dataset = controls.grid, controls.study.dataset
    repeats = defaults.repeats(len(dataset.samples))
    n_parts = min(_MOST_DRAWS, ceil(repeats / share)) if share < 1 else 1
    if not (parts := list(_parts(controls, share, n_parts))):
        return []
    selector, classifier = defaults.recommended(parts).values()
    within = Stratified(repeats=1 if share < 1 else repeats)
    further = replace(
        grid,
        datasets={f"{share:.0%} of {dataset.name} ({n + 1})": part for n, part in enumerate(parts)},
        preprocess={"auto": as_pipeline("auto")},
        selectors={"recommended": as_selector(selector)},
        sizes=Sizes("k", (defaults.panel_sizes([len(dataset.genes)])[-1],)),
        classifiers={"recommended": as_classifier(classifier)},
        cv=grid.cv if isinstance(grid.cv, LeaveCohortOut) else within,
    )
    rows = []
    for block, tally in controls.run_grid(further, True).tallies.items():
        trials, folds = block.study.trials(grid.metric), block.study.folds
        if np.isnan(score := tally.scores.item()):
            raise InputError(f"The recommended procedure failed on {block.study.label}.")
        error = trials.standard_error(trials.summarise(block.predictions(grid.metric, 0)))[0]
        n_train = len(block.study.dataset.samples) - folds.n_tested.mean()
        rows.append((n_train, score, error))
    n_train, scores, errors = np.transpose(rows)
    # The parts come from one study, so averaging them leaves that study's own error.
    error = np.hypot(errors.mean() * np.sqrt(share), scores.std() / np.sqrt(len(rows)))
    return [{"n_samples": n_train.mean(), "value": scores.mean(), "standard_error": error}]


def _parts(controls: Controls, share: float, n_parts: int) -> Iterator[Dataset]:
    """Random parts of the training samples, as whole patients with the outcome's shares."""
    dataset, rows = controls.study.dataset, controls.results.training_rows
    dataset = replace(dataset, sheet=dataset.covariate_fields, redraw=None).take(rows)
    samples = controls.study.data.samples.take(rows)
    random = np.random.RandomState(controls.grid.seed)
    for _ in range(n_parts):
        kept = np.ones(len(samples), bool)
        if share < 1:
            shares = np.array([share, 1 - share])
            kept = deal_groups(samples.outcome.strata, samples.units, shares, random) == 0
        if not samples.outcome.take(kept).lacking(samples.units[kept], _FEWEST_UNITS):
            yield dataset.take(kept)
