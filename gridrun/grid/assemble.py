"""Laying a plan's cells out as the cube's groups and variables, with the chores that write them."""

import platform
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from xarray import Variable

import gridrun
from gridrun.data.description import described
from gridrun.grid.block import Block, Study
from gridrun.grid.chores import MOST_BYTES_SENT, Chore, Crew
from gridrun.grid.output import contents, grid_id
from gridrun.grid.plan import Plan
from gridrun.grid.sealed import plugin_sources
from gridrun.grid.tally import MOST_SELECTORS, Tally, prediction_tiling
from gridrun.grid.tiles import NONE, Patch, Tiling, root_fills, write_root, write_selected
from gridrun.store.cells import Status
from gridrun.store.cube import FORMAT_VERSION, Group, Region, Tiled, Values, drafting, write_group

_PACKAGES = ("numpy", "scipy", "numba", "scikit-learn", "dask", "zarr", "xarray", "hydra-core")
_STATUS_ATTRS = {
    "flag_values": [status.value for status in Status],
    "flag_meanings": " ".join(status.name.lower() for status in Status),
}
_GROUP_SECONDS = 0.06


def write_cube(
    plan: Plan, output: Path, command: str | None, crew: Crew, wanted: Callable[[], bool]
) -> None:
    """Have workers write the cells so far as `output`'s cube, which also fills `plan.tallies`."""
    layout = _Layout(plan)
    attrs = _root_attrs(plan) | ({"command": command} if command else {})
    plan.tallies = {block: Tally(block, plan.grid.metric) for block in plan.blocks}
    with drafting(output, Group("", layout.root(), attrs), wanted) as draft:
        groups = []
        for study in plan.studies:
            write = partial(write_group, draft, layout.study(study))
            if study.dataset.expression.nbytes > MOST_BYTES_SENT:
                write()
            else:
                groups.append(Chore(write, _GROUP_SECONDS))
        crew.do(groups)
        crew.do([*layout.root_chores(draft), *layout.study_chores(draft)])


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
    """The variables that grow with the cells are `Tiled`. The rest come with their group."""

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
        n = len(grid.preprocess)
        self.blocks = {
            study: plan.blocks[n * i : n * (i + 1)] for i, study in enumerate(plan.studies)
        }
        self.simulated = any(study.dataset.informative is not None for study in plan.studies)
        self.measures = grid.outcome.measures
        self.fills = root_fills(self.measures, self.simulated)
        self.lengths = {
            "fold": self.n_folds,
            "selector": len(grid.selectors),
            "size": len(grid.sizes.values),
        }
        # The metrics are held twice: as the parts have them, and one by one.
        each = 2 * len(grid.classifiers) * sum(fill.nbytes for fill in self.fills.values())
        self.tiling = Tiling.of(
            {"dataset": len(plan.studies), "preprocess": n} | self.lengths, each
        )

    def root(self) -> dict[str, Values]:
        axes = {"dataset": _strings(self.plan.grid.datasets)} | self.axes
        lengths = {axis: len(labels) for axis, labels in axes.items()}
        variables: dict[str, Values] = dict(axes)
        for name, fill in self.fills.items():
            attrs = _STATUS_ATTRS if name == "status" else None
            variables[name] = self._tiled(lengths, self.tiling.steps, fill)._replace(attrs=attrs)
        return variables

    def study(self, study: Study) -> Group:
        dataset, test_fold, tiled = study.dataset, study.folds.test_fold, self._predictions(study)
        scored = np.array(dataset.outcome.score_names, object)
        names = {"sample": dataset.samples, "gene": dataset.genes, "class_name": scored}
        variables: dict[str, Values] = {
            **(self.axes | names),
            "expression": Variable(("sample", "gene"), dataset.expression),
            **{role: Variable("sample", v) for role, v in dataset.outcome.columns().items()},
            "label": Variable(("sample",), dataset.labels),
            "test_fold": Variable(("repeat", "sample"), test_fold),
            **tiled,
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
        attrs = {
            "notes": [*study.notes, *study.cautions],
            "cautions": study.cautions,
            "auto": study.auto,
            "redrawn": int(study.dataset.redraw is not None),  # netCDF has no booleans
            "outcome": study.data.samples.outcome.kind,
            "fields": described(study.dataset),
        }
        return Group(study.group, variables, attrs)

    def _predictions(self, study: Study) -> dict[str, Tiled]:
        """`selected` and the outcome's `outputs`, with a chunk for each selector in a tile."""
        *outer, classifiers, folds = ((axis, len(labels)) for axis, labels in self.axes.items())
        ranks = dict([*outer, folds], rank=self._depth(study))
        tests = dict([*outer, classifiers], repeat=study.n_repeats, sample=len(study.data.samples))
        scores = tests | {"class_name": study.data.samples.outcome.n_scores}
        one = {"preprocess": 1, "selector": 1}
        steps = prediction_tiling(self.blocks[study][0]).steps | one
        outputs = {
            "predicted": self._tiled(tests, steps, np.int16(NONE)),
            "score": self._tiled(scores, steps, np.float64(np.nan)),
        }
        selected = self._tiled(ranks, self._gene_tiling(study).steps | one, np.int32(NONE))
        return {"selected": selected} | {name: outputs[name] for name in study.dataset.kind.outputs}

    def root_chores(self, draft: Path) -> Iterator[Chore]:
        for region in self.tiling.regions():
            studies = self.plan.studies[region["dataset"]]
            blocks = (b for study in studies for b in self.blocks[study][region["preprocess"]])
            patches = [_patch(block, region) for block in blocks]
            write = partial(write_root, draft, region, patches, self.measures, self.simulated)
            yield self.tiling.chore(write)

    def study_chores(self, draft: Path) -> Iterator[Chore]:
        for study, blocks in self.blocks.items():
            tiling, depth = self._gene_tiling(study), self._depth(study)
            for number, block in enumerate(blocks):
                place = {"preprocess": slice(number, number + 1)}
                yield from self.plan.tallies[block].chores(draft, place)
                for region in tiling.regions():
                    box = block.box(study.folds.numbers[region["fold"]], region)
                    write = partial(write_selected, draft, study.group, region | place, box, depth)
                    yield tiling.chore(write)

    def _depth(self, study: Study) -> int:
        return max(1, *(block.ledger.depth for block in self.blocks[study]))

    def _gene_tiling(self, study: Study) -> Tiling:
        return Tiling.of(self.lengths, 4 * self._depth(study), selector=MOST_SELECTORS)

    def _tiled(self, lengths: dict[str, int], steps: dict[str, int], fill: np.generic) -> Tiled:
        steps = steps | {self.plan.grid.sizes.axis: steps["size"]}
        chunks = tuple(steps.get(axis, length) for axis, length in lengths.items())
        return Tiled(tuple(lengths), tuple(lengths.values()), chunks, fill)


def _patch(block: Block, region: Region) -> Patch:
    ledger, dataset = block.ledger, block.study.dataset
    folds = block.study.folds.numbers[region["fold"]]
    at = block.positions[region["selector"], region["size"]].ravel()
    weights, failed = np.append(ledger.weights, 0)[at], np.zeros(0, bool)
    if ledger.has_failures:
        failed = ledger.mask(Status.FAILED, folds, at) & (weights > 0)[:, None, None]
    about = len(dataset.genes), dataset.informative
    return Patch(block.box(folds, region), weights, ledger.usable, np.packbits(failed), *about)


def _strings(labels: Mapping[str, Any]) -> np.ndarray:
    return np.array(list(labels), object)
