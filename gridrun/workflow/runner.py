"""Carrying out a request, from plan to cube. The command line and `gridrun.run` both end here."""

import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gridrun.cluster.base import Cluster, ClusterError, Workers
from gridrun.cluster.batching import make_pieces
from gridrun.cluster.compiling import when_compiling
from gridrun.cluster.journal import Journal
from gridrun.cluster.local import bytes_in_children
from gridrun.cluster.slurm import sbatch
from gridrun.core.errors import InputError, command_on
from gridrun.core.method import Checked, Positive, Whole
from gridrun.grid.assemble import write_cube
from gridrun.grid.output import RESULTS, check_replaceable, is_up_to_date, new_output
from gridrun.grid.plan import Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.spec import Request
from gridrun.report.files import remove_files
from gridrun.store.cache import Cache
from gridrun.store.cells import Status
from gridrun.store.cube import has_cube
from gridrun.workflow import answer
from gridrun.workflow.computing import compute, despite_losses
from gridrun.workflow.controls import foreseen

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


def peak_bytes(plan: Plan, workers: int, report: bool) -> float:
    """Roughly the most memory that a local run takes, over all its processes."""
    children = bytes_in_children(make_pieces(plan, workers, Sandbox.new()), workers)
    computing = plan.memory(workers, report=False) + children
    reporting = report and plan.memory(workers) + answer.bytes_in_reporters(plan, workers)
    return max(computing, reporting)


def needs_submitting(plan: Plan, settings: Settings) -> bool:
    """Whether there is work for a job array. A cube whose cells are all cached is written here."""
    asked = settings.permutations, settings.nested, settings.learning_curve
    long_report = settings.report and any(asked)
    return settings.cluster.detached and (long_report or plan.count(Status.PENDING) > 0)


def all_work(plan: Plan, settings: Settings) -> Plan:
    """The cells for which a cluster with a queue asks for jobs: the controls' too."""
    if not (settings.cluster.queued and settings.report):
        return plan
    further = foreseen(plan, settings.permutations, settings.nested)
    return plan.of_blocks([*plan.blocks, *further]) if further else plan


@contextmanager
def execute(plan: Plan, settings: Settings, progress: bool) -> Iterator[tuple[Path, Workers]]:
    """Compute what is pending and write the cube. No other grid may use the folder until exit."""
    with claim(plan, settings) as journal:
        supersede(journal)
        try:
            work, sandbox = all_work(plan, settings), Sandbox.new(settings.timeout)
            with settings.cluster.start(work, sandbox, journal) as workers:
                first = partial(compute, plan, workers, progress, journal)
                assemble(plan, workers, journal, settings.command, first)
                yield settings.output or RESULTS / journal.output.name, workers
        except InputError:
            if plan.count(Status.PENDING):  # it was refused, and would be again
                journal.discard()
            raise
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


def assemble(
    plan: Plan,
    workers: Workers,
    journal: Journal,
    command: str | None,
    first: Callable[[], None] = lambda: None,
) -> None:
    """Call `first`, then write the cube of the cells so far, unless that would lose any."""
    output = journal.output

    def wanted() -> bool:
        check_replaceable(output, plan, finished_only=True)
        # Another run of this grid may be reading the same results for its report.
        if _others(journal) and has_cube(output) and is_up_to_date(output, plan):
            return False
        remove_files(output)  # the report on the old cube
        return True

    despite_losses(plan, first, partial(write_cube, plan, output, command, workers, wanted))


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


def conclude(
    plan: Plan, settings: Settings, output: Path, workers: Workers, progress: bool = True
) -> str:
    """Analyse the cube and write the report, if one is wanted. Returns the answer in words."""
    if not settings.report:
        return ""
    asked = answer.Asked(settings.permutations, settings.nested, settings.learning_curve)
    return answer.write(plan, output, workers, asked, progress)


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
