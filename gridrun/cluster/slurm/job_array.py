"""Running as a SLURM job array, which needs no driver and opens no port."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import ClassVar, Self

from gridrun.cluster.base import ClusterError
from gridrun.cluster.slurm import sbatch
from gridrun.cluster.slurm.jobs import SlurmJobs, Time
from gridrun.grid.fingerprint import fingerprint
from gridrun.grid.plan import Piece, Plan
from gridrun.grid.sandbox import Sandbox

_ENTRY = "gridrun.cli.job"
_REQUEUE = "--requeue"  # a job resumes if its node fails, which is not every site's default


@dataclass(frozen=True, kw_only=True)
class SlurmArray(SlurmJobs):
    detached: ClassVar[bool] = True

    wait: bool = False  # stay until the cube is there, as `gridrun.run` always does
    report_time: Time = 60  # of the job that assembles the cube and writes the report

    def fitted(self, plan: Plan, sandbox: Sandbox) -> tuple[Self, list[Piece]]:
        if (most := sbatch.largest_array(self.clusters)) < 1:
            raise ClusterError("This cluster allows no job arrays: use cluster=slurm.")
        return self.sized(plan, sandbox, most)

    def preview(self, plan: Plan, sandbox: Sandbox) -> str:
        sized, tasks = self.fitted(plan, sandbox)
        return sized.describe(tasks, sized.share_script(plan, Path("<run folder>")))

    def share_script(self, plan: Plan, folder: Path) -> str:
        notice = max(min(self.seconds // 10, 300), 1)
        throttle = f"%{at_once}" if (at_once := self._array[1]) else ""
        flags = f"--array=0-{(self.jobs or 1) - 1}{throttle}", f"--signal=B:USR1@{notice}"
        return self.script(job_name(plan), _ENTRY, ["share", folder], _REQUEUE, *flags)

    def assembly_script(self, plan: Plan, folder: Path) -> str:
        minutes = ceil(min(sbatch.seconds(str(self.report_time)), *self._time_limits()) / 60)
        last = replace(self, time=minutes)
        return last.script(job_name(plan), _ENTRY, ["assemble", folder], _REQUEUE)


def job_name(plan: Plan) -> str:
    """The same for the same cells in the same cache, so that the queue shows what is under way."""
    return f"gridrun-{fingerprint(plan.layout(), str(plan.cache.folder.resolve())):016x}"


def balance(tasks: Sequence[Piece], n_shares: int) -> list[list[Piece]]:
    """Deal the tasks, longest first, each to the share with the least work so far."""
    shares: list[list[Piece]] = [[] for _ in range(n_shares)]
    loads = [(0.0, number) for number in range(n_shares)]
    for task in sorted(tasks, key=lambda task: -task.seconds):
        load, number = loads[0]
        shares[number].append(task)
        heapq.heapreplace(loads, (load + task.seconds, number))
    return shares
