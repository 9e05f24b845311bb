import os
import socket
import sys

import pytest
from distributed import LocalCluster

from gridrun.cluster import remote
from gridrun.cluster.local import Threads
from gridrun.core.errors import InputError
from tests.cubes import COUNTING_SELECTOR, assert_same_results
from tests.helpers import planted


def test_a_remote_scheduler_gives_the_local_results(command, small_csv, plugin):
    grid = [*small_csv, *plugin("selector", "own", COUNTING_SELECTOR, "score")]
    grid += ["selector=own,anova,relieff", "cv.repeats=2", "report=false"]
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        there = ["cluster=remote", f"cluster.address={cluster.scheduler_address}"]
        command(*grid, *there, "output=remote", "cache=a")
    command(*grid, "cluster.workers=1", "output=local", "cache=b")
    assert_same_results("remote", "local")


def test_no_scheduler_is_a_clear_error(run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            run(cluster={"option": "remote", "address": address, "connect_seconds": 0.5})


def hide(folder):
    """From now on, this process finds nothing in the folder, as on a machine without that disk."""

    def refuse(event, arguments):
        if event in ("open", "os.mkdir", "os.rename") and str(arguments[0]).startswith(folder):
            raise FileNotFoundError(arguments[0])

    stat = os.stat
    os.stat = lambda path, **options: refuse("open", [path]) or stat(path, **options)
    sys.addaudithook(refuse)


def test_workers_do_the_saving_assembly_and_analysis_if_they_see_the_disk(run, folder, monkeypatch):
    datasets = {str(seed): (planted(seed=seed).X, planted(seed=seed).y) for seed in range(2)}
    grid = {"k": [3, 5], "report": True, "permutations": 2}
    monkeypatch.setattr("gridrun.report.writing.MOST_DRAWN", 0)
    local = run(datasets, **grid, classifier=["gnb", "knn"], cache="local")
    in_driver, save, do = [], remote.save, Threads.do
    monkeypatch.setattr(remote, "save", lambda *a: in_driver.append("part") or save(*a))
    monkeypatch.setattr(Threads, "do", lambda *a: in_driver.extend(a[1]) or do(*a))
    monkeypatch.setattr(Threads, "compute", None)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:
        grid["cluster"] = {"option": "remote", "address": cluster.scheduler_address}
        seen = run(datasets, **grid, classifier=["gnb", "knn"], cache="seen")
        assert not in_driver
        with cluster.get_client() as client:
            client.run(hide, str(folder))
        run(datasets, **grid | {"report": False}, classifier="gnb", cache="unseen")
        unseen = run(datasets, **grid, classifier=["gnb", "knn"], cache="unseen")  # known genes
        assert "part" in in_driver
    for cube in (seen, unseen):
        assert_same_results(local, cube)
        ours, theirs = (c.encoding["output"] / "summary.json" for c in (cube, local))
        assert ours.read_text() == theirs.read_text()
