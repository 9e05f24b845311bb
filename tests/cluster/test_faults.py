"""Whatever dies, no finished work is lost, no cell is wrong, and nothing hangs."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from gridrun.cluster.base import ClusterError
from tests.cluster.tools import finish, n_parts, until
from tests.cubes import DONE, FAILED, assert_same_results, n_calls, opened
from tests.helpers import ROOT

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


def remote(cluster):
    return ["cluster=remote", f"cluster.address={cluster.scheduler_address}"]


def test_twenty_kills_at_random_moments(command, gated):
    chance = random.Random(0)
    # In rounds, so that no run sees one kind killed three times: the same call could be hit each
    # time, and would then rightly be marked as failed.
    rounds = [chance.sample(["driver", "worker", "plug-in"], 3) for _ in range(7)]
    victims = list(chain(*rounds))[:20]
    grid = [*gated(pause=0.1), "selector=gated,anova", "cv.repeats=40"]
    Path("go").touch()
    with LocalCluster(n_workers=2, silence_logs=50, **LOOPBACK) as cluster:
        again = [*grid, *remote(cluster), "output=battered"]
        driver = command.start(*again)
        for victim in victims:
            # The moment is counted in work done, so that a slow machine gets as far as a fast one.
            moment = n_calls() + chance.randint(1, 5)
            until(lambda: n_calls() >= moment, driver)  # noqa: B023
            time.sleep(chance.uniform(0, 0.15))
            saved, first = n_parts(), chance.randrange(2)
            if victim == "driver":
                driver.kill()
                driver.communicate()
                driver = command.start(*again)
            else:
                until(lambda: kill_one(cluster, victim, first), driver)  # noqa: B023
            assert n_parts() >= saved
        finish(driver)
    command(*grid, "output=straight", "cache=other", "cluster.workers=8")
    assert (opened("battered").status == DONE).all()
    assert_same_results("battered", "straight")


def kill_one(cluster, victim, first):
    pids = [nanny.pid for nanny in cluster.workers.values() if nanny.pid]
    for pid in pids[first:] + pids[:first]:
        with suppress(psutil.Error, IndexError):
            worker = psutil.Process(pid)
            (worker if victim == "worker" else worker.children()[-1]).kill()
            return True
    return False


def test_a_task_that_keeps_killing_its_worker_fails_alone(command, small_csv, plugin):
    source = "import os\ndef score(X, y):\n    os.kill(os.getppid(), 9)"
    grid = [*small_csv, *plugin("selector", "fatal", source, "score"), "selector=fatal,anova"]
    grid += ["k=3", "cv=holdout", "cv.repeats=1", "report=false", "output=out"]
    with LocalCluster(n_workers=1, scheduler_kwargs={"allowed_failures": 0}, **LOOPBACK) as cluster:
        assert "keeps killing its worker" in command(*grid, *remote(cluster), status=1).stdout
    status = opened("out").status
    assert (status.sel(selector="fatal") == FAILED).all()
    assert (status.sel(selector="anova") == DONE).all()


def test_a_cluster_with_no_workers_is_given_up(run):
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(ClusterError, match="has had no workers"):
            run(cluster={"option": "remote", "address": address, "worker_seconds": 1})


def test_a_lost_scheduler_ends_the_run(command, small_csv):
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        driver = command.start(*small_csv, *remote(cluster), "cluster.connect_seconds=5")
        until(lambda: cluster.scheduler.tasks, driver)
    assert "scheduler has gone" in finish(driver, 1)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("os.abort()", "crashed its process"),
        ("os.kill(os.getpid(), 9)", "crashed its process (Killed)"),  # as for want of memory
        ("time.sleep(600)", "no answer within timeout=0.5"),
    ],
)
def test_a_plugin_that_crashes_or_hangs(command, small_csv, plugin, body, reason):
    source = f"import os, time\ndef score(X, y):\n    {body}"
    grid = [*small_csv, *plugin("selector", "bad", source, "score"), "selector=bad,anova", "k=3"]
    timeout = 0.5 if "sleep" in body else 600  # on a busy machine, even a crash takes time
    grid += ["cv=holdout", "cv.repeats=1", f"timeout={timeout}", "report=false"]
    assert reason in command(*grid, "output=out", status=1).stderr
    assert (opened("out").status.sel(selector="anova") == DONE).all()


def test_a_call_that_is_killed_twice_still_gives_its_cell(command, small_csv, plugin):
    source = """
import os
def score(X, y):
    with open("calls.txt", "a") as calls:
        calls.write("x")
    if os.path.getsize("calls.txt") <= 2:
        os.kill(os.getpid(), 9)
    return X[0]
