"""Having workers compute a plan's pending cells, and score them."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from tqdm import tqdm

from gridrun.cluster.base import Workers
from gridrun.cluster.batching import make_pieces
from gridrun.cluster.journal import Journal
from gridrun.grid.plan import Piece, Plan
from gridrun.grid.saving import Receipt
from gridrun.grid.tally import Tally
from gridrun.store.box import LostPart
from gridrun.store.cells import Status

_LOSSES_FORGIVEN = 2


def compute(plan: Plan, workers: Workers, progress: bool, journal: Journal | None = None) -> None:
    if not (pending := plan.count(Status.PENDING)):
        return
    bar = tqdm(
        total=pending,
        unit=" cells",
        bar_format="{percentage:3.0f}% |{bar:30}| {n:,} of {total:,} cells, {remaining} left",
        mininterval=0.2 if sys.stderr.isatty() else 30,  # a log file needs few lines
        maxinterval=60,
        smoothing=0.05,
        disable=not progress,
    )

    def deliver(piece: Piece, receipt: Receipt) -> None:
        settled = plan.record(piece, receipt)
        with bar.get_lock():
            bar.update(settled)
            if journal and receipt.failures:
                journal.note(plan.locate(piece, receipt))

    with bar:
        workers.compute(make_pieces(plan, workers.n_workers, workers.sandbox), deliver)


def scored(plan: Plan, workers: Workers, progress: bool) -> Plan:
    """The plan with its `tallies`, for a grid that needs no cube."""

    def tally() -> None:
        plan.tallies = {block: Tally(block, plan.grid.metric) for block in plan.blocks}
        workers.do([chore for tally in plan.tallies.values() for chore in tally.chores()])

    despite_losses(plan, partial(compute, plan, workers, progress), tally)
    return plan


def despite_losses(plan: Plan, fill: Callable[[], None], read: Callable[[], None]) -> None:
    """Fill the cache and read it back. Its parts may be deleted or damaged in between."""
    for _ in range(_LOSSES_FORGIVEN):
        fill()
        with suppress(LostPart):
            return read()
        plan.restore(thoroughly=True)
    fill()
    return read()
