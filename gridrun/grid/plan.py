"""The plan: a grid's cells, which of them the cache has, and what became of the rest."""

import copy
import logging
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

import numpy as np

from gridrun.classifiers.base import PrefixClassifier
from gridrun.core.errors import InputError
from gridrun.core.method import Method
from gridrun.data.tables.limits import check_memory
from gridrun.grid.block import Block, Study
from gridrun.grid.fingerprint import fingerprint
from gridrun.grid.memory import block_bytes, fold_bytes, report_bytes, study_bytes, tile_bytes
from gridrun.grid.sandbox import reason
from gridrun.grid.saving import Receipt
from gridrun.grid.sealed import Sealed
from gridrun.grid.spec import Grid, Request
from gridrun.grid.tally import Tally
from gridrun.grid.task import Entry, Task
from gridrun.store.box import Box
from gridrun.store.cache import Cache
from gridrun.store.cells import Status

log = logging.getLogger(__name__)

MAX_CELLS = 100_000_000
_RECORDING = threading.Lock()
_INTERPRETER_BYTES = 340e6  # with the kernels loaded


class Piece(NamedTuple):
    """A piece of the plan: a task, and where in a block its results belong."""

    task: Task
    block: Block
    folds: np.ndarray
    selections: np.ndarray
    seconds: float  # a rough estimate
    box: Box  # where its part goes, and the parts that may have its genes


class Failed(NamedTuple):
    """Cells of one fold that failed together, by their positions in the plan."""

    block: int
    fold: int
    selections: list[int]
    classifiers: list[int]
    culprit: str
    reason: str


class Plan:
    def __init__(self, grid: Grid, cache: Cache, request: Request | None = None) -> None:
        self.grid, self.cache, self.request = grid, cache, request
        self.failures = Counter[tuple[str, str, str]]()  # cells by dataset, culprit and reason
        self.tallies: dict[Block, Tally] = {}  # once the cells have been scored

        axes = (grid.preprocess, grid.selectors, grid.sizes.values, grid.classifiers)
        per_fold = prod(map(len, axes))
        n_folds = getattr(grid.cv, "folds", 1) * getattr(grid.cv, "repeats", 1)
        _limit_cells(per_fold * n_folds * len(grid.datasets))
        self.studies = [Study.of(label, grid) for label in grid.datasets]
        self.n_cells = per_fold * sum(len(study.folds) for study in self.studies)
        _limit_cells(self.n_cells)

        selectors = _entries("selector", grid.selectors)
        classifiers = _entries("classifier", grid.classifiers)
        self.blocks = [
            Block(study, preprocess, grid, selectors, classifiers, cache.folder)
            for study in self.studies
            for preprocess in grid.preprocess
        ]
        self.skips = list({why: None for block in self.blocks for why in block.skips})
        if not any(block.selections and block.usable_classifiers.any() for block in self.blocks):
            raise InputError(f"No cell of this grid applies: {self.skips[0]}")
        check_memory(self.memory(workers=0), "This grid", "Use fewer data sets or cv.repeats")
        self.restore()

    def restore(self, thoroughly: bool = False) -> None:
        for block in self.blocks:
            block.ledger.restore(thoroughly)

    def of_blocks(self, blocks: list[Block]) -> "Plan":
        """A plan of only these blocks, which may come from other grids with the same methods."""
        studies = list(dict.fromkeys(block.study for block in blocks))
        grid = replace(self.grid, datasets={study.label: study.dataset for study in studies})
        plan = Plan.__new__(Plan)  # a copy would lose the ledgers
        vars(plan).update(vars(self), grid=grid, request=None, studies=studies, blocks=blocks)
        return plan

    def __getstate__(self) -> dict[str, Any]:
        """A plan is pickled with its keys and data, and without what has become of its cells."""
        blocks = [copy.copy(block) for block in self.blocks]
        for block in blocks:
            vars(block).pop("ledger", None)
        cache = Cache(self.cache.folder.absolute())
        return vars(self) | {"blocks": blocks, "cache": cache, "failures": Counter(), "tallies": {}}

    def layout(self) -> list[dict[str, Any]]:
        """Which cells each block has, as plain values."""
        return [{"key": block.key} | block.ledger.layout() for block in self.blocks]

    def count(self, status: Status) -> int:
        return sum(int(block.counts(status).sum()) for block in self.blocks)

    def memory(self, workers: int, report: bool = True) -> float:
        """Roughly the most bytes in a local run's driver. With no workers, what it always holds."""
        held = _INTERPRETER_BYTES + sum(map(study_bytes, self.studies))
        held += sum(map(block_bytes, self.blocks))
        if not workers:
            return held
        scratch = workers * max(fold_bytes(block, self.grid) for block in self.blocks)
        if report:
            scratch = max(scratch, *map(report_bytes, self.blocks))
        return held + scratch + tile_bytes(self.blocks, workers)

    def record(self, piece: Piece, receipt: Receipt) -> int:
        """Enter a task's finished cells, log its failures, and return how many cells it settled."""
        ledger = piece.block.ledger
        with _RECORDING:
            if receipt.part:
                at = piece.folds, piece.selections, np.arange(len(ledger.usable))
                ledger.add(receipt.part, at, receipt.done, receipt.depth)
            for failed in self.locate(piece, receipt):
                self.fail(failed)
        todo = np.broadcast_to(piece.task.todo, receipt.done.shape)
        return int(todo.sum(axis=(0, 2)) @ ledger.weights[piece.selections])

    def locate(self, piece: Piece, receipt: Receipt) -> list[Failed]:
        """A task's failures, moved from its own positions to the plan's."""
        if not receipt.failures:
            return []
        block, folds, selections = self.blocks.index(piece.block), piece.folds, piece.selections
        return [
            Failed(block, int(folds[fold]), selections[at].tolist(), classifiers, culprit, why)
            for culprit, why, fold, at, classifiers in receipt.failures
        ]

    def fail(self, failed: Failed) -> None:
        block = self.blocks[failed.block]
        if n_cells := block.ledger.fail(failed.fold, failed.selections, failed.classifiers):
            label, culprit, why = failure = (block.study.label, failed.culprit, failed.reason)
            if failure not in self.failures:
                log.error("%s, fold %d: %s failed: %s", label, failed.fold, culprit, why)
            self.failures[failure] += n_cells


def _limit_cells(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise InputError(f"This grid has {n_cells:,} cells; the limit is {MAX_CELLS:,}.")


def _entries(axis: str, methods: Mapping[str, Method]) -> dict[str, Entry]:
    entries = {}
    for label, method in methods.items():
        try:
            key = fingerprint(method)
            sent = Sealed.of(method) if method.has_plugin else method
        except Exception as error:
            raise InputError(f"{axis} {label} cannot be pickled: {reason(error)}") from error
        by_prefix = isinstance(method, PrefixClassifier)
        entries[label] = Entry(label, key, sent, getattr(method, "serves_all_sizes", by_prefix))
    return entries
