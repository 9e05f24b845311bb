"""Laying a plan's cells out as the cube's groups and variables."""

import math
import platform
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from xarray import Variable

import gridrun
from gridrun.arrays import Indices
from gridrun.data.description import described
from gridrun.grid.block import SKIPPED, Block, Study
from gridrun.grid.output import contents, grid_id
from gridrun.grid.plan import Plan
from gridrun.grid.sealed import plugin_sources
from gridrun.store.cells import UNLISTED, Status
from gridrun.store.cube import FORMAT_VERSION, Group, Tiles, Values

CHUNK_VALUES = 2**21
_PACKAGES = ("numpy", "scipy", "numba", "scikit-learn", "dask", "zarr", "xarray", "hydra-core")
_STATUS_ATTRS = {
    "flag_values": [status.value for status in Status],
    "flag_meanings": " ".join(status.name.lower() for status in Status),
}
_NONE = -1  # in an array of positions


def cube_groups(plan: Plan, command: str | None) -> Iterator[Group]:
    layout = _Layout(plan)
    yield Group("", layout.root(), _root_attrs(plan) | ({"command": command} if command else {}))
    yield Group("datasets", {}, {})
    for study in plan.studies:
        attrs = {
            "notes": [*study.notes, *study.cautions],
            "cautions": study.cautions,
            "auto": study.auto,
            "redrawn": int(study.dataset.redraw is not None),  # netCDF has no booleans
            "outcome": study.data.samples.outcome.kind,
            "fields": described(study.dataset),
        }
        yield Group(f"datasets/{study.label}", layout.study(study), attrs)


def _root_attrs(plan: Plan) -> dict[str, Any]:
    grid = plan.grid
    methods = *grid.preprocess.values(), *grid.selectors.values(), *grid.classifiers.values()
    own = {"gridrun": gridrun.__version__, "python": platform.python_version()}
    return {
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "config": plan.grid.config,
        "versions": own | {package: version(package) for package in _PACKAGES},
        "data_hashes": {study.label: f"{study.digest:016x}" for study in plan.studies},
        "plugin_sources": plugin_sources(*methods),
        "contents": contents(plan, finished_only=True),
        "grid_id": grid_id(plan),
        "skipped": plan.skips,
        "failures": [
            {"dataset": dataset, "culprit": culprit, "reason": reason, "cells": n_cells}
            for (dataset, culprit, reason), n_cells in sorted(plan.failures.items())
        ],
    }


