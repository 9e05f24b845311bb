"""Against a real SLURM: `scripts/test.sh -m slurm`."""

import json
import re
import signal
import stat
import sys
from pathlib import Path

import pytest

from tests.cluster.slurm.hosts import ADDRESSES
from tests.cluster.tools import finish, n_parts, until
from tests.cubes import DONE, FAILED, PENDING, assert_same_results, n_calls, opened

pytestmark = pytest.mark.slurm

SIZE = ["cluster.cores=1", "cluster.time=20", "cluster.memory=2G"]
ARRAY = ["cluster=slurm_array", "cluster.jobs=2", *SIZE]
WORKERS = ["cluster=slurm", "cluster.poll_seconds=0.5", *SIZE]
ODD = 'it\'s "a" 100%j\n$(touch pwned) `touch pwned` é'


def assert_as_local(command, grid, output):
    Path("go").touch()
    command(*grid, "output=local", "cache=local-cache")
    assert_same_results(output, "local")


def test_an_array_is_cancelled_midway_and_resumes(slurm, command, gated):
    grid = gated(free=4)
    again = [*grid, *ARRAY, f"cache={ODD}"]
    array = re.search(r"job array (\d+)", command(*again, f"output=out {ODD}").stdout)[1]
    queued = slurm.jobs()
    assert len(queued) == 3
    assert "job_array" in Path(f"out {ODD}/.hydra/config.yaml").read_text()
    assert "Nothing was submitted" in command(*again).stdout  # even with no output
    assert "another grid" in command(*again, "k=7", f"output=out {ODD}", status=2).stderr
    assert sorted(slurm.jobs()) == sorted(queued)

    until(lambda: n_calls() == 6)  # both tasks are at the gate
    saved = n_parts(ODD)
    status = command("status", f"out {ODD}").stdout
    assert f"{2 * saved} done, 0 failed, {20 - 2 * saved} left" in status
    assert f"Job {array}: 2 running" in status
    slurm("scancel", array)
    slurm.drain()
    cube = opened(f"out {ODD}")
    assert 0 < (cube.status == DONE).sum() == 2 * saved == 20 - (cube.status == PENDING).sum()
    assert "2 cancelled" in command("status", f"out {ODD}").stdout
    assert len(list(Path(f"out {ODD}").glob("runs/*/share-?.log"))) == 2

    Path("go").touch()
    command(*again, f"output=out {ODD}", "cluster.wait=true")
    assert n_calls() == 6 + 10 - saved
    assert not list(Path(f"out {ODD}").glob("runs/*/state"))
    record = ["--config-dir", "conf", "--config-path", f"out {ODD}/.hydra", "cluster=local"]
    assert_as_local(command, record, f"out {ODD}")
    assert not list(Path().rglob("pwned"))


def test_the_wall_time_signal_saves_the_task_under_way(slurm, command, gated):
    grid = [*gated(pause=0.5), *ARRAY, "cluster.jobs=1", "cluster.cores=2", "output=back\\slash"]
    array = re.search(r"job array (\d+)", command(*grid).stdout)[1]
    until(lambda: n_calls() == 2)
    slurm("scancel", "--batch", "--signal=USR1", array)
    Path("small.csv").write_text("The jobs have their own copy.")
    assert [node.name for node in slurm.nodes if "python" in node("ss", "-Htuap")] == []
    Path("go").touch()
    slurm.drain()
    assert 0 < (opened("back\\slash").status == DONE).sum() == 2 * n_calls() < 20
    assert "Stopped for the time limit" in next(Path().glob("back*/runs/*/*.log")).read_text()


def test_code_changed_after_submission_computes_nothing(slurm, command, gated):
    command(*gated(), *ARRAY, "cluster.partition=closed", "output=out")
    assert "PartitionDown" in until(
        lambda: slurm("squeue", "-h", "--format=%r").replace("None", "")
    )
    with Path("conf/gated_module.py").open("a") as module:
        module.write("score = lambda X, y: X[0]")
    for job in set(slurm("squeue", "-h", "--format=%F").split()):
        slurm("scontrol", "update", f"job={job}", "partition=debug")
    slurm.drain()
    assert n_parts() == 0
    logs = [path.read_text() for path in Path().glob("out/runs/*/*.log")]
    assert len(logs) == 3
    assert all("The code of gated_module is not what this run began with" in log for log in logs)


SUBMITTING = """
import gridrun

def broken(X, y):
    raise RuntimeError("no luck")

grid = {"selector": ["anova", broken], "classifier": "gnb", "k": 3, "repeats": 2}
array = {"option": "slurm_array", "jobs": 50, "cores": 1}
gridrun.run("small.csv", **grid, cluster=array, output="out")
gridrun.run("small.csv", **grid, cache="other", output="local", report=False)
"""


def test_python_submits_within_the_array_limit_and_failures_reach_the_cube(slurm, small_csv):
    slurm.user(sys.executable, "-c", SUBMITTING)
    cube = opened("out")
    assert (cube.status.sel(selector="broken") == FAILED).all()
    assert json.loads(cube.attrs["failures"])[0]["reason"] == "RuntimeError: no luck"
    assert_same_results("out", "local")
    (folder,) = Path("out").glob("runs/*")
    assert len(list(folder.glob("share-*.log"))) == 3  # MaxArraySize
    assert len((folder / "jobs.txt").read_text().split()) == 2  # none for the report's controls


