import socket

import pytest
from distributed import LocalCluster

from gridrun.core.errors import InputError
from tests.cubes import COUNTING_SELECTOR, assert_same_results


def test_a_remote_scheduler_gives_the_local_results(command, small_csv, plugin):
    grid = [*small_csv, *plugin("selector", "own", COUNTING_SELECTOR, "score")]
    grid += ["selector=own,anova,relieff", "cv.repeats=2", "report=false"]
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = ["cluster=remote", f"cluster.address={cluster.scheduler_address}"]
        command(*grid, *remote, "output=remote", "cache=a")
    command(*grid, "cluster.workers=1", "output=local", "cache=b")
    assert_same_results("remote", "local")


def test_no_scheduler_is_a_clear_error(run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            run(cluster={"option": "remote", "address": address, "connect_seconds": 0.5})
