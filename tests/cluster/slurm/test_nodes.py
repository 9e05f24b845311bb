"""Nodes that fail under running jobs. Both ways run side by side, to share the waiting."""

import time
from pathlib import Path

import pytest

from tests.cluster.sites import SIZE, WAYS, recorded
from tests.cluster.tools import finish, until
from tests.cubes import assert_same_results

pytestmark = pytest.mark.slurm

# Each job finishes one fold. Its next waits for a file named "go", or for one named after its node.
SELECTOR = """
import os, socket, time

def score(X, y):
    node = socket.gethostname()
    if job := os.environ.get("SLURM_JOB_ID"):
        way = "slurm_array" if "SLURM_ARRAY_TASK_ID" in os.environ else "slurm"
        with open(f"{way}.calls", "a") as calls:
            calls.write(f"{job}@{node}\\n")
        again = open(f"{way}.calls").read().split().count(f"{job}@{node}") > 1
        while again and not {"go", node} & set(os.listdir()):
            time.sleep(0.1)
    return abs(X[y == 0].mean(axis=0) - X[y != 0].mean(axis=0))
"""
N_FOLDS = 10  # each a task of its own


def calls(way):
    path = Path(f"{way}.calls")
    return path.read_text().split() if path.exists() else []


def held(way):
    """The nodes on which a job has reached its second fold."""
    made = calls(way)
    return {call.partition("@")[2] for call in made if made.count(call) > 1}


@pytest.fixture
def runs(slurm, command, small_csv, plugin):
    """A run of each way, held midway with a job on each of two nodes. The third node is idle."""
    grid = [*small_csv, *plugin("selector", "held", SELECTOR, "score"), "k=3,5", "classifier=gnb"]
    grid += [f"cv.repeats={N_FOLDS // 5}", "report=false"]
    slurm.set_state(slurm.nodes[2], "drain")
    started = {}
    for way, option in {"slurm": "poll_seconds=1", "slurm_array": "wait=true"}.items():
        options = [f"cluster={way}", *SIZE, "cluster.jobs=2", f"cluster.{option}"]
        started[way] = command.start(*grid, *options, f"output={way}", f"cache={way}-cache")
        until(lambda: len(slurm.jobs("--states=RUNNING")) == 2 * len(started), started[way])
    command(*grid, "output=local")
    for way in WAYS:
        until(lambda way=way: held(way) == {"node1", "node2"}, started[way])
    slurm.set_state(slurm.nodes[2], "resume")
    yield started
    for node in slurm.nodes:  # SLURM would take a minute to clear up after them
        if node.shell:
            node.kill()
        slurm.set_state(node, "down")


def assert_as_local(runs):
    Path("go").touch()
    for way, process in runs.items():
        assert "Warning" not in finish(process)
        assert_same_results(way, "local")
        assert list(Path(way).glob("runs/*/state")) == []


def test_a_node_is_killed(slurm, runs):
    slurm.nodes[0].kill()
    slurm.set_state(slurm.nodes[0], "down")  # as SLURM does after five minutes
    assert_as_local(runs)
    assert len(calls("slurm_array")) == N_FOLDS + 1  # only the fold under way was done again


def test_nodes_are_cut_off_for_a_minute(slurm, runs):
    """Their jobs work on. SLURM waits for the first node, and gives up on the second."""
    for node in slurm.nodes[:2]:
        node.cut_off()
    minute_over = time.monotonic() + 60
    slurm.set_state(slurm.nodes[1], "down")
    until(lambda: "node3" in held("slurm_array"), runs["slurm_array"])  # a share now runs twice
    for node in slurm.nodes[:2]:
        Path(node.name).touch()
    until(lambda: len(recorded("slurm")) >= 4, runs["slurm"])  # both workers are replaced
    until(lambda: time.monotonic() > minute_over)
    for node in slurm.nodes[:2]:
        node.plug()
    assert_as_local(runs)


def test_jobs_are_requeued(slurm, runs):
    for job in recorded("slurm"):
        slurm.user("scontrol", "update", f"job={job}", "requeue=1")
    running = slurm.jobs("--states=RUNNING")
    slurm.user("scontrol", "requeue", *running)
    until(lambda: set(running).isdisjoint(slurm.jobs("--states=COMPLETING")))
    assert_as_local(runs)
    assert len(calls("slurm_array")) == N_FOLDS + 2

    last = recorded("slurm_array")[-1]
    slurm.user("scontrol", "requeue", last)  # as if its node had been cut off as it ended
    slurm.drain()
    assert last in slurm.jobs("--states=COMPLETED")
    assert_same_results("slurm_array", "local")
