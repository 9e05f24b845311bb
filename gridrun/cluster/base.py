"""The contract for a place to run, and the one graph that runs there."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, ClassVar
from uuid import uuid4

import scipy.linalg  # noqa: F401  # the kernels' BLAS must be loaded to be limited
from dask.task_spec import DataNode, Task, TaskRef
from threadpoolctl import ThreadpoolController

from gridrun.cluster.batching import make_pieces
from gridrun.cluster.journal import Journal
from gridrun.core.method import Checked
from gridrun.grid.plan import Piece, Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.task import Data, TaskResult

Deliver = Callable[[Piece, TaskResult], None]  # safe to call from any thread


class ClusterError(OSError):
    """The cluster let the run down. The message is one line that says how."""


class Cluster(Checked):
    detached: ClassVar[bool] = False  # the work is submitted, and goes on without this process

    @property
    def n_workers(self) -> int:
        """How many tasks are expected to run at once."""
        raise NotImplementedError

    def compute(self, pieces: Sequence[Piece], deliver: Deliver) -> None:
        """Run the pieces' tasks, and hand over each result as soon as it is there."""
        raise NotImplementedError

    def run(self, plan: Plan, sandbox: Sandbox, deliver: Deliver, journal: Journal | None) -> None:
        """Compute the plan's pending cells. A cluster that has logs keeps them in the journal."""
        self.compute(make_pieces(plan, self.n_workers, sandbox), deliver)

    def preview(self, plan: Plan, sandbox: Sandbox) -> str:
        """What a dry run shows of the jobs that would be submitted."""
        return ""

    def for_controls(self) -> "Cluster":
        """Where the report's further grids run, which are not worth another wait in a queue."""
        return self


def make_graph(
    pieces: Sequence[Piece], work: Callable[[Piece], Callable[[Data], Any]]
) -> tuple[dict[Any, Any], list[Any]]:
    """A graph with one node for each data set and one for each piece, and the pieces' keys."""
    run = uuid4().hex
    graph: dict[Any, Any] = {}
    # Among a data set's tasks, Dask starts with the key that sorts last as text.
    keys = [(f"cells-{run}", f"{number:07}") for number in reversed(range(len(pieces)))]
    for key, piece in zip(keys, pieces, strict=True):
        source = (f"data-{run}", piece.block.study.label)
        if source not in graph:
            graph[source] = DataNode(source, piece.block.study.data)
        graph[key] = Task(key, work(piece), TaskRef(source))
    return graph, keys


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
