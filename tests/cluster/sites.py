"""Submitting from the test's own process, to look at jobs that never start."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from gridrun.cli import run as cli
from gridrun.cluster.journal import Journal
from gridrun.cluster.slurm.driver import _keeping
from tests.cluster.tools import until

with _keeping(signal.SIGINT):
    from gridrun.cluster.slurm import fleet

WAYS = ["slurm", "slurm_array"]
# Enough folds for four tasks.
GRID = ["dataset=file", "dataset.path=small.csv", "selector=anova", "classifier=gnb", "k=3"]
GRID += ["preprocess=zscore", "cv.repeats=60", "report=false", "output=out"]
SIZE = ["cluster.cores=1", "cluster.jobs=1", "cluster.time=20", "cluster.memory=2G"]


class _Seen(Exception):
    pass


def recorded(output="out"):
    return [job for journal in Journal.all(Path(output)) for job in journal.jobs()]


def submit(way, *options, directives=(), look=recorded, drive=None):
    """Queue held jobs, and return what `look` finds while they are in the queue.

    `drive` stands for the computing. It gets Dask's client, and a function that tends the jobs.
    """
    arguments = [*GRID, f"cluster={way}", *SIZE, f"cluster.directives={['--hold', *directives]}"]
    if way == "slurm_array":
        assert cli.main([*arguments, *options]) == 0
        return look()
    seen = []

    def compute(session, tasks, deliver):
        def tend():
            session.watch(len(tasks), 0)

        if drive:
            drive(session.client, tend)
        until(lambda: tend() or recorded())
        seen.append(look())
        raise _Seen

    with pytest.MonkeyPatch.context() as patch, suppress(_Seen):
        patch.setattr(fleet.Session, "compute", compute)
        cli.main([*arguments, "cluster.host=127.0.0.1", "cluster.poll_seconds=0.01", *options])
    return seen[0]


def put_on_path(monkeypatch, **programs):
    folder = Path("bin").absolute()
    folder.mkdir()
    for name, text in programs.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
