"""The jobs of `cluster=slurm`: as many as the remaining work can use, each replaced when it ends.

Dask's adaptive scaling never looks at the queue, so it would wait for ever on a job that died
before its worker connected. Here Dask only schedules tasks, and the jobs follow the queue.
"""

import logging
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from math import ceil, inf
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import monotonic
from typing import Any

import dask
from distributed import Client, LocalCluster, Security

from gridrun.cluster.base import ClusterError, Deliver
from gridrun.cluster.journal import Journal
from gridrun.cluster.remote import compute_on
from gridrun.cluster.slurm import sbatch
from gridrun.cluster.slurm.jobs import SlurmJobs
from gridrun.cluster.slurm.worker import CERTIFICATE, KEY, tls_settings
from gridrun.grid.plan import Piece

log = logging.getLogger(__name__)

_REMIND_SECONDS = 300
_LOST_SECONDS = 60  # for a worker to reconnect, before its job is cancelled


@dataclass(eq=False)
class Fleet:
    options: SlurmJobs
    journal: Journal
    worker_script: Callable[[str, str, Path], str]  # of the scheduler, a name and the keys' folder
    listening: dict[str, str]
    tls: bool
    poll_seconds: float

    def __post_init__(self) -> None:
        self.keys = self.journal.state / "keys"
        self.submitted: list[str] = []  # every job so far. A worker is named by its place here
        self.jobs: dict[str, str] = {}  # the jobs in use, by their worker's name
        self.last_seen: dict[str, float] = {}  # when each worker was last connected
        self.looked = self.reminded = -inf
        self.events = 0
        self.fruitless = 0  # jobs that have ended since a task last did

    def compute(self, tasks: Sequence[Piece], deliver: Deliver) -> None:
        with ExitStack() as stack:
            stack.callback(shutil.rmtree, self.keys, ignore_errors=True)
            # `compute_on` gives a task further chances, so Dask need not spend many workers on it.
            stack.enter_context(dask.config.set({"distributed.scheduler.allowed-failures": 1}))
            stack.enter_context(dask.config.set(self._make_keys() if self.tls else {}))
            self.cluster = stack.enter_context(self._start())
            stack.callback(self.cluster.sync, self._cancel)
            self.client = stack.enter_context(Client(self.cluster, set_as_default=False))
            log.info(
                "Scheduler at %s, logs in %s", self.client.scheduler.address, self.journal.folder
            )
            log.info("Dashboard at %s", self.cluster.dashboard_link)
            compute_on(self.client, tasks, deliver, self._tend)

    def _start(self) -> LocalCluster:
        """A scheduler with no workers."""
        try:
            return LocalCluster(
                n_workers=0,
                protocol="tls://" if self.tls else "tcp://",
                dashboard_address="127.0.0.1:0",
                silence_logs=logging.CRITICAL,
                **self.listening,
            )
        except RuntimeError as error:
            raise ClusterError(f"{error}. Check cluster.interface or cluster.host.") from error

    def _make_keys(self) -> dict[str, Any]:
        made = Security.temporary()
        self.keys.mkdir(mode=0o700)
        for name, text in ((KEY, made.tls_worker_key), (CERTIFICATE, made.tls_ca_file)):
            (self.keys / name).touch(mode=0o600)
            (self.keys / name).write_text(text)
        return tls_settings(self.keys)

    # This runs in Dask's thread, so that Ctrl-C cannot interrupt it before the job's id is noted.
    async def _submit(self) -> None:
        name = f"worker-{len(self.submitted)}"
        with NamedTemporaryFile("w", suffix=".sh") as script:
            script.write(self.worker_script(self.cluster.scheduler_address, name, self.keys))
            script.flush()
            self.jobs[name] = sbatch.submit(Path(script.name), self.journal.folder, "worker-%j")
        self.submitted.append(self.jobs[name])
        self.journal.add_job(self.jobs[name])

    async def _cancel(self) -> None:
        try:
            sbatch.cancel(self.submitted)
        except ClusterError as error:
            log.warning("%s Cancel jobs %s yourself.", error, " ".join(self.submitted))

    def _tend(self, n_left: int, events: int) -> None:
        """Every `poll_seconds`, look at the queue and fit the jobs to the tasks that are left."""
        if events > self.events:
            self.events, self.fruitless = events, 0
        if monotonic() < self.looked + self.poll_seconds:
            return
        self.looked = monotonic()
        live = {entry.job: entry for entry in sbatch.live(self.submitted, patiently=True)}
        for name in [name for name, job in self.jobs.items() if job not in live]:
            self.fruitless += 1
            job = self.jobs.pop(name)
            log.info("Job %s has ended. Its unfinished tasks go to other workers.", job)
        if self.fruitless > 2 * (self.options.jobs or 1):
            raise ClusterError(
                f"{self.fruitless} jobs in a row ended with no task finished. Check the cluster's "
                f"setup, interface, time and memory. {sbatch.last_words(self.journal.folder)}"
            )
        queued = live and all(entry.state == "PENDING" for entry in live.values())
        if queued and monotonic() > self.reminded + _REMIND_SECONDS:
            self.reminded = monotonic()
            log.info("Waiting for SLURM: %s.", ", ".join(sorted(set(map(str, live.values())))))
        wanted = min(self.options.jobs or 1, ceil(n_left / self.options.cores))
        self.cluster.sync(self._shrink, wanted)
        try:
            while len(self.jobs) < wanted:
                self.cluster.sync(self._submit)
        except OSError:
            if not live and not self.jobs:  # with other jobs alive, it is a limit on their number
                raise

    async def _shrink(self, wanted: int) -> None:
        """Cancel the jobs whose workers are lost, and idle jobs beyond the number wanted."""
        workers = self.cluster.scheduler.workers.values()
        busy = {
            worker.name
            for worker in workers
            if worker.processing or any(held.dependencies for held in worker.has_what)  # a result
        }
        self.last_seen |= {worker.name: monotonic() for worker in workers}
        idle = sorted(self.jobs.keys() - busy, key=self.last_seen.__contains__)  # queued ones first
        spare = [self.jobs.pop(name) for name in idle[: max(len(self.jobs) - wanted, 0)]]
        lost = (name for name, seen in self.last_seen.items() if monotonic() > seen + _LOST_SECONDS)
        with suppress(ClusterError):  # they are cancelled again when the run ends
            sbatch.cancel([*spare, *(self.jobs[name] for name in lost if name in self.jobs)])
