"""Running on a Dask scheduler that someone has started."""

import hashlib
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import cloudpickle

import gridrun
from gridrun.cluster.base import Cluster, Deliver, make_graph, one_blas_thread
from gridrun.errors import InputError
from gridrun.grid.plan import Job
from gridrun.grid.task import Data, Outcome
from gridrun.method import Count, Positive

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True, kw_only=True)
class Remote(Cluster):
    address: str | None = None  # such as tcp://127.0.0.1:8786
    workers: Count = 16  # roughly how many threads the cluster has; it only sizes the tasks
    connect_seconds: Positive = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.address:
            raise InputError("cluster=remote needs cluster.address, such as tcp://127.0.0.1:8786.")

    @property
    def n_workers(self) -> int:
        return self.workers

    def compute(self, jobs: Sequence[Job], deliver: Deliver) -> None:
        from distributed import Client

        try:
            client = Client(self.address, timeout=self.connect_seconds, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {self.address}.") from error
        with client:
            compute_on(client, jobs, deliver)


def compute_on(client: "Client", jobs: Sequence[Job], deliver: Deliver) -> None:
    """Run the jobs as one graph. The driver saves all results, so workers need no shared disk."""
    import dask
    from distributed import as_completed

    graph, keys = make_graph(
        jobs, lambda job: partial(_run, cloudpickle.dumps(job.task), _package_digest())
    )
    job_of = dict(zip(keys, jobs, strict=True))
    # The data travels in the graph, so that the scheduler can give it to a replacement worker.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        finished = as_completed(client.get(graph, keys, sync=False), loop=client.loop)
    try:
        for future in finished:
            deliver(job_of[future.key], future.result())
            future.release()
    finally:
        if client.status == "running":
            client.run(jobs[0].task.sandbox.close, on_error="ignore")


def _run(task: bytes, driver_digest: str, data: Data) -> Outcome:
    if _package_digest() != driver_digest:
        raise InputError(
            "A worker has another version of gridrun: install this one, and restart it."
        )
    _limit_threads()
    return pickle.loads(task)(data)


_limit_threads = cache(one_blas_thread)


@cache
def _package_digest() -> str:
    sources = sorted(Path(gridrun.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
