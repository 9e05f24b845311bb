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
from gridrun.grid.tiles import TILE_BYTES
from gridrun.store.cells import Status

_SHORTEST, _USUAL, _LONGEST = 0.02, 0.5, 5.0  # seconds
_ENOUGH_TASKS = 50  # beyond which they grow, as each costs the driver some milliseconds
_MOST_TASKS = 1000  # each leaves one file, so a long run takes longer tasks and not more
PART_BYTES = TILE_BYTES // 2  # a tile reads whole parts, so they must not reach far beyond it
_CALL_SECONDS = 1e-4
_FOREIGN_CALL_SECONDS = 0.1  # unknown code might be slow, so it is saved often


def make_pieces(plan: Plan, workers: int, sandbox: Sandbox) -> list[Piece]:
    """The pending cells as tasks, longest first."""
    left = {block: block.ledger.n_folds_left() for block in plan.blocks}
    costs = {block: fold_seconds(block, plan.grid) for block in left if left[block].any()}
    total = sum(float(left[block] @ cost) for block, cost in costs.items())
    longest = min(max(total / _ENOUGH_TASKS, _USUAL), _LONGEST)
    target = min(max(total / (8 * workers), _SHORTEST), longest)
    target = max(target, total / max(_MOST_TASKS, 4 * workers))

    pieces = []
    for block, cost in costs.items():
        for at, n_bytes in _bundles(block, cost, target):
            seconds, selections = cost[at].sum(), [block.selections[position] for position in at]
            folds = block.ledger.folds_left(at)
            step = min(int(np.ceil(target / seconds)), max(PART_BYTES // n_bytes, 1))
            for batch in (folds[start : start + step] for start in range(0, len(folds), step)):
                todo = _shrunk(block.ledger.mask(Status.PENDING, batch, at).transpose(2, 0, 1))
                splits, box = block.study.folds[batch], block.ledger.box(batch, at)
                task = Task(
                    block.sent_pipeline, splits, selections, block.classifiers, todo, {}, sandbox
                )
                pieces.append(Piece(task, block, batch, at, seconds * len(batch), box))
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


def _bundles(block: Block, cost: Vector, target: float) -> Iterator[tuple[Indices, int]]:
    """Selections that go into the same tasks, with their results' bytes in one fold.

    Cheap selectors share a fold's preparation, as long as a repeat of them fits in a part.
    """
    by_selector = groupby(range(len(cost)), lambda position: block.selections[position].selector)
    most_bytes = PART_BYTES * block.study.n_repeats / len(block.study.folds)
    bundle, n_bytes = list[int](), 0
    for positions in sorted((list(group) for _, group in by_selector), key=lambda p: cost[p].sum()):
        own = block.fold_bytes(positions)
        if bundle and (cost[bundle + positions].sum() > target or n_bytes + own > most_bytes):
            yield np.array(bundle), n_bytes
            bundle, n_bytes = [], 0
        bundle, n_bytes = bundle + positions, n_bytes + own
    yield np.array(bundle), n_bytes


def _shrunk(todo: Mask) -> Mask:
    """With a length of 1 on each axis along which it does not vary, as it seldom does."""
    for axis in range(todo.ndim):
        if (todo == (first := todo.take([0], axis))).all():
            todo = first
    return todo
