"""Submitting to stand-ins for SLURM's commands."""

import logging
import os
import re
import sys
from pathlib import Path

import pytest
from distributed.worker_memory import parse_memory_limit

from gridrun.cli import status
from gridrun.cluster.journal import Journal
from gridrun.cluster.slurm import sbatch
from gridrun.cluster.slurm.driver import Slurm
from gridrun.core.errors import InputError
from tests.cluster.sites import WAYS, put_on_path, submit


@pytest.fixture(autouse=True)
def stand_ins(small_csv, folder, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("SLURM", "SBATCH"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SLURM_CONF", str(folder / "absent.conf"))
    program = f"#!{sys.executable} -IS\n{Path(__file__).with_name('stand_in.py').read_text()}"
    commands = ["sbatch", "squeue", "scancel", "sinfo", "scontrol", "sacct", "sacctmgr"]
    put_on_path(monkeypatch, **dict.fromkeys(commands, program))
    Path("queue").mkdir()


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