def test_workers_use_tls_and_a_cancelled_job_is_replaced(slurm, command, gated):
    grid = gated(free=3)
    process = command.start(*grid, *WORKERS, "cluster.jobs=2", f"output={ODD}", "report=true")
    until(lambda: n_calls() >= 5, process)  # both workers are at the gate
    (keys,) = Path(ODD).glob("runs/*/state/keys")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in keys.iterdir()}
    assert (stat.S_IMODE(keys.stat().st_mode), modes) == (0o700, {0o600})
    ports = {host.name: host.listening() for host in [slurm.login, *slurm.nodes[:2]]}
    for name, listening in ports.items():
        assert {port.partition(":")[0] for port in listening} == {ADDRESSES[name], "127.0.0.1"}

    first = slurm.jobs()
    slurm("scancel", *first)
    until(lambda: set(slurm.jobs()) - set(first), process)
    Path("go").touch()
    printed = re.findall(r"(Scheduler at tls|Dashboard at http)://([\d.:]+)", finish(process))
    assert {address for _, address in printed} == ports["login"]
    assert printed[1][1].startswith("127.0.0.1:")
    assert not keys.exists()
    assert Path(ODD, "report.html").exists()
    slurm.drain()
    assert_as_local(command, grid, ODD)
    assert not list(Path().rglob("pwned"))


def test_a_worker_retires_before_its_time_and_ctrl_c_cancels_the_next(slurm, command, gated):
    options = [
        "cluster.jobs=1",
        "cluster.lifetime=2",
        "cluster.interface=eth0",
        "cluster.tls=false",
    ]
    process = command.start(*gated(), *WORKERS, *options, "output=o")
    (first,) = until(slurm.jobs, process)
    until(lambda: set(slurm.jobs()) - {first}, process)
    assert "lifetime" in next(Path().glob(f"o/runs/*/worker-{first}.log")).read_text().lower()
    process.send_signal(signal.SIGINT)
    assert "Interrupted" in finish(process, 130)
    assert slurm.jobs("--states=PENDING,RUNNING") == []


def test_workers_end_with_a_killed_driver(slurm, command, gated):
    grid = [*gated(free=4), "output=out"]
    process = command.start(*grid, *WORKERS, "cluster.jobs=1")
    until(lambda: n_calls() > 4 and n_parts(), process)
    process.kill()
    Path("go").touch()
    slurm.drain()
    assert " 0 cached" not in command(*grid).stdout
    assert not list(Path().rglob("*.pem"))


def test_ctrl_c_cancels_an_array_that_is_waited_for(slurm, command, gated):
    process = command.start(*gated(), *ARRAY, "cluster.partition=closed", "cluster.wait=true")
    until(lambda: "gridrun status" in process.stdout.readline(), process)
    assert len(slurm.jobs()) == 3
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    assert slurm.jobs() == []


def test_jobs_that_die_at_start_up_stop_the_run(slurm, command, small_csv):
    setup = "cluster.setup='no-such-module'"
    errors = command(*small_csv, *WORKERS, "cluster.jobs=1", setup, status=1).stderr
    assert "3 jobs in a row ended" in errors
    assert "no-such-module: command not found" in errors


@pytest.mark.parametrize("way", [ARRAY, [*WORKERS, "cluster.jobs=2"]])
def test_sbatch_refuses(slurm, command, small_csv, way):
    errors = command(*small_csv, *way, "cluster.partition=absent", status=1).stderr
    assert "sbatch refused" in errors
    assert "invalid partition" in errors


@pytest.mark.parametrize("way", [[*ARRAY, "cluster.wait=true"], [*WORKERS, "cluster.jobs=1"]])
def test_an_output_that_the_nodes_cannot_see_stops_the_run(command, small_csv, way):
    errors = command(*small_csv, *way, "output=/tmp/out", status=1).stderr
    assert "can the nodes write there?" in errors


def test_a_cache_that_the_nodes_cannot_see_serves_workers_but_stops_an_array(command, gated):
    Path("go").touch()
    grid = gated()
    array = [*ARRAY, "cluster.jobs=1", "cluster.wait=true", "cache=/tmp/cache"]
    assert "cannot see cache=/tmp/cache" in command(*grid, *array, status=1).stderr
    assert n_calls() == 0
    command(*grid, *WORKERS, "cluster.jobs=1", "cache=/tmp/cache", "output=out")
    assert_as_local(command, grid, "out")


def test_a_script_from_jobs(slurm, command, monkeypatch):
    monkeypatch.setenv("GRIDRUN", str(Path(sys.executable).with_name("gridrun")))
    narrower = ["dataset=khan", "selector=anova", "classifier=gnb", "report=false"]
    script = slurm.home / "install/jobs/abduallah2023.sbatch"
    slurm.user("sbatch", "--cpus-per-task=2", script, *narrower)
    slurm.drain()
    assert "25 done, 0 failed, 0 left" in command("status", "results/abduallah2023").stdout
    assert_as_local(command, ["+experiment=abduallah2023", *narrower], "results/abduallah2023")
