"""Carrying out a request, from plan to cube. The command line and `gridrun.run` both end here."""

import logging
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from numba.core import event
from tqdm import tqdm

from gridrun import answer
from gridrun.cluster.base import Cluster
from gridrun.errors import InputError
from gridrun.grid.assemble import cube_groups
from gridrun.grid.batching import make_jobs
from gridrun.grid.output import check_replaceable, new_output
from gridrun.grid.plan import Job, Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.spec import Grid, Request
from gridrun.grid.task import Outcome
from gridrun.method import Method, Positive, Rule
from gridrun.store.cache import Cache
from gridrun.store.cells import Status
from gridrun.store.cube import write_cube

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings(Method):
    """How a grid is run. None of this changes a result."""

    cluster: Cluster
    output: Path | None
    cache: Path
    report: bool
    timeout: Positive | None  # seconds for one call of a plug-in
    permutations: Annotated[int, Rule("a whole number from 0 up", lambda value: value >= 0)] = 0
    nested: bool = False
    command: str | None = None  # that repeats the run


def make_plan(request: Request, settings: Settings) -> Plan:
    """Read the data and the cache, refuse what cannot work, and say what the user should know."""
    plan = Plan(request.build(), Cache(settings.cache))
    if settings.output:
        check_replaceable(settings.output, plan)
    for study in plan.studies:
        for note in study.notes:
            log.warning("%s: %s", study.label, note)
    for why in plan.skips:
        log.warning("Skipping cells: %s", why)
    return plan


def execute(plan: Plan, settings: Settings, progress: bool) -> Path:
    """Compute what is pending, write the cube, and return the output folder."""
    _check_writable("cache", settings.cache)
    output = settings.output or new_output()
    try:
        _check_writable("output", output)
        compute(plan, settings, progress)
        check_replaceable(output, plan)  # another run may have written there meanwhile
        answer.discard(output)
        write_cube(output, cube_groups(plan, {"command": settings.command}))
    finally:
        if not settings.output:
            with suppress(OSError):
                output.rmdir()  # only if nothing came of the run
    return output


def conclude(plan: Plan, settings: Settings, output: Path) -> str:
    """Analyse the cube and write the report, if one is wanted. Returns the answer in words."""
    if not settings.report:
        return ""

    def run_grid(grid: Grid, progress: bool) -> Plan:
        further = Plan(grid, plan.cache)
        compute(further, settings, progress)
        return further

    return answer.write(plan, output, run_grid, settings.permutations, settings.nested)


def compute(plan: Plan, settings: Settings, progress: bool) -> None:
    sandbox = Sandbox(uuid.uuid4().hex, tuple(map(_absolute, sys.path)), settings.timeout)
    jobs = make_jobs(plan, settings.cluster.n_workers, sandbox)
    if not jobs:
        return
    bar = tqdm(
        total=plan.count(Status.PENDING),
        unit=" cells",
        bar_format="{percentage:3.0f}% |{bar:30}| {n:,} of {total:,} cells, {remaining} left",
        mininterval=0.2 if sys.stderr.isatty() else 30,  # a log file needs few lines
        maxinterval=60,
        smoothing=0.05,
        disable=not progress,
    )

    def deliver(job: Job, outcome: Outcome) -> None:
        settled = plan.record(job, outcome)
        with bar.get_lock():
            bar.update(settled)

    with bar, closing(sandbox):
        settings.cluster.compute(jobs, deliver)


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say once why a first run is slow."""

    class Listener(event.Listener):
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                log.warning("Compiling the kernels that this grid needs. Later runs reuse them.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def _absolute(path: str) -> str:
    return str(Path(path).absolute())


def _check_writable(name: str, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write to {name}={folder}: {error.strerror}.") from error
