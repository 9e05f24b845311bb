"""Job scripts and options, without SLURM."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gridrun.cli import run as cli
from gridrun.cluster.base import ClusterError
from gridrun.cluster.slurm import sbatch
from gridrun.cluster.slurm.driver import Slurm
from gridrun.cluster.slurm.job_array import SlurmArray, balance
from gridrun.core.errors import InputError
from tests.helpers import ROOT

ODD = 'it\'s "a" 100%s\n#SBATCH --x $(touch pwned) `touch pwned` \\ é'


@pytest.fixture
def no_slurm(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))


def test_odd_names_reach_python_as_text(folder, monkeypatch):
    (folder / ODD).mkdir()
    monkeypatch.chdir(folder / ODD)
    Path("echo.py").write_text(
        "import json, os, sys; print(json.dumps([os.environ['A'], *sys.argv]))"
    )
    script = SlurmArray(setup=["A=$((1 + 1))", "export A"]).script("name", "echo", [ODD])
    ran = subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, check=True)
    assert json.loads(ran.stdout) == ["2", str(folder / ODD / "echo.py"), ODD]
    assert not list(folder.rglob("pwned"))


@pytest.mark.parametrize("way", ["slurm", "slurm_array"])
def test_a_dry_run_sizes_the_script_from_a_trial(no_slurm, folder, gated, capsys, way):
    Path("go").touch()
    options = ["cluster.account=lab", "cluster.directives=['--qos=long']", "cluster.cores=1"]
    grid = [*gated(pause=0.5), "cv.repeats=200", "cluster.jobs=1", f"cluster={way}", *options]
    assert cli.main([*grid, "dry_run=true"]) == 0
    sys.modules.pop("gated_module")
    script = capsys.readouterr().out
    work = float(re.search(r"About ([\d,.]+) core-seconds", script)[1].replace(",", ""))
    assert work >= 500  # a thousand folds of half a second, which the rough costs put at a tenth
    assert sbatch.seconds(re.search(r"--time=(\S+)", script)[1]) > 3 * work
    assert re.search(r"#SBATCH --mem=\d+G\n", script)
    assert "#SBATCH --account=lab\n" in script
    assert "#SBATCH --qos=long\n" in script
    assert not (folder / "results").exists()


def test_a_worker_retires_before_its_time_and_uses_tls():
    for time in (1, 30, "2-00"):
        options = Slurm(time=time, memory="1G")
        script = options.worker_script("tls://127.0.0.1:1", "name", Path("keys"))
        assert sum(map(int, re.findall(r"--lifetime\S*=(\d+)s", script))) <= options.seconds - 29
        assert "--protocol=tls" in script


def test_shares_are_balanced():
    tasks = [SimpleNamespace(seconds=seconds) for seconds in [1, 9, 2, 2, 5, 4, 1, 3]]
    shares = balance(tasks, 3)
    assert [sum(task.seconds for task in share) for share in shares] == [9, 9, 9]
    assert sorted(id(task) for share in shares for task in share) == sorted(map(id, tasks))


def test_times_and_sizes_are_read_as_sbatch_reads_them():
    times = {"5": 300, "5:07": 307, "1:00:07": 3607, "1-2": 93600, "1-2:03": 93780, "soon": 0}
    assert {time: sbatch.seconds(time) for time in times} == times
    assert [Slurm(memory=size).megabytes for size in (500, "2G", "2GB")] == [500, 2048, 2048]


@pytest.mark.parametrize(
    "options",
    [
        {"partition": "a\nrm x"},
        {"account": "a b"},
        {"time": "soon"},
        {"memory": "lots"},
        {"directives": ["--qos=a\nrm x"]},
        {"directives": "qos=a"},
        {"host": "127.0.0.1", "interface": "lo"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        Slurm(**options)


@pytest.mark.parametrize("way", ["slurm", "slurm_array"])
def test_a_machine_without_slurm_says_so(no_slurm, run, way):
    with pytest.raises(ClusterError, match="Run this on a SLURM login node"):
        run(cluster=way)


@pytest.mark.parametrize("script", sorted(ROOT.glob("jobs/*.sbatch")), ids=lambda path: path.stem)
def test_the_ready_scripts_pass_their_arguments_on(folder, script):
    env = os.environ | {"GRIDRUN": str(Path(sys.executable).with_name("gridrun"))}
    config = subprocess.check_output(["bash", script, "cache=a $b", "--cfg", "job"], env=env)
    assert b"cache: a $b" in config
    assert (f"output: results/{script.stem}".encode() in config) == (script.stem != "grid")
