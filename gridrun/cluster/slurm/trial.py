"""Measuring a few folds, to turn the methods' rough costs into seconds and bytes."""

import logging
import resource
import sys
import uuid
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from statistics import fmean
from time import perf_counter

import psutil
from numba.core import event

from gridrun.grid.plan import Piece
from gridrun.grid.sandbox import SandboxError
from gridrun.grid.saving import with_known_genes
from gridrun.grid.task import Data, Task

log = logging.getLogger(__name__)

_BUDGET = 120  # seconds for all trials, as they run on a login node
_BRIEF = 5  # a trial shorter than this is run again, without its imports


def calibrate(pieces: Sequence[Piece]) -> tuple[list[Piece], float]:
    """The pieces with measured seconds, and the most bytes that one worker took.

    One fold of each selector's longest task is tried, in a child that may crash or be cut short.
    This also compiles the kernels once, before many jobs want them at the same moment.
    """
    factors: dict[str, float] = {}
    peak, deadline = 0.0, perf_counter() + _BUDGET
    for piece in pieces:
        if untried := [name for name in _selectors(piece) if name not in factors]:
            if (left := deadline - perf_counter()) <= 0:
                break
            start, child = perf_counter(), piece.task.sandbox._replace(run=uuid.uuid4().hex)
            try:
                with closing(child):
                    seconds, memory = child._replace(timeout=left).call(
                        0, _measure, _first_fold(piece), piece.block.study.data
                    )
            except SandboxError as error:
                seconds, memory = perf_counter() - start, 0
                log.warning(
                    "The trial of %s %s, so set cluster.time and cluster.memory yourself.",
                    untried[0],
                    "was cut short" if perf_counter() > deadline else f"failed: {error}",
                )
            factors |= dict.fromkeys(untried, seconds * len(piece.folds) / piece.seconds)
            peak = max(peak, memory)

    worst = max(factors.values(), default=1)
    timed = []
    for piece in pieces:
        scale = fmean(factors.get(name, worst) for name in _selectors(piece))
        timed.append(piece._replace(seconds=piece.seconds * scale))
    return sorted(timed, key=lambda piece: -piece.seconds), peak


def _selectors(piece: Piece) -> list[str]:
    return [selection.selector.label for selection in piece.task.selections]


def _first_fold(piece: Piece) -> Task:
    task = with_known_genes(piece.task, piece.box)
    known = {place: genes for place, genes in task.known.items() if place[0] == 0}
    return replace(task, folds=task.folds[:1], todo=task.todo[:1], known=known)


def _measure(task: Task, data: Data) -> tuple[float, float]:
    def timed() -> float:
        compiling, start = list[float](), perf_counter()
        with event.install_timer("numba:compiler_lock", compiling.append):
            task(data)
        return perf_counter() - start - sum(compiling)

    seconds = first if (first := timed()) > _BRIEF else timed()
    unit = 1 if sys.platform == "darwin" else 1024
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    plugins = sum(child.memory_info().rss for child in psutil.Process().children())
    return seconds, own + plugins
