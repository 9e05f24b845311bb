"""`gridrun status DIR`: how far a run has come, whether it is running, killed or in a queue."""

from collections import Counter
from pathlib import Path

from gridrun.cli.arguments import Parser
from gridrun.cluster.base import ClusterError
from gridrun.cluster.journal import Journal
from gridrun.cluster.local import Local
from gridrun.cluster.slurm import sbatch
from gridrun.core.errors import InputError
from gridrun.grid.sandbox import Sandbox
from gridrun.store.cells import Status
from gridrun.store.cube import CUBE, check_cube, count_cells, has_cube, open_cube, output_of
from gridrun.workflow.runner import assemble

_MOST_JOBS = 20  # that are listed once they have left the queue


def main(argv: list[str]) -> int:
    parser = Parser(prog="gridrun status", description="Cells done, failed and left, and the jobs.")
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run's output folder")
    parser.add_argument("--assemble", action="store_true", help="write a cube of the cells so far")
    flags = parser.parse_args(argv)
    output = output_of(flags.folder)
    journal = next(reversed(Journal.all(output)), None)
    unfinished = journal if journal and journal.unfinished else None
    if not has_cube(output) and not unfinished:
        raise InputError(f"{output} holds no run: give the folder that output= named.")

    cells, reasons = unfinished.tally() if unfinished else tally_cube(output)
    print(describe_cells(cells, reasons))
    if journal:
        print(*_whereabouts(journal), sep="\n")
    if unfinished and flags.assemble:
        with Local().start(plan := unfinished.plan(), Sandbox.new(), None) as workers:
            assemble(plan, workers, unfinished, unfinished.header()["command"])
    if unfinished and not flags.assemble:
        print("--assemble writes a cube of the cells so far.")
    else:
        print(f"Cube: {output / CUBE}")
    return 0


def tally_cube(output: Path) -> tuple[Counter[Status], Counter[str]]:
    check_cube(output)
    cube, reasons = open_cube(output), Counter[str]()
    for failure in cube.attrs["failures"]:
        reasons[f"{failure['culprit']}: {failure['reason']}"] += failure["cells"]
    return count_cells(cube.status), reasons


def describe_cells(cells: Counter[Status], reasons: Counter[str]) -> str:
    line = (
        f"{cells.total():,} cells: {cells[Status.DONE]:,} done, {cells[Status.FAILED]:,} failed, "
        f"{cells[Status.PENDING]:,} left"
    )
    if skipped := cells[Status.SKIPPED]:
        line += f", {skipped:,} skipped"
    return "\n".join([line, *(f"  {n:,} failed in {why}" for why, n in reasons.most_common(10))])


def _whereabouts(journal: Journal) -> list[str]:
    lines, live = [], False
    if jobs := journal.working_jobs():
        try:
            known = sbatch.queue_of(jobs)
        except ClusterError as error:
            return [f"The state of jobs {', '.join(jobs)} is unknown. {error}"]
        if earlier := [job for job in jobs[:-_MOST_JOBS] if job not in known]:
            lines.append(f"{len(earlier):,} earlier jobs have ended.")
        for job in (job for job in jobs if job not in earlier):
            entries = known.get(job) or sbatch.history(job)
            live |= any(entry.live for entry in entries)
            states = [f"{n} {state}" for state, n in Counter(map(str, entries)).items()]
            state = str(entries[0]) if len(entries) == 1 else ", ".join(states) or "ended"
            lines.append(f"Job {job}: {state}")
        if any(journal.folder.glob("*.log")):
            lines.append(f"Logs: {journal.folder}")
    if journal.unfinished and not live:
        header, alive = journal.header(), journal.driver_alive()
        command, pid = header["command"] or "call gridrun.run again", header["pid"]
        if alive and not journal.detached:
            lines.append(f"Running as process {pid}.")
        elif alive is None and not jobs:
            lines.append(f"Begun on {header['host']} as process {pid}, which may be alive.")
        else:
            lines.append(f"Stopped before the end. To resume, in {header['cwd']}: {command}")
    return lines
