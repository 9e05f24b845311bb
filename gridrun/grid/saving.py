"""A task between the cache's parts: it starts from the genes there, and leaves its results."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from gridrun.arrays import Mask
from gridrun.grid.task import Data, Failure, Task, TaskResult
from gridrun.store.box import Box, LostPart
from gridrun.store.cache import save_part
from gridrun.store.cells import UNLISTED, Status


class Receipt(NamedTuple):
    """All that the driver learns of a task."""

    part: str | None  # None if nothing was worth keeping
    done: Mask
    depth: int  # the most genes that a selection kept
    failures: list[Failure]


def with_known_genes(task: Task, box: Box) -> Task:
    """The task, with the selections that an earlier run made for other classifiers."""
    known = dict(task.known)
    with suppress(LostPart):  # then they are made again
        for selection, folds, genes in box.genes():
            for fold, row in zip(folds.tolist(), genes, strict=True):
                known[fold, selection] = row[row >= 0]
    return replace(task, known=known)


def save(box: Box, result: TaskResult) -> Receipt:
    cells = result.cells
    done, depth = cells.status == Status.DONE, int(cells.n_selected.max())
    part = save_part(box.folder, cells) if done.any() or depth != UNLISTED else None
    return Receipt(part, done, depth, result.failures)


def run_and_save(task: Task, box: Box, data: Data) -> Receipt:
    return save(box, with_known_genes(task, box)(data))