"""
    grid = [*small_csv, *plugin("selector", "unlucky", source, "score"), "selector=unlucky"]
    command(*grid, "k=3", "cv=holdout", "cv.repeats=1", "report=false", "output=out")
    assert n_calls() == 3
    assert (opened("out").status == DONE).all()


def test_a_plugin_edited_during_a_run_computes_no_cell(command, gated):
    driver = command.start(*gated(), "cluster.workers=1")
    until(n_calls, driver)
    with Path("conf/gated_module.py").open("a") as module:
        module.write("score = lambda X, y: X[0]")
    psutil.Process(driver.pid).children()[0].kill()  # its successor imports the new code
    assert "is not what this run began with" in finish(driver, 1)
    assert n_parts() == 0


def test_a_full_disk(command, gated):
    grid = [*gated(free=4), "cluster.workers=1", "output=out"]
    driver = command.start(*grid)
    until(lambda: n_calls() == 5, driver)
    saved = n_parts()
    resource.prlimit(driver.pid, resource.RLIMIT_FSIZE, (500, 500))
    Path("go").touch()
    assert "Cannot save to cache=results/.cache" in finish(driver, 1)
    assert n_parts() == saved > 0
    assert "8 cached" in command(*grid).stdout
    assert (opened("out").status == DONE).all()


def test_sigterm_is_an_interruption(command, gated):
    driver = command.start(*gated())
    until(n_calls, driver)
    driver.send_signal(signal.SIGTERM)
    assert "the same command resumes" in finish(driver, 130)


def test_two_runs_share_a_cache(command, gated):
    grid = [*gated(), "cluster.workers=1"]
    drivers = [command.start(*grid, f"output={name}") for name in ("a", "b")]
    until(lambda: n_calls() == 2, drivers[0])
    Path("go").touch()
    for driver in drivers:
        finish(driver)
    assert "20 cached" in command(*grid, "output=c").stdout
    assert_same_results("a", "b")
    assert_same_results("a", "c")


def test_a_read_only_install_with_several_runs_compiling_at_once(command, small_csv, folder):
    # Root ignores permissions, so a file stands in the way of each folder that could be written.
    for name in ("gridrun", "conf"):
        shutil.copytree(ROOT / name, folder / "site" / name, ignore=lambda *_: ["__pycache__"])
    for package in list(folder.glob("site/**/__init__.py")):
        package.with_name("__pycache__").touch()
    installed = set(folder.glob("site/**/*"))
    env = {"PYTHONPATH": str(folder / "site"), "XDG_CACHE_HOME": str(folder / "home")}
    env["NUMBA_CACHE_DIR"] = ""
    grid = [*small_csv, "classifier=gnb", "report=false"]
    for driver in [command.start(*grid, f"output={n}", f"cache=c{n}", env=env) for n in "ab"]:
        finish(driver)
    assert "Compiling" not in command(*grid, "output=c", env=env).stderr
    assert set(folder.glob("site/**/*")) == installed
    assert list(folder.glob("home/**/*.nbc"))
    assert_same_results("a", "b")
    assert_same_results("a", "c")


KERNEL = """
import numba
from gridrun.kernels.cache import keep_on_disk

def double(x):
    return x + x

double = keep_on_disk(numba.njit(double))
"""

# Two writers have both found the cache empty, and one saves while the other is part way through.
RACE = """
import os, pathlib, subprocess, sys
from kernel import double
replace = os.replace

def overtaken(draft, path):
    if str(path).endswith(".nbc"):
        for index in pathlib.Path("__pycache__").glob("*.nbi"):
            index.unlink()
        subprocess.run([sys.executable, "-c", "from kernel import double; double(1.5)"], check=True)
    replace(draft, path)

os.replace = overtaken
double(1)
"""


def python(code, **env):
    env = os.environ | {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": ""} | env
    return subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split()


def test_two_writers_of_one_kernel_keep_their_signatures_apart(folder):
    Path("kernel.py").write_text(KERNEL)
    python(RACE)
    use = "from kernel import double as d; print(d(1.25), d(2), d.stats.cache_hits.total())"
    assert python(use) == ["2.5", "4", "2"]


def test_a_damaged_kernel_is_compiled_again_and_a_full_disk_keeps_none(folder):
    Path("kernel.py").write_text(KERNEL)
    use = "from kernel import double; print(double(2))"
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    assert python(f"import numba; {full}; {use}", PYTHONDONTWRITEBYTECODE="1") == ["4"]
    assert list(folder.glob("__pycache__/*")) == []
    python(use)
    (kept,) = folder.glob("__pycache__/*.nbc")
    kept.write_bytes(kept.read_bytes()[:100])
    assert python(use) == ["4"]


def test_kernels_run_where_nothing_can_be_written(folder):
    Path("kernel.py").write_text(KERNEL)
    Path("__pycache__").touch()
    nowhere = str(folder / "__pycache__")
    assert python("from kernel import double; print(double(2))", XDG_CACHE_HOME=nowhere) == ["4"]


HOLDS_THE_GIL = """
import ctypes, os, subprocess

def score(X, y):
    started = [subprocess.Popen(["sleep", "300"], start_new_session=new) for new in (False, True)]
    with open("pids.tmp", "w") as file:
        print(os.getpid(), *(process.pid for process in started), file=file)
    os.rename("pids.tmp", "pids")
    ctypes.PyDLL(None).sleep(300)
"""


@pytest.mark.parametrize(
    ("place", "victim", "blow"),
    [
        ("local", "driver", signal.SIGHUP),
        ("local", "driver", signal.SIGKILL),
        ("remote", "driver", signal.SIGKILL),
        ("remote", "worker", signal.SIGKILL),
    ],
)
def test_a_plugins_processes_end_with_the_run(command, small_csv, plugin, place, victim, blow):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    grid = [*small_csv, *plugin("selector", "stuck", HOLDS_THE_GIL, "score"), "k=3"]
    with ExitStack() as stack:
        if place == "remote":
            grid += remote(
                stack.enter_context(LocalCluster(n_workers=1, silence_logs=50, **LOOPBACK))
            )
        driver = command.start(*grid, "cluster.workers=1")
        until(Path("pids").exists, driver)
        family = [psutil.Process(int(pid)) for pid in Path("pids").read_text().split()]
        (driver if victim == "driver" else family[0].parent()).send_signal(blow)
        until(lambda: all(map(is_gone, family)), seconds=60)
