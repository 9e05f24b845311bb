"""Running on this machine, on Dask's threaded scheduler, which opens no port.

Threads start at once, but take turns at the Python between the kernels. So on a long run every
thread but the first hands its tasks to a child process, whose start-up then pays.
"""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import dask.system
import dask.threaded

from gridrun.cluster.base import Cluster, Deliver, make_graph, one_blas_thread
from gridrun.cluster.compiling import compile_ahead, when_compiling
from gridrun.core.method import Count
from gridrun.grid.plan import Piece
from gridrun.grid.sandbox import SandboxError
from gridrun.grid.sealed import Sealed
from gridrun.grid.task import Data, Task, TaskResult, run_with_kept_data

LONG_RUN_SECONDS = 4.0  # for each worker
_MOST_BYTES_COPIED = 100e6  # a larger matrix keeps a thread in the kernels anyway


@dataclass(frozen=True, kw_only=True)
class Local(Cluster):
    workers: Count | None = None  # unset: the cores that this process is allowed

    @property
    def n_workers(self) -> int:
        # SLURM does not always confine a job to the cores that it grants.
        granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
        cores = dask.system.cpu_count()
        return self.workers or min(cores, int(granted or cores))

    def compute(self, pieces: Sequence[Piece], deliver: Deliver) -> None:
        long_run = sum(piece.seconds for piece in pieces) > LONG_RUN_SECONDS * self.n_workers
        first_thread: dict[None, int] = {}

        def run(piece: Piece, data: Data) -> None:
            is_first = first_thread.setdefault(None, threading.get_ident()) == threading.get_ident()
            apart = long_run and not is_first and _gains_from_a_process(piece.task, data)
            deliver(piece, _in_child(piece, data) if apart else piece.task(data))

        def use_another_core() -> None:
            task, data = pieces[0].task, pieces[0].block.study.data
            if min(self.n_workers, len(task.classifiers)) > 1 and _gains_from_a_process(task, data):
                compile_ahead(task, data)

        graph, keys = make_graph(pieces, lambda piece: partial(run, piece))
        pool = ThreadPoolExecutor(self.n_workers)
        try:
            with one_blas_thread, when_compiling(use_another_core):
                dask.threaded.get(graph, keys, pool=pool)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _gains_from_a_process(task: Task, data: Data) -> bool:
    entries = [*task.classifiers, *(selection.selector for selection in task.selections)]
    methods = [task.pipeline, *(entry.method for entry in entries)]
    has_plugins = any(isinstance(method, Sealed) for method in methods)  # already apart
    return not has_plugins and data.expression.nbytes < _MOST_BYTES_COPIED


def _in_child(piece: Piece, data: Data) -> TaskResult:
    sandbox, name = piece.task.sandbox._replace(timeout=None), piece.block.study.label
    with suppress(SandboxError):  # without a child, the thread does the work after all
        for sent in (None, data):
            if result := sandbox.call(0, run_with_kept_data, Sealed.of(piece.task), name, sent):
                return result
    return piece.task(data)
