"""Handing a plan to a SLURM job array, and waiting for it if asked to.

The plan, its data and each task's share are written out at submission. So tasks that start hours
apart agree on who does what, whatever has become of the input files or the cache meanwhile.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, cast

from gridrun.cluster.base import ClusterError
from gridrun.cluster.journal import Journal
from gridrun.cluster.slurm import sbatch
from gridrun.cluster.slurm.job_array import SlurmArray, balance, job_name
from gridrun.core.errors import InputError
from gridrun.grid.plan import Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.sealed import Sealed
from gridrun.workflow.runner import Settings, all_work, claim, supersede

_LONGEST_PAUSE = 30  # seconds between looks at the queue


class Submission(NamedTuple):
    journal: Journal
    jobs: list[str]
    fresh: bool  # or else an earlier command queued them


def submit(plan: Plan, settings: Settings) -> Submission:
    """Queue the pending cells and the assembly, unless this grid is in the queue already."""
    options = cast(SlurmArray, settings.cluster)
    if earlier := _under_way(plan, options.clusters):
        if settings.output and settings.output.resolve() != earlier.journal.output.resolve():
            raise InputError(
                f"This grid is in the queue already, for {earlier.journal.output}. "
                f"Once it has ended, the same command writes {settings.output} from the cache."
            )
        return earlier
    work = all_work(plan, settings)
    cluster, tasks = options.fitted(work, Sandbox.new(settings.timeout))
    with claim(plan, settings) as journal:
        jobs = list[str]()

        def queue(name: str, text: str, log_name: str, *flags: str) -> None:
            script = journal.folder / f"{name}.sbatch"
            script.write_text(text, errors="surrogateescape")
            jobs.append(sbatch.submit(script, journal.folder, log_name, job_name(plan), *flags))
            journal.add_job(jobs[-1])

        try:
            journal.store("plan", Sealed.of((plan, work)))
            journal.store("settings", replace(settings, cluster=cluster))
            numbers = {block: number for number, block in enumerate(work.blocks)}
            for number, share in enumerate(balance(tasks, cluster.jobs or 1)):
                places = [
                    (piece._replace(block=None), numbers[piece.block])  # type: ignore[arg-type]
                    for piece in share
                ]
                journal.store(f"share-{number}", places)
            if tasks:
                queue("share", cluster.share_script(plan, journal.folder), "share-%a")
            after = sbatch.after(jobs[0]) if jobs else []
            queue("assemble", cluster.assembly_script(plan, journal.folder), "assemble", *after)
            # Of two commands at the same moment, the one with the older job goes ahead.
            first = _under_way(plan, options.clusters)
        except BaseException:
            _withdraw(journal, jobs, options.clusters)
            raise
        if first and first.journal != journal:
            _withdraw(journal, jobs, options.clusters)
            return first
    supersede(journal)
    return Submission(journal, jobs, fresh=True)


def _under_way(plan: Plan, clusters: str) -> Submission | None:
    tag, entries = job_name(plan), chain(*sbatch.queue(clusters).values())
    folders = {entry.job: entry.folder for entry in entries if entry.live and entry.tag == tag}
    if not (jobs := sorted(folders, key=sbatch.number)):
        return None
    folder = folders[jobs[0]]
    return Submission(Journal(folder), [job for job in jobs if folders[job] == folder], False)


def _withdraw(journal: Journal, jobs: list[str], clusters: str) -> None:
    sbatch.withdraw(jobs, journal.folder, clusters)
    shutil.rmtree(journal.folder, ignore_errors=True)
    with suppress(OSError):
        journal.folder.parent.rmdir()


@contextmanager
def waiting(submission: Submission) -> Iterator[Journal]:
    """On exit, wait for the cube. Ctrl-C cancels the jobs, if this process queued them."""
    try:
        yield submission.journal
        pause = 0.5
        while sbatch.live(submission.jobs, patiently=True):
            time.sleep(pause := min(pause * 1.1, _LONGEST_PAUSE))
    except KeyboardInterrupt:
        if submission.fresh:
            sbatch.cancel(submission.jobs[::-1])  # the assembly first, or it would start
        raise
    journal = submission.journal
    # Listing a folder makes NFS look again.
    if journal.state in list(journal.folder.iterdir()) and journal.unfinished:
        raise ClusterError(
            "The jobs ended with work left, which the same command submits. "
            + sbatch.last_words(journal.folder)
        )
