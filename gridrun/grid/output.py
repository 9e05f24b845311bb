"""The output folder, where no run may replace results that it does not contain."""

from collections.abc import Mapping
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from gridrun.core.errors import InputError
from gridrun.grid.block import SKIPPED, Study
from gridrun.grid.fingerprint import fingerprint
from gridrun.grid.plan import Plan
from gridrun.store.cells import Status
from gridrun.store.cube import CUBE, read_attrs

RESULTS = Path("results")


def new_output() -> Path:
    """Make a folder named after the date and time, which no other run has."""
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    RESULTS.mkdir(exist_ok=True)
    for attempt in count(1):
        folder = RESULTS / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def contents(plan: Plan, finished_only: bool = False) -> dict[str, dict[str, Any]]:
    """What is on each axis, by label. Code is left out, so a mended method keeps its place."""
    grid = plan.grid
    found: dict[str, set[Any]] = {axis: set() for axis in ("preprocess", "selector", "classifier")}
    sizes, studies = set(), {}
    for block in plan.blocks:
        # A last row of False stands for the skipped selections.
        done = np.pad((block.cells.status == Status.DONE).any(axis=0), [(0, 1), (0, 0)])
        kept = done[np.where(block.positions == SKIPPED, -1, block.positions)] | (not finished_only)
        if kept.any():
            studies[block.study.label] = block.study
            found["preprocess"].add(block.preprocess)
        found["selector"].update(np.array(list(grid.selectors), object)[kept.any(axis=(1, 2))])
        sizes.update(np.array(grid.sizes.values)[kept.any(axis=(0, 2))].tolist())
        found["classifier"].update(np.array(list(grid.classifiers), object)[kept.any(axis=(0, 1))])

    methods: dict[str, Mapping[str, Any]] = {
        "preprocess": grid.preprocess,
        "selector": grid.selectors,
        "classifier": grid.classifiers,
    }
    return {
        "dataset": {
            label: {
                "data": f"{study.digest:016x}",
                "n_folds": len(study.folds),
                "folds": _folds(study),
            }
            for label, study in studies.items()
        },
        grid.sizes.axis: {str(size): size for size in sorted(sizes)},
    } | {
        axis: {
            label: f"{fingerprint(methods[axis][label], code=False):016x}"
            for label in sorted(labels)
        }
        for axis, labels in found.items()
    }


def check_replaceable(output: Path, plan: Plan, finished_only: bool = False) -> None:
    """Refuse to lose results: to the cells planned or, after a run, to those that finished."""
    if not (output / CUBE).exists():
        return
    if lost := _first_loss(read_attrs(output)["contents"], plan, contents(plan, finished_only)):
        lacks = "this run did not finish" if finished_only else "this grid does not contain"
        raise InputError(
            f"{output} holds a cube with results that {lacks} ({lost}). "
            "Choose another output, or delete that one."
        )


def _first_loss(old: dict[str, dict[str, Any]], plan: Plan, new: dict[str, Any]) -> str | None:
    for label, was in old.pop("dataset").items():
        same = [study for study in plan.studies if f"{study.digest:016x}" == was["data"]]
        if not any(study.label in new["dataset"] for study in same):
            return f"dataset {label}" + (", with other data" if label in new["dataset"] else "")
        if _folds(same[0], was["n_folds"]) != was["folds"]:
            return f"the folds of {label}, from another cv or seed"
    for axis, options in old.items():
        for label, identity in options.items():
            if identity not in new.get(axis, {}).values():
                return f"{axis} {label}" + (
                    ", with other parameters" if label in new.get(axis, {}) else ""
                )
    return None


def _folds(study: Study, n_folds: int | None = None) -> str:
    keys = np.array([fold.key for fold in study.folds[:n_folds]], "<u8")
    return f"{fingerprint(keys):016x}"
