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
from gridrun.store.cube import has_cube, open_cube, read_attrs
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
        kept: Any = _kept(block, finished_only).any(axis=3) | (not finished_only)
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
    return (done := _finished(output)) is not None and int(done.sum()) == plan.count(Status.DONE)


def _finished(output: Path) -> xr.DataArray | None:
    """Which cells of the cube in `output` are done. None if it is damaged."""
    with suppress(DamagedCube):
        return open_cube(output)["status"] == Status.DONE
    return None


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

    grid, done = plan.grid, _finished(output)
    if done is None:  # any cell may have been finished
        is_short = finished_only and plan.count(Status.PENDING) + plan.count(Status.FAILED)
        return "it is damaged, and only a complete run replaces it" if is_short else None
    blocks = {(block.study.label, block.preprocess): block for block in plan.blocks}
    axes = {
        "selector": list(grid.selectors),
        grid.sizes.axis: list(map(str, grid.sizes.values)),
        "classifier": list(grid.classifiers),
    }
    for dataset, steps in product(heirs["dataset"], heirs["preprocess"]):
        place = {"dataset": dataset} | ({"preprocess": steps} if "preprocess" in done.dims else {})
        labels = {
            axis: list(old[axis].values() if axis in ("k", "ratio") else old[axis]) for axis in axes
        }
        before = done.sel(place | labels).values[..., : old["dataset"][dataset]["n_folds"]]
        at = [[axes[axis].index(heir) for heir in heirs[axis].values()] for axis in axes]
        block = blocks[heirs["dataset"][dataset], heirs["preprocess"][steps]]
        after = _kept(block, finished_only)[np.ix_(*at)][..., : before.shape[-1]]
        if len(lost := np.argwhere(before & ~after)):
            cell = [f"{axis} {labels[axis][i]}" for axis, i in zip(axes, lost[0], strict=False)]
            return f"{len(lost):,} cells of {dataset}, as in {', '.join(cell)}, fold {lost[0, -1]}"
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


def _kept(block: Block, finished_only: bool) -> Mask:
    """Selectors × sizes × classifiers × folds: the cells that are finished, or else planned."""
    status = block.cells.status.transpose(1, 2, 0)
    kept = status == Status.DONE if finished_only else status != Status.SKIPPED
    # A last row of False stands for the skipped selections.
    return np.pad(kept, [(0, 1), (0, 0), (0, 0)])[block.positions]


def _folds(study: Study, n_folds: int | None = None) -> str:
    keys = np.array([fold.key for fold in study.folds[:n_folds]], "<u8")
    return f"{fingerprint(keys):016x}"
