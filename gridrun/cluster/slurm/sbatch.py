"""SLURM's commands. Each gets its arguments as a list, so no name ever meets a shell."""

import logging
import os
import re
import subprocess
from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby
from math import inf
from pathlib import Path
from threading import Event
from typing import NamedTuple, TypeVar
from urllib.parse import quote, unquote

from gridrun.cluster.base import ClusterError
from gridrun.cluster.slurm import directives

log = logging.getLogger(__name__)

_MANY_TRIES, _FEW_TRIES, _RETRY_SECONDS = 30, 3, 10
_PATIENCE = 120  # seconds for the controller to answer
_ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"),
}
# A user's defaults for these would hide jobs or partitions, spare jobs, multiply them or wait.
_IGNORED = ("SQUEUE_", "SINFO_", "SCANCEL_", "SLURM_CLUSTERS", "SBATCH_ARRAY_INX", "SBATCH_WAIT")
_TIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")
_BUSY = re.compile(r"timed out|unable to contact|zero bytes|temporarily|standby mode", re.I)

Answer = TypeVar("Answer")


class Unanswered(ClusterError):
    """The controller is busy or away. It may have acted on the command all the same."""


class JobState(NamedTuple):
    """A job, or one task of an array, as SLURM reports it."""

    job: str  # its number, with "@" and its cluster if sbatch was told which to use
    state: str
    reason: str = "None"
    comment: str = ""  # gridrun's jobs have a tag, a colon and the path of their log

    @property
    def live(self) -> bool:
        return self.state not in _ENDED

    @property
    def tag(self) -> str:
        return self.comment.partition(":")[0]

    @property
    def folder(self) -> Path:
        """Where the job writes its log."""
        return Path(unquote(self.comment.partition(":")[2], errors="surrogateescape")).parent

    def __str__(self) -> str:
        waits = self.state == "PENDING" and self.reason != "None"
        return self.state.lower().replace("_", " ") + (f" ({self.reason})" if waits else "")


def submit(
    script: Path, folder: Path, name: str, tag: str, *flags: str, stop: Event | None = None
) -> str:
    """Queue a script, with its log in `folder` and named by a pattern, and return the job's id.

    The `tag` tells the job from others in the queue, as its name is the user's to choose.
    A busy controller is asked again for some minutes, or until `stop` is set.
    """
    text = str(folder)
    if "\\" in text:  # a backslash is itself an escape, and turns all patterns off
        output = text.replace("\\", "\\\\") + "/jobs.log"
    else:
        output = f"{text.replace('%', '%%')}/{name}.log"
    comment = f"{tag}:{quote(os.fsencode(folder / name))}"
    places = [f"--output={output}", "--open-mode=append", f"--comment={comment}"]
    # SBATCH_* variables beat a script's directives, but not the command line.
    header = directives.header(script.read_text(errors="surrogateescape"))
    command = ["sbatch", "--parsable", *directives.words(header), *places, *flags, str(script)]
    clusters, sent = directives.read(header)[0].get("clusters", ""), 0

    def arrived() -> list[str]:
        return [job for job, (entry, *_) in queue(clusters).items() if entry.comment == comment]

    def send() -> str:
        nonlocal sent
        if sent and (jobs := arrived()):
            return jobs[0]
        sent += 1
        return _call_once(*command).split()[-1].replace(";", "@")

    job = _retrying(send, _MANY_TRIES, stop=stop)
    if sent > 1:  # an earlier request may have got through since
        cancel([twin for twin in arrived() if twin != job])
    return job


def withdraw(jobs: Sequence[str], folder: Path, clusters: str) -> None:
    """Cancel a run's jobs, with any that sbatch queued without saying so, as after Ctrl-C."""
    with suppress(ClusterError):
        found = [job for job, (entry, *_) in queue(clusters).items() if entry.folder == folder]
        jobs = [*jobs, *found]
    cancel(sorted(set(jobs), key=number, reverse=True))  # the last job first, or it would start


def number(job: str) -> int:
    return int(job.partition("@")[0])


def after(job: str) -> list[str]:
    """The flags for a job that starts once `job` has ended, which needs the same cluster."""
    return [f"--dependency=afterany:{number(job)}", *_on(_cluster(job))]


def cancel(jobs: Sequence[str]) -> None:
    for cluster, group in groupby(jobs, _cluster):
        _call("scancel", "--quiet", *_on(cluster), *(str(number(job)) for job in group))


def queue(clusters: str = "") -> dict[str, list[JobState]]:
    """The user's jobs by id, with each task of an array. Those that just ended are there too."""
    which = ["--all", f"--user={os.getuid()}", "--states=all", *_on(clusters)]
    jobs: dict[str, list[JobState]] = {}
    suffix = ""
    for line in _call("squeue", "--array", "--format=%F|%T|%r|%k", *which).splitlines():
        if clusters and line.startswith("CLUSTER: "):
            suffix = f"@{line.split()[1]}"
        elif row := re.fullmatch(r"(\d+)\|(.*?)\|(.*?)\|(.*)", line):  # comments may span lines
            entry = JobState(row[1] + suffix, *row.groups()[1:])
            jobs.setdefault(entry.job, []).append(entry)
    return jobs


