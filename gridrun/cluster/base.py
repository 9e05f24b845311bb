"""The contract for a place to run, and the graphs that run there."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Protocol
from uuid import uuid4

import scipy.linalg  # noqa: F401  # the kernels' BLAS must be loaded to be limited
from dask.task_spec import DataNode, Task, TaskRef
from threadpoolctl import ThreadpoolController

from gridrun.cluster.journal import Journal
from gridrun.core.method import Checked
from gridrun.grid.chores import Chore, Crew
from gridrun.grid.plan import Piece, Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.saving import Receipt
from gridrun.grid.task import Data

Deliver = Callable[[Piece, Receipt], None]  # safe to call from any thread


class ClusterError(OSError):
    """The cluster let the run down. The message is one line that says how."""


class Workers(Crew, Protocol):
    """A cluster in use. It serves one run: its cells, its cube, its controls and its report."""

    sandbox: Sandbox

    def compute(self, pieces: Sequence[Piece], deliver: Deliver) -> None:
        """Run the pieces' tasks, save their parts, and hand over each receipt as it comes."""


class Cluster(Checked):
    detached: ClassVar[bool] = False  # the work is submitted, and goes on without this process
    queued: ClassVar[bool] = False  # it asks for jobs, so it needs to know all the work to come

    @property
    def n_workers(self) -> int:
        """How many tasks are expected to run at once."""
        raise NotImplementedError

    def start(
        self, plan: Plan, sandbox: Sandbox, journal: Journal | None
    ) -> AbstractContextManager[Workers]:
        """Workers for the plan's pending cells. Their logs, if any, go in the journal."""
        raise NotImplementedError

    def preview(self, plan: Plan, sandbox: Sandbox) -> str:
        """What a dry run shows of the jobs that would be submitted."""
        return ""


Graph = tuple[dict[Any, Any], list[Any]]  # with the keys of its results, in order


def make_graph(pieces: Sequence[Piece], work: Callable[[Piece], Callable[[Data], Any]]) -> Graph:
    """One node for each data set, and one for each piece."""
    graph: dict[Any, Any] = {}
    keys, run = _keys("cells", len(pieces)), uuid4().hex
    for key, piece in zip(keys, pieces, strict=True):
        source = (f"data-{run}", id(piece.block.study))
        if source not in graph:
            graph[source] = DataNode(source, piece.block.study.data)
        graph[key] = Task(key, work(piece), TaskRef(source))
    return graph, keys


def chore_graph(chores: Sequence[Chore], work: Callable[[Chore], Callable[[], Any]]) -> Graph:
    keys = _keys("chores", len(chores))
    return {key: Task(key, work(chore)) for key, chore in zip(keys, chores, strict=True)}, keys


def _keys(kind: str, count: int) -> list[Any]:
    """Among equals, Dask starts with the key that sorts last as text."""
    name = f"{kind}-{uuid4().hex}"
    return [(name, f"{number:07}") for number in reversed(range(count))]


class _OneBlasThread:
    """Workers are the only parallelism, and a BLAS's rounding depends on its thread count.

    The count belongs to the whole process, so the first to enter sets it and the last restores it.
    threadpoolctl ignores other threads until the one that set it has ended a `with` block.
    """

    def __init__(self) -> None:
        self.blas = ThreadpoolController().select(user_api="blas")
        self.lock, self.n_inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.n_inside:
                self.limit = self.blas.limit(limits=1)
                with self.blas.limit():  # changes nothing
                    pass
            self.n_inside += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.n_inside -= 1
            if not self.n_inside:
                with self.limit:  # restores the count as it ends
                    pass


one_blas_thread = _OneBlasThread()
