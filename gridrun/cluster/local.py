"""Running on this machine, on Dask's threaded scheduler, which opens no port."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from gridrun.cluster.base import Cluster, Deliver, make_graph, one_blas_thread
from gridrun.grid.plan import Job
from gridrun.grid.task import Data
from gridrun.method import Count


@dataclass(frozen=True, kw_only=True)
class Local(Cluster):
    workers: Count | None = None  # unset: the cores that this process is allowed

    @property
    def n_workers(self) -> int:
        from dask.system import cpu_count

        return self.workers or cpu_count()

    def compute(self, jobs: Sequence[Job], deliver: Deliver) -> None:
        import dask.threaded

        def work(job: Job) -> Callable[[Data], None]:
            return lambda data: deliver(job, job.task(data))

        graph, keys = make_graph(jobs, work)
        pool = ThreadPoolExecutor(self.n_workers)
        try:
            with one_blas_thread():
                dask.threaded.get(graph, keys, pool=pool)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