def queue_of(jobs: Sequence[str]) -> dict[str, list[JobState]]:
    """The queues of the clusters that these jobs went to."""
    return dict(ChainMap(*map(queue, set(map(_cluster, jobs)))))


def states(jobs: Sequence[str], patiently: bool = False) -> list[JobState]:
    """What the queue knows of the jobs. `patiently` retries while the controller restarts."""
    known = _retrying(lambda: queue_of(jobs), _MANY_TRIES if patiently else 1, ClusterError)
    return [entry for job in jobs for entry in known.get(job, [])]


def live(jobs: Sequence[str], patiently: bool = False) -> list[JobState]:
    """The jobs that are queued or running."""
    return [entry for entry in states(jobs, patiently) if entry.live]


def history(job: str) -> list[JobState]:
    """How a job that has left the queue ended, where the site keeps accounts."""
    with suppress(ClusterError):
        which = [f"--jobs={number(job)}", *_on(_cluster(job))]
        rows = _call("sacct", "-nXP", "--format=State", *which).splitlines()
        return [JobState(job, row.split()[0]) for row in rows if row]
    return []


def largest_array(clusters: str) -> float:
    with suppress(ClusterError):
        config = "".join(
            _call("scontrol", *_on(one), "show", "config") for one in clusters.split(",")
        )
        sizes = re.findall(r"(?:MaxArraySize *= *|max_array_tasks=)(\d+)", config)
        return min(map(int, sizes), default=inf)
    return inf


def nodes(partitions: str, clusters: str) -> list[str]:
    """The addresses or names of the nodes that answer, in these partitions or in any."""
    which = [f"--partition={partitions}"] if partitions else []
    with suppress(ClusterError):
        return _call("sinfo", "-hr", "--format=%o", *which, *_on(clusters)).split()
    return []


def time_limits(partitions: str, qos: str, clusters: str = "") -> list[float]:
    """The seconds that a job may take in each of these partitions, or in the default one."""
    limits, wall, flags = [], "", ""
    with suppress(ClusterError):
        listing = _call("sinfo", "-h", "--all", "--format=%P|%l", *_on(clusters))
        for name, default, limit in re.findall(r"(\S+?)(\*?)\|(\S+)", listing):
            if name in partitions.split(",") if partitions else default:
                limits.append(seconds(limit) or inf)
    if qos:
        with suppress(ClusterError):
            row = _call("sacctmgr", "-nP", "show", "qos", f"name={qos}", "format=MaxWall,Flags")
            wall, _, flags = row.partition("|")
    if not limits or "PartitionTimeLimit" in flags:  # such a QOS lifts the partition's limit
        limits = [inf]
    return [min(limit, seconds(wall) or inf) for limit in limits]


def seconds(time: str) -> int:
    """A time as sbatch reads it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. 0 if it is none of them."""
    if not (match := _TIME.fullmatch(time)):
        return 0
    days, first, second, third = match.groups()
    clock = (first, second, third) if days or third else (0, first, second)
    units = zip((days, *clock), (86400, 3600, 60, 1), strict=True)
    return sum(int(count or 0) * unit for count, unit in units)


def last_words(folder: Path) -> str:
    """The end of the newest log in `folder`, for an error message."""
    logs = [path for path in folder.glob("*.log") if path.stat().st_size]
    if not logs:
        return f"There is no log in {folder}: can the nodes write there?"
    newest = max(logs, key=lambda path: path.stat().st_mtime)
    lines = newest.read_text(errors="replace").strip().splitlines()
    return f"{newest} ends: {' | '.join(lines[-3:])[-500:]}"


def _cluster(job: str) -> str:
    return job.partition("@")[2]


def _on(clusters: str) -> list[str]:
    return [f"--clusters={clusters}"] if clusters else []


def _retrying(
    ask: Callable[[], Answer],
    tries: int,
    passing: type[ClusterError] = Unanswered,
    stop: Event | None = None,
) -> Answer:
    for _ in range(tries - 1):
        try:
            return ask()
        except passing as error:
            log.warning("%s Trying again.", error)
            if (stop or Event()).wait(_RETRY_SECONDS):
                raise
    return ask()


def _call(*command: str) -> str:
    """Run a command that is safe to repeat."""
    return _retrying(lambda: _call_once(*command), _FEW_TRIES)


def _call_once(*command: str) -> str:
    env = {k: v for k, v in os.environ.items() if not k.startswith(_IGNORED)}
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env=env,
            timeout=_PATIENCE,
        )
    except FileNotFoundError as error:
        raise ClusterError(
            f"There is no {command[0]} here. Run this on a SLURM login node, or use cluster=local."
        ) from error
    except subprocess.TimeoutExpired as error:
        raise Unanswered(f"{command[0]} gave no answer in {_PATIENCE} seconds.") from error
    if result.returncode:
        why = " ".join(result.stderr.split())
        if _BUSY.search(why):
            raise Unanswered(f"{command[0]} got no answer: {why}.")
        advice = ". Lower cluster.jobs, or wait for your other jobs." * ("MaxSubmit" in why)
        raise ClusterError(f"{command[0]} refused: {why}{advice}")
    return result.stdout
