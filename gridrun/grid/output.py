"""The output folder. A run may replace the cube there only if it has all that cube's results."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import compress, count, product
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from gridrun.arrays import Mask
from gridrun.core.errors import InputError
from gridrun.core.options import as_spec, spec_id
from gridrun.grid.block import Block, Study
from gridrun.grid.fingerprint import fingerprint
from gridrun.grid.plan import Plan
from gridrun.grid.record import plain
from gridrun.store.cells import Status
from gridrun.store.cube import count_cells, has_cube, open_cube, read_attrs, spans
from gridrun.store.damage import DamagedCube

RESULTS = Path("results")


def new_output() -> Path:
    """Make a folder named after the date and time, which no other run has."""
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    RESULTS.mkdir(exist_ok=True)
    for attempt in count(1):
        folder = RESULTS / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def contents(plan: Plan, finished_only: bool = False) -> dict[str, dict[str, Any]]:
    """An id for each label of each axis. A method's id does not change when its code does."""
    grid = plan.grid
    methods: dict[str, Mapping[str, Any]] = {
        "preprocess": grid.preprocess,
        "selector": grid.selectors,
        "classifier": grid.classifiers,
    }
    found: dict[str, dict[str, Any]] = {"dataset": {}}
    labels, sizes = {axis: set[str]() for axis in methods}, set[float]()
    for block in plan.blocks:
        study = block.study
        kept: Any = block.counts(Status.DONE) > 0 if finished_only else _all_of(block)
        if kept.any():
            data = {"data": f"{study.digest:016x}", "n_folds": len(study.folds)}
            found["dataset"][study.label] = data | {"folds": _folds(study)}
            labels["preprocess"].add(block.preprocess)
        labels["selector"].update(compress(grid.selectors, kept.any(axis=(1, 2))))
        sizes.update(compress(grid.sizes.values, kept.any(axis=(0, 2))))
        labels["classifier"].update(compress(grid.classifiers, kept.any(axis=(0, 1))))

    found[grid.sizes.axis] = {str(size): size for size in sorted(sizes)}
    for axis in methods:
        found[axis] = {
            label: spec_id(grid.config[axis][label])
            or f"{fingerprint(methods[axis][label], code=False):016x}"
            for label in sorted(labels[axis])
        }
    return found


def grid_id(plan: Plan) -> str:
    """The same for two plans that would write the same cube."""
    names = [(study.dataset.samples, study.dataset.genes) for study in plan.studies]
    return f"{fingerprint(plan.layout(), contents(plan), names):016x}"


def check_own(output: Path, attrs: Mapping[str, Any], own_id: str) -> None:
    """Refuse a cube, given its attributes, that another grid has written."""
    if attrs.get("grid_id") != own_id:
        raise InputError(f"A wider grid has replaced this run's cube in {output}.")


def check_replaceable(output: Path, plan: Plan, finished_only: bool = False) -> None:
    """Refuse if the cube has a finished cell that the plan lacks, or has not itself finished."""
    if has_cube(output) and (lost := _first_loss(output, plan, finished_only)):
        lacks = "this run did not finish" if finished_only else "this grid does not contain"
        raise InputError(
            f"{output} holds a cube with results that {lacks} ({lost}), so it is kept. "
            "Choose another output, or delete that one."
        )


def is_up_to_date(output: Path, plan: Plan) -> bool:
    """Whether the cube in `output` is this grid's, with as many finished cells."""
    if read_attrs(output).get("grid_id") != grid_id(plan):
        return False
    with suppress(DamagedCube):
        return count_cells(open_cube(output)["status"])[Status.DONE] == plan.count(Status.DONE)
    return False


def _all_of(block: Block) -> Mask:
    return np.ones((*block.positions.shape, len(block.classifiers)), bool)


