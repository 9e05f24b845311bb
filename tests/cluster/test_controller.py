"""Submitting to stand-ins for SLURM's commands."""

import os
import sys
from pathlib import Path

import pytest

from gridrun.cli import status
from gridrun.cluster.journal import Journal
from tests.cluster.sites import WAYS, put_on_path, submit


@pytest.fixture(autouse=True)
def stand_ins(small_csv, folder, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("SLURM", "SBATCH"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SLURM_CONF", str(folder / "absent.conf"))
    program = f"#!{sys.executable} -IS\n{Path(__file__).with_name('stand_in.py').read_text()}"
    commands = ["sbatch", "squeue", "scancel", "sinfo", "scontrol", "sacct"]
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
