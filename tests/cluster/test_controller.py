"""Submitting to stand-ins for SLURM's commands."""

import logging
import os
import re
import sys
from pathlib import Path

import dask
import pytest
from distributed.worker_memory import parse_memory_limit

from gridrun.cli import status
from gridrun.cluster.base import ClusterError
from gridrun.cluster.journal import Journal
from gridrun.cluster.slurm import sbatch
from gridrun.cluster.slurm.driver import Slurm
from gridrun.core.errors import InputError
from gridrun.workflow.runner import supersede
from tests.cluster.sites import WAYS, fleet, put_on_path, recorded, submit
from tests.cluster.tools import until
from tests.cubes import DONE


@pytest.fixture(autouse=True)
def stand_ins(small_csv, folder, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("SLURM", "SBATCH"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SLURM_CONF", str(folder / "absent.conf"))
    program = f"#!{sys.executable} -IS\n{Path(__file__).with_name('stand_in.py').read_text()}"
    commands = ["sbatch", "squeue", "scancel", "sinfo", "scontrol", "sacct", "sacctmgr"]
    put_on_path(monkeypatch, **dict.fromkeys(commands, program))
    Path("queue").mkdir()
    monkeypatch.setattr(sbatch, "_RETRY_SECONDS", 0)


@pytest.mark.parametrize("way", WAYS)
def test_the_callers_job_is_not_one_of_the_runs(monkeypatch, capsys, way):
    monkeypatch.setenv("SLURM_JOB_ID", "777")
    assert submit(way) == {"slurm": ["1"], "slurm_array": ["1", "2"]}[way]
    Path("queue/777.home").touch()
    capsys.readouterr()
    status.main(["out"])
    said = capsys.readouterr().out
    assert "Job 777" not in said
    assert ("Stopped before the end" in said) == (way == "slurm")


def test_a_driver_on_another_node_is_followed_by_its_job(monkeypatch):
    def look():
        with monkeypatch.context() as patch:
            patch.setattr("socket.gethostname", lambda: "another")
            return Journal.all(Path("out"))[0].working_jobs()

    monkeypatch.setenv("SLURM_JOB_ID", "777")
    assert submit("slurm", look=look) == ["777", "1"]


@pytest.mark.parametrize(
    ("options", "limit"),
    [({"directives": "--mem-per-cpu=100M"}, 400 * 2**20), ({"memory": "site"}, None)],
)
def test_a_workers_limit_is_what_its_job_asks_for(options, limit):
    script = Slurm(time=5, **options).worker_script("tls://127.0.0.1:1", "name", Path("keys"))
    given = re.search(r"--memory-limit=(\S+)", script)[1]
    assert parse_memory_limit(given, 4, logger=logging.getLogger()) == limit


@pytest.mark.parametrize("line", ["--array=1,5", "--array=%0", "--job-name", "--qos='long"])
def test_a_directive_that_cannot_be_followed_is_refused(line):
    with pytest.raises(InputError, match="directive"):
        Slurm(directives=line)


@pytest.mark.parametrize("way", WAYS)
def test_a_time_above_the_limit_of_a_qos_is_refused_but_it_may_lift_the_partitions(way):
    Path("sinfo.says").write_text("short*|5:00\n")
    Path("sacctmgr.says").write_text("00:15:00|DenyOnLimit,PartitionTimeLimit\n")
    with pytest.raises(InputError, match=r"cluster\.time=15 or less"):
        submit(way, directives=["--qos=long"])
    assert not Path("sbatch.calls").exists()
    assert submit(way, "cluster.time=15", directives=["--qos=long"])


def queued():
    return sorted(path.name for path in Path("queue").iterdir())


def calls(command):
    return Path(f"{command}.calls").read_text().splitlines()


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("by", ["directive", "SBATCH_CLUSTERS", "SLURM_CLUSTERS"])
def test_jobs_are_followed_to_another_cluster(monkeypatch, capsys, way, by):
    def look():
        status.main(["out"])
        return capsys.readouterr().out

    directives = ["-M near,far"] if by == "directive" else []
    if not directives:
        monkeypatch.setenv(by, "near,far")
    Path("queue/1.home").touch()  # another job of the same number
    assert "Job 1@far: pending" in submit(way, directives=directives, look=look)
    if way == "slurm_array":
        assert "--dependency=afterany:1 --clusters=far " in calls("sbatch")[1]
        assert submit(way, directives=directives) == ["1@far", "2@far"]
        sbatch.cancel(["1@far", "2@far"])
    assert queued() == ["1.home"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("fate", "first"), [("lost", 2), ("unconfirmed", 1)])
def test_a_time_out_neither_ends_the_run_nor_doubles_a_job(way, fate, first):
    Path("sbatch.fates").write_text(fate)
    Path("squeue.fates").write_text("lost")
    jobs = submit(way, look=queued)
    assert jobs == [f"{job}.home" for job in recorded()]
    assert jobs == [f"{first + n}.home" for n in range({"slurm": 1, "slurm_array": 2}[way])]


def test_a_job_that_arrives_after_its_replacement_is_cancelled():
    Path("sbatch.fates").write_text("unconfirmed")
    Path("squeue.fates").write_text("answer behind")
    assert submit("slurm_array") == ["2", "3"]
    assert queued() == ["2.home", "3.home"]


def test_a_silent_controller_does_not_cost_queued_jobs_their_state():
    submit("slurm_array")
    (journal,) = Journal.all(Path("out"))
    later = Journal(journal.folder.with_name("9"))
    Path("squeue.fates").write_text("lost " * 3)
    supersede(later)
    assert journal.unfinished
    sbatch.cancel(recorded())
    supersede(later)
    assert not journal.unfinished


def test_the_scheduler_answers_while_sbatch_is_slow():
    def drive(client, tend):
        try:
            tend()
            until(Path("sbatch.calls").exists)
            assert client.nthreads() == {}
            assert queued() == []
        finally:
            Path("go").touch()

    Path("sbatch.fates").write_text("slow")
    assert submit("slurm", drive=drive) == ["1"]


def test_preempted_jobs_count_against_neither_the_run_nor_their_task(monkeypatch, run):
    def attempt(session, items, graph, settle):
        """Tasks lose their workers to preemption four times, and then run."""
        if len(session.preempted) < 4:
            job = until(lambda: session.watch(1, 0) or sbatch.live(recorded()))[0].job
            Path(f"{job}.preempted").touch()
            until(lambda: session.watch(1, 0) or job in session.preempted)
            return list(items)
        for item, result in zip(items, dask.get(*graph), strict=True):
            settle(item, result)
        return []

    monkeypatch.setattr(fleet.Session, "_attempt", attempt)
    size = {"jobs": 1, "cores": 1, "time": 20, "memory": "2G"}
    cluster = {"option": "slurm", "host": "127.0.0.1", "poll_seconds": 0.01, **size}
    cube = run(classifier="gnb", selector="anova", k=3, cluster=cluster, output="out")
    assert (cube.status == DONE).all()
    assert len(recorded()) >= 4


def test_a_limit_on_jobs_is_not_tried_at_every_poll(monkeypatch):
    def drive(client, tend):
        until(lambda: tend() or (len(recorded()) == len(client.cluster.worker_spec) == 2))
        looks = len(calls("squeue"))
        until(lambda: tend() or len(calls("squeue")) > looks + 5)
        assert len(calls("sbatch")) == 3
        Path("queue/1.home").unlink()
        until(lambda: tend() or len(recorded()) == 3)  # an ended job is still replaced
        assert len(calls("sbatch")) == 4
        Path("limit").unlink()
        monkeypatch.setattr(fleet, "_LIMIT_SECONDS", 0)
        until(lambda: tend() or len(queued()) == 4)

    monkeypatch.setattr(fleet, "_LIMIT_SECONDS", float("inf"))
    Path("limit").touch()
    submit("slurm", "cluster.jobs=4", drive=drive)
    assert queued() == []


@pytest.mark.parametrize("way", WAYS)
def test_a_full_quota_is_explained(way):
    for name in ("limit", "queue/8.home", "queue/9.home"):
        Path(name).touch()
    with pytest.raises(ClusterError, match=r"Lower cluster\.jobs"):
        submit(way, "cluster.jobs=3")
    assert len(calls("sbatch")) == 1
