"""Running on a Dask scheduler that someone has started."""

import asyncio
import hashlib
import logging
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

import cloudpickle
import dask
from distributed import Client, KilledWorker, Scheduler, SchedulerPlugin

import gridrun
from gridrun.cluster.base import Cluster, ClusterError, Deliver, make_graph, one_blas_thread
from gridrun.core.errors import InputError, some
from gridrun.core.method import Count, Positive
from gridrun.grid.plan import Piece
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.task import Data, Failure, TaskResult, blank_cells
from gridrun.kernels.source import NUMERICAL, numerical_versions

log = logging.getLogger(__name__)

# Called often, with the number of tasks left and of those that have ended in any way. It may raise.
Watch = Callable[[int, int], None]

_TICK, _LOOK_SECONDS = 1, 5
_PROOF = 2  # tasks of one kind that must kill alone before the rest of that kind fail untried
_LOST = "The Dask scheduler has gone. Finished cells are kept: the same command resumes."


@dataclass(frozen=True, kw_only=True)
class Remote(Cluster):
    address: str | None = None  # such as tcp://127.0.0.1:8786
    workers: Count = 16  # roughly how many threads the cluster has; it only sizes the tasks
    connect_seconds: Positive = 10
    worker_seconds: Positive = 600  # how long to wait while the scheduler has no workers

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.address:
            raise InputError("cluster=remote needs cluster.address, such as tcp://127.0.0.1:8786.")

    @property
    def n_workers(self) -> int:
        return self.workers

    def compute(self, pieces: Sequence[Piece], deliver: Deliver) -> None:
        try:
            client = Client(self.address, timeout=self.connect_seconds, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {self.address}.") from error
        with ExitStack() as stack, client:
            noisy = logging.getLogger("distributed.client")  # it logs a traceback for each loss
            stack.callback(noisy.setLevel, noisy.level)
            noisy.setLevel(logging.CRITICAL)
            compute_on(client, pieces, deliver, self._watch(client))

    def _watch(self, client: Client) -> Watch:
        seen, warned = monotonic(), False

        def watch(n_left: int, events: int) -> None:
            nonlocal seen, warned
            if monotonic() < seen + min(_LOOK_SECONDS, self.worker_seconds):
                return
            if client.nthreads():
                seen, warned = monotonic(), False
            elif monotonic() > seen + self.worker_seconds:
                raise ClusterError(
                    f"{self.address} has had no workers for {self.worker_seconds:g} seconds. "
                    "Start some, and the same command resumes."
                )
            elif not warned:
                warned = True
                log.warning("Waiting for workers, as %s has none.", self.address)

        return watch


def compute_on(client: Client, pieces: Sequence[Piece], deliver: Deliver, watch: Watch) -> None:
    """Run the pieces as one graph. The driver saves all results, so workers need no shared disk.

    A worker that dies loses all its tasks, so a task fails only if it kills one when run alone.
    """
    if pieces:
        client.register_plugin(_CloseSandbox(client.id, pieces[0].task.sandbox))
    session = _Session(client, deliver, watch, len(pieces))
    suspects = session.attempt(pieces)
    while len(suspects) > 1 and len(again := session.attempt(suspects)) < len(suspects):
        suspects = again
    kills = Counter[tuple[str, bytes]]()
    for piece in suspects:
        # Its other folds would do the same.
        kind = (piece.block.key, piece.selections.tobytes())
        if kills[kind] >= _PROOF or session.attempt([piece]):
            kills[kind] += 1
            session.settle(piece, _fatal(piece))


class _CloseSandbox(SchedulerPlugin):
    """Ends a run's plug-in processes on the workers once its driver has gone, even by a kill."""

    def __init__(self, client: str, sandbox: Sandbox) -> None:
        self.name, self.client, self.sandbox = f"gridrun-{client}", client, sandbox

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            message = {"op": "run", "function": pickle.dumps(self.sandbox.close)}
            self.sending = asyncio.create_task(scheduler.broadcast(msg=message, on_error="ignore"))


@dataclass
class _Session:
    client: Client
    deliver: Deliver
    watch: Watch
    n_left: int
    events: int = 0

    def attempt(self, pieces: Sequence[Piece]) -> list[Piece]:
        """Run pieces, and return those that Dask gave up on because their workers died."""
        graph, keys = make_graph(pieces, _remote_work)
        piece_of = dict(zip(keys, pieces, strict=True))
        finished, suspects = SimpleQueue[Any](), list[Piece]()
        # The data travels in the graph, so that the scheduler can give it to a replacement worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            futures = self.client.get(graph, keys, sync=False)
        for future in futures:
            future.add_done_callback(finished.put)
        while piece_of:
            self._check()
            try:
                future = finished.get(timeout=_TICK)
                result = self._fetch(future)
            except Empty:
                continue
            except CancelledError as error:
                raise ClusterError(_LOST) from error
            except KilledWorker:
                if not suspects:
                    log.warning("Workers have died under a task, which will be tried again.")
                self.events += 1
                suspects.append(piece_of.pop(future.key))
            else:
                self.settle(piece_of.pop(future.key), result)
            future.release()
        return suspects

    def _fetch(self, future: Any) -> TaskResult:
        """A result can be lost with its worker, so the watch goes on while it is computed again."""

        async def fetch() -> TaskResult:
            return await self.client.gather(future, asynchronous=True)

        loop = self.client.loop.asyncio_loop  # type: ignore[union-attr]
        fetching = asyncio.run_coroutine_threadsafe(fetch(), loop)
        while not wait([fetching], _TICK).done:
            self._check()
        return fetching.result()

    def _check(self) -> None:
        if self.client.status != "running":
            raise ClusterError(_LOST)
        self.watch(self.n_left, self.events)

    def settle(self, piece: Piece, result: TaskResult) -> None:
        self.deliver(piece, result)
        self.n_left -= 1
        self.events += 1


def _fatal(piece: Piece) -> TaskResult:
    task = piece.task
    cells = blank_cells(task.folds, task.selections, task.classifiers, piece.block.study.data)
    names = some(dict.fromkeys(selection.selector.label for selection in task.selections))
    why = "it keeps killing its worker, most likely for want of memory"
    box = list(range(len(task.selections))), list(range(len(task.classifiers)))
    failures = [Failure(f"a task of {names}", why, fold, *box) for fold in range(len(task.folds))]
    return TaskResult(cells, failures)


def _remote_work(piece: Piece) -> Callable[[Data], TaskResult]:
    return partial(_run, cloudpickle.dumps(piece.task), piece.task.sandbox.path, _package_digest())


def _run(task: bytes, path: Sequence[str], driver_digest: str, data: Data) -> TaskResult:
    if _package_digest() != driver_digest:
        raise InputError(
            f"A worker has another version of gridrun or of one of {some(NUMERICAL)}: "
            "install the same, and restart it."
        )
    sys.path += [entry for entry in path if entry not in sys.path]
    with one_blas_thread:
        return pickle.loads(task)(data)


@cache
def _package_digest() -> str:
    sources = sorted(Path(gridrun.__file__).parent.rglob("*.py"))
    code = b"".join(path.read_bytes() for path in sources)
    return hashlib.sha256(code + repr(numerical_versions()).encode()).hexdigest()
