"""The jobs of `cluster=slurm`: as many as the work left can use, each replaced when it ends.

Dask's own adaptive scaling never looks at the queue, so it would wait for ever on a job that died
before its worker connected. This looks, and tells dask-jobqueue which jobs to add and drop.
"""

import asyncio
import logging
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from math import ceil, inf
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Any
from uuid import uuid4

import dask
from dask_jobqueue.slurm import SLURMCluster, SLURMJob
from distributed import Client, Security
from distributed.deploy.spec import ProcessInterface

from gridrun.cluster.base import ClusterError
from gridrun.cluster.journal import Journal
from gridrun.cluster.remote import Session
from gridrun.cluster.slurm import sbatch
from gridrun.cluster.slurm.jobs import SlurmJobs
from gridrun.cluster.slurm.worker import CERTIFICATE, KEY, tls_settings
from gridrun.grid.sandbox import Sandbox

log = logging.getLogger(__name__)

_REMIND_SECONDS = 300
_LIMIT_SECONDS = 300  # for which a limit on the number of jobs is taken to hold


class _WorkerJob(SLURMJob):
    """dask-jobqueue's job with gridrun's script, as its own pastes paths into the shell."""

    def __init__(self, *args: Any, fleet: "Fleet", **options: Any) -> None:
        super().__init__(*args, **options)
        self.fleet = fleet

    def job_script(self) -> str:
        return self.fleet.worker_script(self.scheduler, self.name, self.fleet.keys)

    async def start(self) -> None:
        with self.job_file() as script:
            submitting = self.fleet.clerk.submit(self.fleet.submit, self.name, Path(script))
            self.job_id = await asyncio.wrap_future(submitting)
        await ProcessInterface.start(self)

    async def close(self) -> None:
        # Dask closes a job whose worker is lost, and would replace it without the fleet's count.
        self.fleet.cluster.worker_spec.pop(self.name, None)
        if not self.fleet.closing.is_set():  # by then, one call has cancelled them all
            with suppress(ClusterError):  # that call will try again
                await asyncio.to_thread(sbatch.cancel, [self.job_id] if self.job_id else [])
        await ProcessInterface.close(self)


class _Cluster(SLURMCluster):
    job_cls = _WorkerJob  # type: ignore[assignment]

    def new_worker_spec(self) -> dict[str, Any]:
        """Dask would reuse the name of a job that has ended, and then take it to be running."""
        return {f"worker-{uuid4().hex[:8]}": self.new_spec}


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
        self.jobs: dict[str, str | None] = {}  # by worker name; None if it was refused
        self.submitted: list[str] = []
        self.refusal: OSError | None = None
        self.clerk = ThreadPoolExecutor(1)  # runs sbatch, which would hold up Dask's event loop
        self.closing = Event()
        self.allowed = 0  # jobs at once, as of the last refusal
        self.looked = self.reminded = self.refused = -inf
        self.events = self.fruitless = 0
        self.preempted = set[str]()  # jobs that ended through no fault of their own

    @contextmanager
    def session(self, sandbox: Sandbox) -> Iterator[Session]:
        with self.clerk, ExitStack() as stack:
            stack.callback(shutil.rmtree, self.keys, ignore_errors=True)
            # `Session` gives a task further chances, so Dask need not spend many workers on it.
            stack.enter_context(dask.config.set({"distributed.scheduler.allowed-failures": 1}))
            stack.enter_context(dask.config.set(self._make_keys() if self.tls else {}))
            self.cluster = stack.enter_context(self._start())
            stack.callback(self._cancel)
            self.client = stack.enter_context(Client(self.cluster, set_as_default=False))
            address = self.client.scheduler.address
            log.info("Scheduler at %s, logs in %s", address, self.journal.folder)
            # Dask's own link names the scheduler's address, at which the dashboard does not listen.
            log.info("Dashboard at http://127.0.0.1:%d", self.cluster.scheduler.http_server.port)
            yield Session(self.client, self._tend, self.options.n_workers, sandbox, self.preempted)

    def _start(self) -> SLURMCluster:
        try:
            return _Cluster(
                fleet=self,
                cores=self.options.cores,
                processes=1,
                memory="1GiB",  # required, but only for dask-jobqueue's own script
                protocol="tls://" if self.tls else None,
                scheduler_options={"dashboard_address": "127.0.0.1:0", **self.listening},
                silence_logs=logging.CRITICAL,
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

    def submit(self, name: str, script: Path) -> str:
        """Called in the clerk's thread, so a refusal is left for `_tend` to raise."""
        job = ""
        try:
            if not (self.closing.is_set() or self.refusal):
                folder = self.journal.folder
                job = sbatch.submit(script, folder, "worker-%j", name, stop=self.closing)
                self.submitted.append(job)
                self.journal.add_job(job)
        except OSError as error:
            self.refusal = error
        self.jobs[name] = job or None
        return job

    def _cancel(self) -> None:
        self.closing.set()
        run = self.submitted, self.journal.folder, self.options.clusters
        try:
            self.clerk.submit(sbatch.withdraw, *run).result()  # after any sbatch under way
        except ClusterError as error:
            log.warning("%s Cancel jobs %s yourself.", error, " ".join(self.submitted))

    def _tend(self, n_left: int, events: int) -> None:
        if events > self.events:
            self.events, self.fruitless = events, 0
        all_refused = self.refusal is not None and not self.submitted
        if monotonic() < self.looked + self.poll_seconds and not all_refused:
            return
        if refusal := self.refusal:
            self.cluster.sync(self._settle)
        self.looked, jobs = monotonic(), dict(self.jobs)
        known = sbatch.states(self.submitted[:], patiently=True)
        live = {entry.job: entry for entry in known if entry.live}
        self.preempted.update(entry.job for entry in known if entry.state == "PREEMPTED")

        ended = [name for name, job in jobs.items() if job not in live]
        if refusal:
            if not any(jobs.values()):
                raise refusal
            # With other jobs accepted, it is a limit on their number.
            self.allowed, self.refused, self.refusal = max(len(live), 1), monotonic(), None
            log.info("Going on with %d of the jobs. %s", self.allowed, refusal)
        for name in ended:
            if job := self.jobs.pop(name):
                self.fruitless += job not in self.preempted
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
        if monotonic() < self.refused + _LIMIT_SECONDS:
            wanted = min(wanted, self.allowed)
        self.cluster.sync(self._resize, ended, wanted)

    async def _settle(self) -> None:
        """Wait until each job that was asked for has been submitted or given up."""
        await self.cluster

    async def _resize(self, ended: list[str], wanted: int) -> None:
        specs = self.cluster.worker_spec
        for name in ended:
            specs.pop(name, None)
        workers = self.cluster.scheduler.workers.values()
        busy = {
            worker.name
            for worker in workers
            if worker.processing or any(held.dependencies for held in worker.has_what)  # a result
        }
        connected = {worker.name for worker in workers}
        spare = sorted(specs.keys() - busy, key=connected.__contains__)  # the queued ones first
        for name in spare[: max(len(specs) - wanted, 0)]:
            del specs[name]
            self.jobs.pop(name, None)
        self.cluster.scale(jobs=max(wanted, len(specs)))
