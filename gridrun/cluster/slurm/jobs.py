"""What the two ways of using SLURM share: the options, the sizing of jobs, and the job script."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from math import ceil, inf
from pathlib import Path
from typing import Annotated, ClassVar, Self

from gridrun.cluster.base import Cluster, Workers
from gridrun.cluster.batching import make_pieces
from gridrun.cluster.journal import Journal
from gridrun.cluster.local import Local
from gridrun.cluster.slurm import directives, sbatch
from gridrun.cluster.slurm.trial import calibrate
from gridrun.core.errors import InputError
from gridrun.core.method import Count, Rule
from gridrun.grid.plan import Piece, Plan
from gridrun.grid.sandbox import ONE_THREAD, Sandbox


def _matching(wanted: str, pattern: str) -> Rule:
    return Rule(wanted, lambda value: bool(re.fullmatch(pattern, str(value))))


Name = Annotated[str | int, _matching("a name without spaces or quotes", r"[\w.,@:+/-]+")]
Memory = Annotated[
    str | int, _matching("a size such as 500M or 8G, or site", r"[1-9]\d*([KMGT]B?)?|site")
]
Time = Annotated[
    str | int, Rule("minutes, or a time such as 2:30:00", lambda t: sbatch.seconds(str(t)) > 0)
]

_MOST_JOBS = 100  # unless the user asks for more
_WORTH_A_JOB = 600  # seconds of work
_START_UP = 600  # seconds allowed for set-up lines, imports and compiling
_MARGIN = 3  # on the estimated time, as nodes differ and a trial is small
_ARRAY = re.compile(r"(?:0-(\d+))?(?:%([1-9]\d*))?")


@dataclass(frozen=True, kw_only=True)
class SlurmJobs(Cluster):
    queued: ClassVar[bool] = True

    partition: Name | None = None
    account: Name | None = None
    jobs: Count | None = None  # this and the next two, if unset, come from a trial
    time: Time | None = None
    memory: Memory | None = None  # "site" asks for none
    cores: Count = 4
    setup: str | list | None = None  # shell lines, such as "module load python"
    directives: str | list | None = None  # for sbatch, such as "--qos=long"

    def __post_init__(self) -> None:
        super().__post_init__()
        for line in _lines(self.directives):
            if not re.fullmatch(r"-[^\r\n]+", line):
                raise InputError(f"A directive is one line such as --qos=long, not {line!r}.")
        if not _ARRAY.fullmatch(array := self._asked.get("array", "")):
            raise InputError(f"Give --array=%2 or --array=0-9%2 as a directive, not {array!r}.")

    @property
    def _asked(self) -> dict[str, str]:
        """The directives that replace what gridrun would ask for."""
        return directives.read(_lines(self.directives))[0]

    @property
    def _array(self) -> tuple[int | None, int | None]:
        """The number of jobs that an --array directive asks for, and of those that run at once."""
        last, at_once = _ARRAY.findall(self._asked.get("array", ""))[0]
        return int(last) + 1 if last else None, int(at_once) if at_once else None

    @property
    def _memory(self) -> dict[str, object]:
        """The request for memory, of which sbatch takes one kind at most."""
        asked = {key: size for key, size in self._asked.items() if key.startswith("mem")}
        return {**asked} or ({} if self.memory == "site" else {"mem": self.memory})

    @property
    def n_workers(self) -> int:
        return (self.jobs or 1) * self.cores

    def start(
        self, plan: Plan, sandbox: Sandbox, journal: Journal | None
    ) -> AbstractContextManager[Workers]:
        """The cores of the job, or the login, that this process is in."""
        return Local(workers=min(self.cores, Local().n_workers)).start(plan, sandbox, journal)

    @property
    def seconds(self) -> int:
        return sbatch.seconds(str(self.time))

    @property
    def megabytes(self) -> int:
        """The memory of one job, or 0 if that is left to SLURM."""
        if per_core := self._memory.get("mem-per-cpu"):
            return self.cores * _megabytes(per_core)
        return _megabytes(self._memory.get("mem", 0))

    def sized(self, plan: Plan, sandbox: Sandbox, most: float = inf) -> tuple[Self, list[Piece]]:
        """These options with `jobs`, `time` and `memory` all set, and the pending tasks."""
        given = replace(
            self, jobs=self._array[0] or self.jobs, time=self._asked.get("time", self.time)
        )
        # Most sites would accept such a job, even with --test-only, and never start it.
        if given.time and given.seconds > (limit := max(self._time_limits())):
            raise InputError(
                f"The time {given.time} is above the limit of the partition or QOS, so no job "
                f"would start. Give cluster.time={limit // 60:.0f} or less, or another partition."
            )
        return given._estimated(plan, sandbox, most)

    def _estimated(self, plan: Plan, sandbox: Sandbox, most: float) -> tuple[Self, list[Piece]]:
        tasks = make_pieces(plan, int(min(self.jobs or _MOST_JOBS, most)) * self.cores, sandbox)
        peak = 0.0
        if not (self.jobs and self.time and all(self._memory.values())):
            tasks, peak = calibrate(tasks)
        work = sum(task.seconds for task in tasks) / self.cores
        spell = min(_WORTH_A_JOB, self.seconds / _MARGIN) if self.time else _WORTH_A_JOB
        jobs = self.jobs or min(ceil(work / spell), ceil(len(tasks) / self.cores), _MOST_JOBS)
        jobs = int(max(min(jobs, len(tasks), most), 1))

        time = self.time
        if not time:
            longest = max((task.seconds for task in tasks), default=0)
            needed = _START_UP + _MARGIN * (work / jobs + longest)
            minutes = ceil(min(needed, *self._time_limits()) / 60)
            time = f"{minutes // 60}:{minutes % 60:02}:00"
        needed = max(plan.memory(0) + self.cores * peak, plan.memory(self.cores))
        memory = self.memory or f"{ceil(1.5 * needed / 2**30)}G"
        return replace(self, jobs=jobs, time=time, memory=memory), tasks

    @property
    def _partition(self) -> str:
        given = self._asked.get("partition", self.partition)
        return str(given or os.environ.get("SBATCH_PARTITION", ""))

    @property
    def clusters(self) -> str:
        """The clusters that jobs may go to, with commas between. Empty for this one."""
        default = os.environ.get("SLURM_CLUSTERS") or os.environ.get("SBATCH_CLUSTERS", "")
        return self._asked.get("clusters", default)

    def _time_limits(self) -> list[float]:
        qos = self._asked.get("qos") or os.environ.get("SBATCH_QOS", "")
        return sbatch.time_limits(self._partition, qos, self.clusters)

    def script(self, name: str, module: str, arguments: Sequence[object], *flags: str) -> str:
        """A job script that runs a Python module. Only `setup` is read as shell code."""
        wanted = {
            "job-name": shlex.quote(self._asked.get("job-name", name)),
            "clusters": self.clusters or None,
            "partition": self._partition or None,
            "account": self.account,
            "qos": self._asked.get("qos"),
            "time": self.time,
            **self._memory,
            "nodes": 1,
            "ntasks": 1,
            "cpus-per-task": self.cores,
        }
        own = [f"--{key}={value}" for key, value in wanted.items() if value is not None]
        _, others = directives.read(_lines(self.directives))
        lines = [
            "#!/bin/bash",
            *(f"#SBATCH {line}" for line in (*own, *flags, *others)),
            "set -e",
            "trap '' USR1  # the wall-time signal, until Python is ready for it",
            f"cd {shlex.quote(str(Path.cwd()))}",
            *_lines(self.setup),
            f"export {' '.join(f'{key}={value}' for key, value in ONE_THREAD.items())}",
            f"exec {shlex.join([sys.executable, '-m', module, *map(str, arguments)])}",
        ]
        return "\n".join(lines) + "\n"

    def describe(self, tasks: Sequence[Piece], script: str) -> str:
        work = sum(task.seconds for task in tasks)
        amount = f"{work / 3600:,.1f} core-hours" if work > 3600 else f"{work:,.1f} core-seconds"
        jobs = f"{self.jobs} job{'s' * (self.jobs != 1)} of {self.cores} cores"
        return f"About {amount}, in {jobs}, each with this script:\n\n{script}".rstrip()


def _lines(value: str | list | None) -> list[str]:
    return [value] if isinstance(value, str) else list(map(str, value or ()))


def _megabytes(size: object) -> int:
    if not (match := re.fullmatch(r"(\d+)([KMGT]?)B?", str(size).upper())):
        raise InputError(f"Memory is a size such as 500M or 8G, not {size!r}.")
    return ceil(int(match[1]) * 1024 ** {"K": -1, "G": 1, "T": 2}.get(match[2], 0))
