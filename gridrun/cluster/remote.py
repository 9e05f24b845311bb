"""Running on a Dask scheduler that someone has started."""

import asyncio
import hashlib
import logging
import os
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, TypeVar

import cloudpickle
import dask
import numpy as np
from distributed import Client, KilledWorker, Scheduler, SchedulerPlugin

import gridrun
from gridrun.cluster.base import (
    Cluster,
    ClusterError,
    Deliver,
    Graph,
    chore_graph,
    make_graph,
    one_blas_thread,
)
from gridrun.cluster.journal import Journal
from gridrun.cluster.local import Local, Threads
from gridrun.core.errors import InputError, some
from gridrun.core.method import Count, Positive
from gridrun.grid.chores import Chore, merged
from gridrun.grid.plan import Piece, Plan
from gridrun.grid.sandbox import Sandbox, reason
from gridrun.grid.saving import Receipt, save, with_known_genes
from gridrun.grid.task import Data, Failure, Task, TaskResult
from gridrun.kernels.source import NUMERICAL, numerical_versions
from gridrun.store.box import Box
from gridrun.store.cache import token_in
from gridrun.store.cells import UNLISTED

log = logging.getLogger(__name__)

# Called often, with the number of tasks left and of those that have ended in any way. It may raise.
Watch = Callable[[int, int], None]
Item = TypeVar("Item")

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

    @contextmanager
    def start(self, plan: Plan, sandbox: Sandbox, journal: Journal | None) -> Iterator["Session"]:
        try:
            client = Client(self.address, timeout=self.connect_seconds, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {self.address}.") from error
        with ExitStack() as stack, closing(sandbox), client:
            noisy = logging.getLogger("distributed.client")  # it logs a traceback for each loss
            stack.callback(noisy.setLevel, noisy.level)
            noisy.setLevel(logging.CRITICAL)
            yield Session(client, self._watch(client), self.workers, sandbox)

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
class Session:
    """A scheduler's workers. One that sees the cache saves its own parts, and fills the cube.

    The others send their results here, and leave the chores to this process.
    """

    client: Client
    watch: Watch
    n_workers: int
    sandbox: Sandbox
    preempted: Sized = ()  # the workers that the cluster has taken back, as `watch` finds them
    n_left: int = 0
    events: int = 0

    def __post_init__(self) -> None:
        self.client.register_plugin(_CloseSandbox(self.client.id, self.sandbox))

    def compute(self, pieces: Sequence[Piece], deliver: Deliver) -> None:
        """A worker that dies loses all its tasks, so one fails only if it kills when run alone."""
        self.n_left, unseen = len(pieces), list[Piece]()

        def settle(piece: Piece, result: Receipt | TaskResult | None) -> None:
            if result is None:
                task = with_known_genes(piece.task, piece.box)
                unseen.append(piece._replace(task=task, box=replace(piece.box, parts=())))
            else:
                deliver(piece, result if isinstance(result, Receipt) else save(piece.box, result))
                self.n_left -= 1

        def attempt(some: Sequence[Piece]) -> list[Piece]:
            def work(piece: Piece) -> Callable[[Data], Any]:
                return self._remotely(partial(_compute, piece.task, piece.box, token))

            suspects = self._attempt(some, make_graph(some, work), settle)
            again, unseen[:] = unseen[:], []
            return suspects + (attempt(again) if again else [])

        def kills_alone(piece: Piece) -> bool:
            before = len(self.preempted)
            while (died := bool(attempt([piece]))) and len(self.preempted) > before:
                before = len(self.preempted)
            return died

        with token_in(pieces[0].box.folder) as token:
            suspects = attempt(pieces)
            while len(suspects) > 1 and len(again := attempt(suspects)) < len(suspects):
                suspects = again
            kills = Counter[tuple[str, bytes]]()
            for piece in suspects:
                # Its other folds would do the same.
                kind = (piece.block.key, piece.selections.tobytes())
                if kills[kind] >= _PROOF or kills_alone(piece):
                    kills[kind] += 1
                    settle(piece, _fatal(piece))

    def do(self, chores: Sequence[Chore]) -> None:
        chores = merged(chores, self.n_workers)
        self.n_left, refused, reasons = len(chores), list[Chore](), set[str]()

        def settle(chore: Chore, result: tuple[str, Any]) -> None:
            self.n_left -= 1
            if why := result[0]:
                refused.append(chore)
                reasons.add(why)
            else:
                chore.then(result[1])

        graph = chore_graph(
            chores, lambda c: self._remotely(partial(_try, cloudpickle.dumps(c.call)))
        )
        lost = self._attempt(chores, graph, settle)
        if refused:
            log.debug("Workers left %d chores to the driver: %s", len(refused), min(reasons))
        Threads(Local().n_workers, self.sandbox).do(lost + refused)

    def _remotely(self, call: Callable[..., Any]) -> Callable[..., Any]:
        return _Sent(cloudpickle.dumps(call), self.sandbox.path, _package_digest())

    def _attempt(
        self, items: Sequence[Item], graph: Graph, settle: Callable[[Item, Any], None]
    ) -> list[Item]:
        """Run a graph, and return the items that Dask gave up on because their workers died."""
        item_of = dict(zip(graph[1], items, strict=True))
        finished, suspects = SimpleQueue[Any](), list[Item]()
        # The data travels in the graph, so that the scheduler can give it to a replacement worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            futures = self.client.get(*graph, sync=False) if items else []
        for future in futures:
            future.add_done_callback(finished.put)
        while item_of:
            self._check()
            # Dask merges the fetches that start together, which saves a round trip for each.
            fetches = {
                future: self._fetch(future) for future in _for_a_tick(finished, len(item_of))
            }
            for future, fetching in fetches.items():
                # A result can be lost with its worker, and is then computed again.
                while not wait([fetching], _TICK).done:
                    self._check()
                try:
                    result = fetching.result()
                except CancelledError as error:
                    raise ClusterError(_LOST) from error
                except KilledWorker:
                    if not suspects:
                        log.warning("Workers have died under a task, which will be tried again.")
                    suspects.append(item_of.pop(future.key))
                else:
                    settle(item_of.pop(future.key), result)
                self.events += 1
                future.release()
        return suspects

    def _fetch(self, future: Any) -> Future[Any]:
        async def fetch() -> Any:
            return await self.client.gather(future, asynchronous=True)

        loop = self.client.loop.asyncio_loop  # type: ignore[union-attr]
        return asyncio.run_coroutine_threadsafe(fetch(), loop)

    def _check(self) -> None:
        if self.client.status != "running":
            raise ClusterError(_LOST)
        self.watch(self.n_left, self.events)


def _for_a_tick(finished: SimpleQueue[Item], most: int) -> list[Item]:
    """What arrives within a tick, or sooner if that is `most`."""
    found, end = list[Item](), monotonic() + _TICK
    with suppress(Empty):
        while len(found) < most and (left := end - monotonic()) > 0:
            found.append(finished.get(timeout=left))
    return found


def _fatal(piece: Piece) -> Receipt:
    task = piece.task
    names = some(dict.fromkeys(selection.selector.label for selection in task.selections))
    why = "it keeps killing its worker, most likely for want of memory"
    box = list(range(len(task.selections))), list(range(len(task.classifiers)))
    failures = [Failure(f"a task of {names}", why, fold, *box) for fold in range(len(task.folds))]
    done = np.zeros((len(task.folds), *map(len, box)), bool)
    return Receipt(None, done, UNLISTED, failures)


def _compute(task: Task, box: Box, token: Path, data: Data) -> Receipt | TaskResult | None:
    """A worker without the cache returns the results, or None if it needs genes from there."""
    try:
        shares_cache = token.stat().st_uid == os.getuid()
    except OSError:
        shares_cache = False
    if box.parts and not shares_cache:
        return None
    result = with_known_genes(task, box)(data)
    with suppress(OSError):  # as on a disk that is read-only here
        return save(box, result) if shares_cache else result
    return result


def _try(call: bytes) -> tuple[str, Any]:
    """Why a chore could not be done, or else its result."""
    try:
        return "", pickle.loads(call)()
    except Exception as error:
        return reason(error), None


@dataclass(frozen=True, eq=False)
class _Sent:
    """A call that a worker opens only once it has checked its code, and can find the plug-ins."""

    pickled: bytes
    path: Sequence[str]
    driver_digest: str

    def __call__(self, *arguments: Any) -> Any:
        if _package_digest() != self.driver_digest:
            raise InputError(
                f"A worker has another version of gridrun or of one of {some(NUMERICAL)}: "
                "install the same, and restart it."
            )
        sys.path += [entry for entry in self.path if entry not in sys.path]
        with one_blas_thread:
            return pickle.loads(self.pickled)(*arguments)

    def __dask_tokenize__(self) -> int:
        """Or Dask would hash the bytes as text, which is slow, for a name that nothing uses."""
        return id(self)


@cache
def _package_digest() -> str:
    sources = sorted(Path(gridrun.__file__).parent.rglob("*.py"))
    code = b"".join(path.read_bytes() for path in sources)
    return hashlib.sha256(code + repr(numerical_versions()).encode()).hexdigest()
