"""Cutting a plan's pending cells into tasks.

A task should be long enough to dwarf the cost of scheduling and saving it, and short enough that
little is lost when a run is killed. Estimates come from the methods' `cost`, and are rough.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from gridrun.arrays import Indices, Mask, Vector
from gridrun.core.method import Method
from gridrun.grid.block import Block
from gridrun.grid.plan import Piece, Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.spec import Grid
from gridrun.grid.task import Task, rankings
from gridrun.store.cells import UNLISTED, Status

_SHORTEST, _LONGEST = 0.02, 0.5  # seconds
_MOST_TASKS = 1000  # each leaves one file, so a long run takes longer tasks and not more
_CALL_SECONDS = 1e-4
_FOREIGN_CALL_SECONDS = 0.1  # unknown code might be slow, so it is saved often


def make_pieces(plan: Plan, workers: int, sandbox: Sandbox) -> list[Piece]:
    """The pending cells as tasks, longest first."""
    pending = [(block, block.cells.status == Status.PENDING) for block in plan.blocks]
    pending = [(block, todo) for block, todo in pending if todo.any()]
    costs = [fold_seconds(block, plan.grid) for block, _ in pending]
    total = sum(
        todo.any(axis=2).sum(axis=0) @ cost for (_, todo), cost in zip(pending, costs, strict=True)
    )
    target = min(max(total / (8 * workers), _SHORTEST), _LONGEST)
    target = max(target, total / max(_MOST_TASKS, 4 * workers))

    pieces = []
    for (block, todo), cost in zip(pending, costs, strict=True):
        for selections in _bundles(block, cost, target):
            seconds = cost[selections].sum()
            folds = np.flatnonzero(todo[:, selections].any(axis=(1, 2)))
            step = int(np.ceil(target / seconds))
            for start in range(0, len(folds), step):
                batch = folds[start : start + step]
                task = _task(block, batch, selections, todo, sandbox)
                pieces.append(Piece(task, block, batch, selections, seconds * len(batch)))
    return sorted(pieces, key=lambda piece: -piece.seconds)


def fold_seconds(block: Block, grid: Grid) -> Vector:
    """What each selection adds to the time of one fold."""
    n_samples, n_genes = block.study.data.expression.shape
    seconds = np.zeros(len(block.selections))
    for ranking in rankings(block.selections):
        selector, size, _ = block.selections[ranking[-1]]
        n_values = n_samples * (size or n_genes)
        total = _seconds(grid.selectors[selector.label], n_samples * n_genes)
        for entry in block.classifiers:
            calls = 1 if entry.serves_all_sizes else len(ranking)
            total += calls * _seconds(grid.classifiers[entry.label], n_values)
        seconds[ranking] = total / len(ranking)
    return seconds + _seconds(block.pipeline, n_samples * n_genes) / len(seconds)


def _seconds(method: Method, n_values: int) -> float:
    call = _FOREIGN_CALL_SECONDS if method.has_plugin else _CALL_SECONDS
    return call + 1e-9 * n_values * sum(part.cost for part in method.components())


def _bundles(block: Block, cost: Vector, target: float) -> Iterator[Indices]:
    """Selections that go into the same tasks: cheap selectors share a fold's preparation."""
    by_selector = groupby(range(len(cost)), lambda position: block.selections[position].selector)
    bundle: list[int] = []
    for positions in sorted((list(group) for _, group in by_selector), key=lambda p: cost[p].sum()):
        if bundle and cost[bundle + positions].sum() > target:
            yield np.array(bundle)
            bundle = []
        bundle += positions
    yield np.array(bundle)


def _task(block: Block, folds: Indices, selections: Indices, todo: Mask, sandbox: Sandbox) -> Task:
    box = np.ix_(folds, selections)
    cached = np.argwhere(todo[box].any(axis=2) & (block.cells.n_selected[box] != UNLISTED)).tolist()
    return Task(
        block.sent_pipeline,
        [block.study.folds[fold] for fold in folds],
        [block.selections[selection] for selection in selections],
        block.classifiers,
        todo[box],
        {(f, s): block.cells.selected(folds[f], selections[s]) for f, s in cached},
        sandbox,
    )
