"""What the jobs of `cluster=slurm_array` run: `share FOLDER` or `assemble FOLDER`."""

import os
import signal
import sys
import threading
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from gridrun.cli.exits import EXIT_FAILED, guarded
from gridrun.cli.summary import describe_results
from gridrun.cluster.journal import Journal
from gridrun.cluster.local import Threads
from gridrun.core.errors import InputError
from gridrun.grid.plan import Piece
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.saving import Receipt
from gridrun.store.cells import Status
from gridrun.workflow.runner import assemble, conclude

_AGAIN = "The same command submits them."


class _OutOfTime(Exception):
    """SLURM has given notice, so no further task is to start."""


def run_share(journal: Journal) -> int:
    out_of_time = threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: out_of_time.set())
    name = f"share-{os.environ['SLURM_ARRAY_TASK_ID']}"
    (_, plan), share, settings = map(journal.fetch, ("plan", name, "settings"))
    over = {note["task"] for note in journal.notes(name)}  # SLURM may have requeued this job
    lock = threading.Lock()

    pieces = {
        number: piece._replace(block=plan.blocks[block])
        for number, (piece, block) in enumerate(share)
        if number not in over
    }
    numbers = {piece.task: number for number, piece in pieces.items()}

    def deliver(piece: Piece, receipt: Receipt) -> None:
        plan.record(piece, receipt)
        with lock:
            journal.note(plan.locate(piece, receipt), name, numbers[piece.task])
            over.add(numbers[piece.task])
        if out_of_time.is_set():
            raise _OutOfTime

    with closing(share[0][0].task.sandbox) as sandbox:
        with suppress(_OutOfTime):
            Threads(settings.cluster.cores, sandbox).compute(list(pieces.values()), deliver)
        for thread in threading.enumerate():  # the tasks under way are finished and saved
            if not thread.daemon and thread is not threading.current_thread():
                thread.join()
    print(f"{len(over)} of {len(share)} tasks are done and saved.")
    if len(over) < len(share):
        print("Stopped for the time limit. The same command submits the rest.")
    return EXIT_FAILED if plan.failures or len(over) < len(share) else 0


def run_assembly(journal: Journal) -> int:
    plan, settings = journal.plan(), journal.fetch("settings")
    with settings.cluster.start(plan, Sandbox.new(settings.timeout), journal) as workers:
        assemble(plan, workers, journal, settings.command)
        print(describe_results(plan, journal.output), flush=True)
        if left := plan.count(Status.PENDING):
            print(f"{left:,} cells are left, as the share logs explain.", _AGAIN)
            return EXIT_FAILED
        if answer := conclude(plan, settings, journal.output, workers):
            print(f"\n{answer}")
    journal.discard()
    return EXIT_FAILED if plan.failures or (settings.report and not answer) else 0


def main(role: str, journal: Journal) -> int:
    if not journal.unfinished:  # SLURM may requeue a job whose end it did not hear of
        print("This run is over, so there is nothing to do.")
        return 0
    if not Path(cache := journal.header()["cache"]).is_dir():  # or its results would stay here
        raise InputError(f"This node cannot see cache={cache}: choose one that the nodes share.")
    return {"share": run_share, "assemble": run_assembly}[role](journal)


if __name__ == "__main__":
    guarded(partial(main, sys.argv[1], Journal(Path(sys.argv[2]))))