def _first_loss(output: Path, plan: Plan, finished_only: bool) -> str | None:
    old, new = read_attrs(output)["contents"], contents(plan)
    heirs: dict[str, dict[str, str]] = {axis: {} for axis in old}  # each old label's new one
    for axis, options in old.items():
        offered = new.get(axis, {})
        for label, was in options.items():
            # Two functions may share an id, so a label in both grids matches only itself.
            free = [label, *(other for other in offered if other not in options)]
            if axis == "dataset":
                same = [s for s in plan.studies if f"{s.digest:016x}" == was["data"]]
                fits = [s.label for s in same if _folds(s, was["n_folds"]) == was["folds"]]
                if same and not fits:
                    return f"the folds of {label}, from another cv or seed"
            else:
                fits = [other for other in free if offered.get(other) == was]
            if axis == "preprocess":
                datasets = heirs["dataset"].values()
                fits += [k for k in offered if _auto_ids(plan, k, datasets) == {was}]
            if not fits:
                other = "data" if axis == "dataset" else "parameters"
                return f"{axis} {label}" + (f", with other {other}" if label in offered else "")
            heirs[axis][label] = label if label in fits else fits[0]

    try:
        return _lost_cells(open_cube(output)["status"], old, heirs, plan, finished_only)
    except DamagedCube:  # any cell may have been finished
        is_short = finished_only and plan.count(Status.PENDING) + plan.count(Status.FAILED)
        return "it is damaged, and only a complete run replaces it" if is_short else None


def _lost_cells(
    status: xr.DataArray,
    old: Mapping[str, Any],
    heirs: Mapping[str, dict[str, str]],
    plan: Plan,
    finished_only: bool,
) -> str | None:
    """The first cells that the old cube's `status` has as done, and that the plan would lose."""
    grid = plan.grid
    blocks = {(block.study.label, block.preprocess): block for block in plan.blocks}
    axes = {
        "selector": list(grid.selectors),
        grid.sizes.axis: list(map(str, grid.sizes.values)),
        "classifier": list(grid.classifiers),
    }
    for dataset, steps in product(heirs["dataset"], heirs["preprocess"]):
        place = {"dataset": dataset} | (
            {"preprocess": steps} if "preprocess" in status.dims else {}
        )
        labels = {
            axis: list(old[axis].values() if axis in ("k", "ratio") else old[axis]) for axis in axes
        }
        block = blocks[heirs["dataset"][dataset], heirs["preprocess"][steps]]
        at = [[axes[axis].index(heir) for heir in heirs[axis].values()] for axis in axes]
        lacking = block.counts(Status.SKIPPED) > 0
        if finished_only:
            lacking = block.counts(Status.DONE) < len(block.study.folds)
        if not lacking[np.ix_(*at)].any():
            continue
        own = status.sel(place).isel(fold=slice(old["dataset"][dataset]["n_folds"]))
        n_lost, first = 0, ""
        for folds in spans(own, "fold"):
            lost = own.isel(fold=folds).load().sel(labels).values == Status.DONE
            lost &= ~_kept(block, folds, finished_only)[np.ix_(*at)]
            if lost.any() and not first:
                *cell, fold = np.unravel_index(lost.argmax(), lost.shape)
                names = [f"{axis} {labels[axis][i]}" for axis, i in zip(axes, cell, strict=True)]
                first = f"{', '.join(names)}, fold {folds.start + fold}"
            n_lost += int(lost.sum())
        if n_lost:
            return f"{n_lost:,} cells of {dataset}, as in {first}"
    return None


def _auto_ids(plan: Plan, label: str, datasets: Collection[str]) -> set[str | None]:
    """The ids of what an option that begins with `auto` stands for on these data sets."""
    if not plan.grid.preprocess[label].is_auto:
        return set()
    spec = plan.grid.config["preprocess"][label]
    rest = spec[1:] if isinstance(spec, list) else []
    return {
        spec_id([*(plain("preprocess", as_spec("preprocess", s)) for s in study.auto), *rest])
        for study in plan.studies
        if study.label in datasets
    }


def _kept(block: Block, folds: slice, finished_only: bool) -> Mask:
    """Selectors × sizes × classifiers × folds: the cells that are finished, or else planned."""
    mask = block.ledger.mask
    at = (block.study.folds.numbers[folds], np.arange(len(block.selections)))
    kept = mask(Status.DONE, *at) if finished_only else ~mask(Status.SKIPPED, *at)
    # A last row of False stands for the skipped selections.
    return np.pad(kept, [(0, 1), (0, 0), (0, 0)])[block.positions]


def _folds(study: Study, n_folds: int | None = None) -> str:
    keys = study.folds.keys[:n_folds].astype("<u8")
    return f"{fingerprint(keys):016x}"
