"""Running on Dask workers in SLURM jobs, driven from this process."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path

from gridrun.cluster.base import Workers
from gridrun.cluster.journal import Journal
from gridrun.cluster.slurm import sbatch
from gridrun.cluster.slurm.jobs import SlurmJobs
from gridrun.core.errors import InputError
from gridrun.core.method import Positive
from gridrun.grid.plan import Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.store.cells import Status

_ENTRY = "gridrun.cluster.slurm.worker"
_NODES_TRIED = 3  # as a name may be slow to look up


@dataclass(frozen=True, kw_only=True)
class Slurm(SlurmJobs):
    interface: str | None = None  # the network to use on every machine, such as ib0
    host: str | None = None  # or this machine's address, as the nodes see it
    tls: bool = True
    lifetime: Positive | None = None  # seconds until a worker is replaced; unset: just under time
    poll_seconds: Positive = 10  # between looks at the queue

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.interface and self.host:
            raise InputError("Give cluster.interface or cluster.host, not both.")

    @property
    def listening(self) -> dict[str, str]:
        """Where the scheduler listens: on one address, never on all."""
        if self.interface:
            return {"interface": self.interface}
        return {"host": self.host or _address_facing(sbatch.nodes(self._partition, self.clusters))}

    def preview(self, plan: Plan, sandbox: Sandbox) -> str:
        sized, tasks = self.sized(plan, sandbox, self._array[1] or inf)
        return sized.describe(tasks, sized.worker_script("<scheduler>", "<name>", Path("<keys>")))

    def worker_script(self, scheduler: str, name: str, keys: Path) -> str:
        margin = min(max(self.seconds / 10, 30), 300, self.seconds / 2)
        lifetime = self.lifetime or self.seconds - margin
        options = {
            "name": name,
            "nthreads": self.cores,
            "memory-limit": f"{self.megabytes}MiB",
            "lifetime": f"{0.95 * lifetime:.0f}s",
            "lifetime-stagger": f"{0.05 * lifetime:.0f}s",
            "death-timeout": 60,
            "dashboard-address": "127.0.0.1:0",
            "protocol": "tls" if self.tls else "tcp",
            "interface": self.interface,
        }
        flags = [f"--{key}={value}" for key, value in options.items() if value is not None]
        arguments = [keys, scheduler, "--no-dashboard", *flags]
        return self.script("gridrun-worker", _ENTRY, arguments, "--no-requeue")

    @contextmanager
    def start(self, plan: Plan, sandbox: Sandbox, journal: Journal | None) -> Iterator[Workers]:
        if not (journal and plan.count(Status.PENDING)):  # the rest is not worth a wait in a queue
            with super().start(plan, sandbox, journal) as workers:
                yield workers
            return
        if threading.current_thread() is not threading.main_thread():
            raise InputError("cluster=slurm runs only in the main thread: use slurm_array.")
        sbatch.queue(self.clusters)  # fails now, and not after the trial, where there is no SLURM
        sized, _ = self.sized(plan, sandbox, self._array[1] or inf)
        with _keeping(signal.SIGINT):  # dask-jobqueue takes it over on import
            from gridrun.cluster.slurm.fleet import Fleet
        with _keeping(signal.SIGHUP):
            if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # a lost login is a Ctrl-C
                signal.signal(signal.SIGHUP, signal.default_int_handler)
            script = sized.worker_script
            fleet = Fleet(sized, journal, script, self.listening, self.tls, self.poll_seconds)
            with closing(sandbox), fleet.session(sandbox) as session:
                yield session


def _address_facing(nodes: list[str]) -> str:
    """This machine's address on the way to the nodes. Its name often stands for another."""
    for node in nodes[:_NODES_TRIED]:
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.connect((node, 1))  # finds the route, and sends nothing
            if not (address := probe.getsockname()[0]).startswith("127."):
                return address
    return socket.gethostname()


@contextmanager
def _keeping(number: signal.Signals) -> Iterator[None]:
    handler = signal.getsignal(number)
    try:
        yield
    finally:
        signal.signal(number, handler)
