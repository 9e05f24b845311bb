"""Carrying out a request, from plan to cube. The command line and `gridrun.run` both end here."""

import logging
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from gridrun.cluster.base import Cluster, ClusterError
from gridrun.cluster.compiling import when_compiling
from gridrun.cluster.journal import Journal
from gridrun.cluster.slurm import sbatch
from gridrun.core.errors import InputError, command_on
from gridrun.core.method import Checked, Positive, Whole
from gridrun.grid.assemble import cube_groups
from gridrun.grid.output import RESULTS, check_replaceable, is_up_to_date, new_output
from gridrun.grid.plan import Piece, Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.spec import Grid, Request
from gridrun.grid.task import TaskResult
from gridrun.report.files import remove_files
from gridrun.store.cache import Cache
from gridrun.store.cells import Status
from gridrun.store.cube import has_cube, write_cube
from gridrun.workflow import answer

log = logging.getLogger(__name__)

_GIVE_WAY_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class Settings(Checked):
    """How a grid is run. None of this changes a result."""

    cluster: Cluster
    output: Path | None
    cache: Path
    report: bool
    timeout: Positive | None  # seconds for one call of a plug-in
    permutations: Whole = 0
    nested: bool = False
    learning_curve: bool = False
    command: str | None = None  # that repeats the run


def make_plan(request: Request, settings: Settings) -> Plan:
    """Read the data and the cache, refuse what cannot work, and say what the user should know."""
    plan = Plan(request.build(), Cache(settings.cache), request)
    if settings.output:
        check_replaceable(settings.output, plan)
    for study in plan.studies:
        for note in study.notes:
            log.warning("%s: %s", study.label, note)
        for caution in [*study.cautions, *study.confounders[:3]]:
            log.warning("%s: Caution: %s", study.label, caution)
    for why in plan.skips:
        log.warning("Skipping cells: %s", why)
    return plan


def needs_submitting(plan: Plan, settings: Settings) -> bool:
    """Whether there is work for a job array. A cube whose cells are all cached is written here."""
    asked = settings.permutations, settings.nested, settings.learning_curve
    long_report = settings.report and any(asked)
    return settings.cluster.detached and (long_report or plan.count(Status.PENDING) > 0)


@contextmanager
def execute(plan: Plan, settings: Settings, progress: bool) -> Iterator[Path]:
    """Compute what is pending and write the cube. No other grid may use the folder until exit."""
    with claim(plan, settings) as journal:
        supersede(journal)
        try:
            compute(plan, settings, progress, journal)
        except InputError:
            journal.discard()
            raise
        assemble(plan, journal, settings.command)
        yield settings.output or RESULTS / journal.output.name
        journal.discard()


@contextmanager
def claim(plan: Plan, settings: Settings) -> Iterator[Journal]:
    """Begin a journal in the output folder, unless another grid is being run there."""
    _check_writable("cache", settings.cache)
    output = settings.output or new_output()
    try:
        _check_writable("output", output)
        with closing(Journal.begin(output, plan, settings.command)) as journal:
            own, deadline = journal.header()["grid_id"], time.monotonic() + _GIVE_WAY_SECONDS
            while rivals := [other for other, grid in _others(journal) if grid != own]:
                # Two that begin together see each other, and the later one gives way.
                if rivals[0].folder < journal.folder or time.monotonic() > deadline:
                    journal.discard()
                    raise InputError(
                        f"{output} is in use by another grid: choose another output, or wait "
                        f"for it. See `{command_on('status', output)}`."
                    )
                time.sleep(0.1)
            yield journal
    finally:
        if not settings.output:
            with suppress(OSError):
                output.rmdir()  # only if nothing came of the run


def assemble(plan: Plan, journal: Journal, command: str | None) -> None:
    """Write the cube of the cells so far, unless that would lose a finished one."""
    output = journal.output

    def wanted() -> bool:
        check_replaceable(output, plan, finished_only=True)
        # Another run of this grid may be reading the same results for its report.
        if _others(journal) and has_cube(output) and is_up_to_date(output, plan):
            return False
        remove_files(output)  # the report on the old cube
        return True

    write_cube(output, cube_groups(plan, command), wanted)


def supersede(journal: Journal) -> None:
    """Delete the state of earlier attempts at the same output, unless they are still running."""
    for earlier in Journal.all(journal.output):
        with suppress(FileNotFoundError):  # it has no state, or another run has just dropped it
            if earlier.folder < journal.folder and not _going(earlier):
                earlier.discard()


def _others(journal: Journal) -> list[tuple[Journal, str | None]]:
    """The other runs that are going on in the same output, oldest first, with their grids' ids."""
    found = []
    for other in Journal.all(journal.output):
        with suppress(FileNotFoundError):
            if other != journal and _going(other):
                found.append((other, other.header().get("grid_id")))
    return found


def _going(journal: Journal) -> bool:
    if (alive := journal.driver_alive()) or (alive is False and not journal.detached):
        return alive
    try:
        return bool(sbatch.live(journal.working_jobs()))
    except ClusterError as error:  # jobs outlive a silent controller, and still need their state
        return isinstance(error, sbatch.Unanswered)


def conclude(plan: Plan, settings: Settings, output: Path, progress: bool = True) -> str:
    """Analyse the cube and write the report, if one is wanted. Returns the answer in words."""
    if not settings.report:
        return ""

    nearby = replace(settings, cluster=settings.cluster.for_controls())

    def run_grid(grid: Grid, slow: bool) -> Plan:
        further = Plan(grid, plan.cache)
        compute(further, nearby, progress and slow)
        return further

    asked = settings.permutations, settings.nested, settings.learning_curve
    return answer.write(plan, output, run_grid, new_sandbox(settings), *asked)


def new_sandbox(settings: Settings) -> Sandbox:
    path = tuple(str(Path(entry).absolute()) for entry in sys.path)
    return Sandbox(uuid.uuid4().hex, path, settings.timeout)


def compute(plan: Plan, settings: Settings, progress: bool, journal: Journal | None = None) -> None:
    if not (pending := plan.count(Status.PENDING)):
        return
    bar = tqdm(
        total=pending,
        unit=" cells",
        bar_format="{percentage:3.0f}% |{bar:30}| {n:,} of {total:,} cells, {remaining} left",
        mininterval=0.2 if sys.stderr.isatty() else 30,  # a log file needs few lines
        maxinterval=60,
        smoothing=0.05,
        disable=not progress,
    )

    def deliver(piece: Piece, result: TaskResult) -> None:
        settled = plan.record(piece, result)
        with bar.get_lock():
            bar.update(settled)
            if journal and result.failures:
                journal.note(plan.locate(piece, result))

    with bar, closing(new_sandbox(settings)) as sandbox:
        settings.cluster.run(plan, sandbox, deliver, journal)


def announcing_compilation() -> AbstractContextManager[None]:
    """Say once why a first run is slow."""
    why = "Compiling the kernels that this grid needs. Later runs reuse them."
    return when_compiling(partial(log.warning, why))


def _check_writable(name: str, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write to {name}={folder}: {error.strerror}.") from error
