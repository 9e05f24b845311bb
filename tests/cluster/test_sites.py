"""The ways in which sites differ, on a real SLURM. The jobs are held, so none of them runs."""

import shutil
from pathlib import Path

import pytest

from gridrun.cluster.slurm import sbatch
from tests.cluster.sites import WAYS, put_on_path, recorded, submit

pytestmark = [pytest.mark.slurm, pytest.mark.usefixtures("small_csv")]


@pytest.fixture
def brief(slurm):
    """A hidden partition with a limit of 30 minutes."""
    slurm("scontrol", "create", "PartitionName=brief", "Nodes=ALL", "Hidden=YES", "MaxTime=30")
    yield "cluster.partition=brief"
    if jobs := slurm.jobs("--all"):
        slurm("scancel", "--quiet", *jobs)
    slurm("scontrol", "delete", "PartitionName=brief")


@pytest.fixture
def ordinary_user(folder, monkeypatch):
    """Root sees every partition, so the queue is read as nobody."""
    become = '#!/bin/sh\nexec setpriv --reuid=65534 --regid=65534 --clear-groups {} "$@"\n'
    readers = {name: become.format(shutil.which(name)) for name in ("squeue", "sinfo")}
    put_on_path(monkeypatch, **readers)


@pytest.mark.parametrize("way", WAYS)
def test_jobs_in_a_hidden_partition_are_seen(brief, ordinary_user, slurm, monkeypatch, way):
    def look():
        assert slurm.jobs() == []
        return [entry.job for entry in sbatch.live(recorded())]

    monkeypatch.setenv("SINFO_PARTITION", "debug")
    jobs = submit(way, brief, look=look)
    assert jobs == recorded()
    assert sbatch.longest_time("brief") == 1800
    if way == "slurm_array":
        assert submit(way, brief) == jobs
        assert len(list(Path().glob("out/runs/*/state/plan.pickle"))) == 1
