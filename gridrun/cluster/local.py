"""Running on this machine, on Dask's threaded scheduler, which opens no port.

Threads start at once, but take turns at the Python between the kernels. So on a long run every
thread but the first hands its tasks to a child process, whose start-up then pays.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import dask.system
import dask.threaded

from gridrun.cluster.base import Cluster, Deliver, Graph, chore_graph, make_graph, one_blas_thread
from gridrun.cluster.compiling import compile_ahead, when_compiling
from gridrun.cluster.journal import Journal
from gridrun.core.method import Count
from gridrun.grid.chores import Chore
from gridrun.grid.plan import Piece, Plan
from gridrun.grid.sandbox import Sandbox, SandboxError
from gridrun.grid.saving import Receipt, run_and_save
from gridrun.grid.sealed import Sealed
from gridrun.grid.task import Data, Task, run_with_kept_data

LONG_RUN_SECONDS = 4.0  # for each worker
_MOST_BYTES_COPIED = 100e6  # a larger matrix keeps a thread in the kernels anyway
_CHILD_BYTES = 250e6


@dataclass(frozen=True, kw_only=True)
class Local(Cluster):
    workers: Count | None = None  # unset: the cores that this process is allowed

    @property
    def n_workers(self) -> int:
        # SLURM does not always confine a job to the cores that it grants.
        granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
        cores = dask.system.cpu_count()
        return self.workers or min(cores, int(granted or cores))

    @contextmanager
    def start(self, plan: Plan, sandbox: Sandbox, journal: Journal | None) -> Iterator["Threads"]:
        with closing(sandbox):
            yield Threads(self.n_workers, sandbox)


@dataclass
class Threads:
    n_workers: int
    sandbox: Sandbox

    def compute(self, pieces: Sequence[Piece], deliver: Deliver) -> None:
        hands_over = self._handing_over(sum(piece.seconds for piece in pieces))

        def run(piece: Piece, data: Data) -> None:
            work = partial(run_and_save, piece.task, piece.box)
            apart = hands_over(1) and _gains_from_a_process(piece.task, data)
            deliver(piece, (apart and self._in_child(work, piece, data)) or work(data))

        def use_another_core() -> None:
            task, data = pieces[0].task, pieces[0].block.study.data
            if min(self.n_workers, len(task.classifiers)) > 1 and _gains_from_a_process(task, data):
                compile_ahead(task, data)

        with when_compiling(use_another_core):
            self._get(make_graph(pieces, lambda piece: partial(run, piece)))

    def do(self, chores: Sequence[Chore]) -> None:
        hands_over = self._handing_over(sum(chore.seconds for chore in chores))
        lock = threading.Lock()

        def result(chore: Chore) -> Any:
            if hands_over(chore.threads):
                with suppress(SandboxError):  # the thread then meets the error itself
                    return self.sandbox._replace(timeout=None).call(0, chore.call)
            return chore.call()

        def run(chore: Chore) -> None:
            found = result(chore)
            with lock:
                chore.then(found)

        self._get(chore_graph(chores, lambda chore: partial(run, chore)), tidy=True)

    def _handing_over(self, seconds: float) -> Callable[[int], bool]:
        """A test of whether the calling thread, not being among the first few, uses a child."""
        long_run, numbers, counter = is_long(seconds, self.n_workers), threading.local(), count()

        def hands_over(n_first: int) -> bool:
            if not hasattr(numbers, "own"):
                numbers.own = next(counter)
            return long_run and numbers.own >= n_first

        return hands_over

    def _get(self, graph: Graph, tidy: bool = False) -> None:
        """If `tidy`, an error waits for the work under way, which may be writing to a draft."""
        pool = ThreadPoolExecutor(self.n_workers)
        try:
            with one_blas_thread:
                dask.threaded.get(*graph, pool=pool)
        except Exception:
            pool.shutdown(wait=tidy, cancel_futures=True)
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        self.sandbox.empty()

    def _in_child(
        self, work: Callable[[Data], Receipt], piece: Piece, data: Data
    ) -> Receipt | None:
        sandbox, name = self.sandbox._replace(timeout=None), id(piece.block.study)
        with suppress(SandboxError):  # without a child, the thread does the work after all
            for sent in (None, data):
                if receipt := sandbox.call(0, run_with_kept_data, Sealed.of(work), name, sent):
                    return receipt
        return None


def is_long(seconds: float, n_workers: int) -> bool:
    return seconds > LONG_RUN_SECONDS * n_workers


def bytes_in_children(pieces: Sequence[Piece], n_workers: int) -> float:
    """Roughly what the child processes add to the memory of `compute`."""
    tables = max((piece.block.study.data.expression.nbytes for piece in pieces), default=0)
    n_children = min(n_workers, len(pieces))
    if not any(_has_plugins(piece.task) for piece in pieces):
        is_worth = is_long(sum(piece.seconds for piece in pieces), n_workers)
        n_children = (n_children - 1) * (is_worth and tables < _MOST_BYTES_COPIED)
    return n_children * (_CHILD_BYTES + 2 * tables)


def _gains_from_a_process(task: Task, data: Data) -> bool:
    return not _has_plugins(task) and data.expression.nbytes < _MOST_BYTES_COPIED


def _has_plugins(task: Task) -> bool:
    """Then its calls are made in a child anyway."""
    entries = [*task.classifiers, *{selection.selector for selection in task.selections}]
    return any(isinstance(m, Sealed) for m in [task.pipeline, *(entry.method for entry in entries)])
