"""The scores on which a fold's cut-offs and calibration are learnt: those of its training rows."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gridrun.analysis.choice import chosen_number
from gridrun.analysis.decisions import obstacle, tested_parts
from gridrun.arrays import Indices, Mask
from gridrun.core.errors import InputError
from gridrun.core.folds import stratified_folds
from gridrun.core.samples import Samples
from gridrun.covariates.adjustment import INNER_FOLDS
from gridrun.grid.splits import NEVER_TESTED, Scheme
from gridrun.metrics.auc import Auc
from gridrun.workflow.controls import Controls

_FEWEST_PARTS = 4  # that can serve as each other's inner folds


@dataclass(frozen=True, kw_only=True)
class _Given(Scheme):
    held_out: Mask  # fits × samples

    def assign(self, samples: Samples, seed: int) -> Indices:
        return np.where(self.held_out, 0, NEVER_TESTED)


def training_scores(controls: Controls) -> dict[str, Any]:
    """For each tested part, scores of the other rows from models that saw neither them nor it."""
    results, dataset = controls.results, controls.study.dataset
    if obstacle(results, number := chosen_number(results, None)):
        return {}
    parts = tested_parts(results)
    inner = [_inner_folds(part, parts, results.samples) for part in parts]
    # One fit without two parts serves both, so five folds take ten fits.
    wanted = [part | fold for part, folds in zip(parts, inner, strict=True) for fold in folds]
    held_out, fits = np.unique(wanted, axis=0, return_inverse=True)
    if dataset.redraw:
        dataset = replace(dataset, expression=dataset.redraw(0), redraw=None)
    with suppress(InputError):  # a class is too small for inner folds, as the report will say
        block = controls.recommendation_on(dataset, _Given(held_out=held_out), controls.study.auto)
        scores = block.predictions(Auc(), 0)[0]
        if np.isfinite(scores[held_out]).all():
            by_fit = iter(scores[fits])
            found = [
                {
                    "rows": [row for fold in folds for row in np.flatnonzero(fold).tolist()],
                    "scores": [row for fold in folds for row in next(by_fit)[fold].tolist()],
                    "n_folds": len(folds),
                }
                for folds in inner
            ]
            return {"training_scores": {"against": results.configuration(number), "parts": found}}
    return {"training_scores": {"against": results.configuration(number), "parts": []}}


def _inner_folds(part: Mask, parts: list[Mask], samples: Samples) -> list[Mask]:
    if len(parts) >= _FEWEST_PARTS:
        return [other for other in parts if other is not part]
    rest, numbers = samples.take(~part), np.full(len(part), NEVER_TESTED)
    random = np.random.RandomState(0)
    numbers[~part] = stratified_folds(rest.outcome.strata, INNER_FOLDS, random, rest.groups)
    return [numbers == number for number in np.unique(numbers[~part])]