class _Layout:
    def __init__(self, plan: Plan) -> None:
        self.plan, grid = plan, plan.grid
        self.n_folds = max(len(study.folds) for study in plan.studies)
        self.swept = len(grid.preprocess) > 1
        self.axes = {
            **({"preprocess": _strings(grid.preprocess)} if self.swept else {}),
            "selector": _strings(grid.selectors),
            grid.sizes.axis: np.array(grid.sizes.values),
            "classifier": _strings(grid.classifiers),
            "fold": np.arange(self.n_folds),
        }

    def root(self) -> dict[str, Values]:
        axes = {"dataset": _strings(self.plan.grid.datasets)} | self.axes

        def gather(source: Callable[[Block], np.ndarray], fill: np.generic) -> np.ndarray:
            shape = [len(labels) for labels in axes.values()]
            values = np.full((len(self.plan.blocks), *shape[-4:]), fill)
            for block, out in zip(self.plan.blocks, values, strict=True):
                applies = block.positions != SKIPPED
                by_fold = np.broadcast_to(source(block), block.cells.status.shape)
                selected = by_fold.transpose(1, 2, 0)[block.positions[applies]]
                out[applies, :, : len(by_fold)] = selected
            return values.reshape(shape)

        status = gather(lambda block: block.cells.status, np.int8(Status.SKIPPED))
        unfinished = status != Status.DONE

        def result(source: Callable[[Block], np.ndarray], fill: np.generic) -> Variable:
            values = gather(source, fill)
            values[unfinished] = fill
            return Variable(tuple(axes), values)

        nan, nan32 = np.float64(np.nan), np.float32(np.nan)
        variables: dict[str, Values] = dict(axes)
        for m, metric in enumerate(self.plan.grid.outcome.measures):
            variables[metric] = result(lambda block, m=m: block.cells.metrics[..., m], nan)  # type: ignore[misc]
        variables["n_genes"] = result(_n_genes, np.int32(0))
        variables["seconds"] = result(lambda b: b.cells.seconds / b.weights[:, None], nan32)
        variables["status"] = Variable(tuple(axes), status, _STATUS_ATTRS)
        if any(study.dataset.informative is not None for study in self.plan.studies):
            variables["n_recovered"] = result(_n_recovered, nan32)
        return variables

    def study(self, study: Study) -> dict[str, Values]:
        dataset, test_fold = study.dataset, study.places[0]
        blocks = [block for block in self.plan.blocks if block.study is study]
        tests = {"classifier": len(self.axes["classifier"])}
        tests |= {"repeat": len(test_fold), "sample": len(dataset.samples)}

        def out_of_fold(name: str, fill: np.generic, **more: int) -> Tiles:
            make = partial(Block.out_of_fold, name=name, fill=fill)
            return self._tiles(blocks, tests | more, "repeat", fill, make)

        def selected(block: Block, at: Indices, folds: slice) -> np.ndarray:
            return _selected(block, at, np.arange(self.n_folds)[folds], depth)

        depth = max(1, *(int(block.cells.n_selected.max(initial=0)) for block in blocks))
        ranks = {"fold": self.n_folds, "rank": depth}
        scored = np.array(dataset.outcome.score_names, object)
        names = {"sample": dataset.samples, "gene": dataset.genes, "class_name": scored}
        variables: dict[str, Values] = {
            **(self.axes | names),
            "expression": Variable(("sample", "gene"), dataset.expression),
            **{role: Variable("sample", v) for role, v in dataset.outcome.columns().items()},
            "label": Variable(("sample",), dataset.labels),
            "test_fold": Variable(("repeat", "sample"), test_fold),
            "selected": self._tiles(blocks, ranks, "fold", np.int32(_NONE), selected),
            "predicted": out_of_fold("predicted", np.int16(_NONE)),
            "score": out_of_fold("scores", np.float64(np.nan), class_name=len(scored)),
        }
        samples = study.data.samples
        optional = {
            "group": ("sample", samples.groups),
            "cohort": ("sample", samples.cohort),
            "covariates": (("sample", "covariate"), samples.covariates),
            "symbol": ("gene", dataset.symbols),
        }
        variables |= {name: Variable(*v) for name, v in optional.items() if v[1] is not None}
        if dataset.collapse:
            variables |= dataset.collapse.variables()
        if samples.cohort is not None:
            variables["cohort_name"] = np.array(dataset.cohort_names, object)
        if study.confounders:
            fields, levels, accuracies, _ = zip(*study.confounders, strict=True)
            variables["confounder"] = np.array(fields, object)
            variables["level"] = Variable(("confounder", "sample"), np.array(levels))
            variables["level_accuracy"] = Variable(("confounder",), np.array(accuracies))
        if dataset.informative is not None:
            is_informative = np.isin(np.arange(len(dataset.genes)), dataset.informative)
            variables["informative"] = Variable(("gene",), is_informative)
        return variables

    def _tiles(
        self,
        blocks: list[Block],
        inner: dict[str, int],
        long_axis: str,
        fill: np.generic,
        make: Callable[[Block, Indices, slice], np.ndarray],
    ) -> Tiles:
        """([preprocess,] selector, size, *inner), in chunks of one selector, cut on `long_axis`."""
        n_selectors, n_sizes = blocks[0].positions.shape
        length = inner[long_axis]
        most = max(1, CHUNK_VALUES * length // (n_sizes * math.prod(inner.values())))
        step = math.ceil(length / math.ceil(length / most))  # even, as the last chunk is padded
        ones = (1, 1) if self.swept else (1,)  # with one preprocessing, the cube has no such axis

        def tiles() -> Iterator[np.ndarray]:
            for block in blocks:
                for positions in block.positions:
                    applies = positions != SKIPPED
                    for start in range(0, length, step):
                        values = make(block, positions[applies], slice(start, start + step))
                        tile = np.full((*ones, n_sizes, *values.shape[1:]), fill)
                        tile.reshape(tile.shape[len(ones) :])[applies] = values
                        yield tile

        shape = (*(len(blocks), n_selectors)[-len(ones) :], n_sizes, *inner.values())
        chunks = (*ones, n_sizes, *(inner | {long_axis: step}).values())
        return Tiles((*list(self.axes)[:-2], *inner), shape, chunks, fill, tiles())


def _selected(block: Block, at: Indices, folds: Indices, depth: int) -> np.ndarray:
    """Selections × folds × rank. A data set may have fewer folds than the cube."""
    cells = block.cells
    values = np.full((len(at), len(folds), depth), _NONE, np.int32)
    folds = folds[folds < len(cells.folds)]
    for out, position in zip(values, at, strict=True):
        counts = cells.n_selected[folds, position]
        start, width = cells.starts[position], counts.max(initial=0)
        known = np.arange(width) < counts[:, None]
        np.copyto(out[: len(folds), :width], cells.genes[folds, start : start + width], where=known)
    return values


def _n_genes(block: Block) -> np.ndarray:
    n_selected = block.cells.n_selected[..., None]
    return np.where(n_selected != UNLISTED, n_selected, len(block.study.dataset.genes))


def _n_recovered(block: Block) -> np.ndarray:
    cells, informative = block.cells, block.study.dataset.informative
    if informative is None:
        return np.array(np.nan)
    found = np.pad(np.isin(cells.genes, informative).cumsum(axis=1), [(0, 0), (1, 0)])
    within = np.take_along_axis(found, cells.starts + cells.n_selected, 1) - found[:, cells.starts]
    return np.where(cells.n_selected != UNLISTED, within, len(informative))[..., None]


def _strings(labels: Mapping[str, Any]) -> np.ndarray:
    return np.array(list(labels), object)
