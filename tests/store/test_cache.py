import signal
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from gridrun.store.box import Lookup
from tests.cubes import COUNTING_SELECTOR, assert_same_results, n_calls


def test_a_wider_grid_computes_only_the_new_cells(command, small_csv, plugin):
    grid = [*small_csv, *plugin("selector", "counted", COUNTING_SELECTOR, "score"), "report=false"]
    assert "0 cached, 10 to compute" in command(*grid, "k=3,5", "classifier=svm").stdout
    assert n_calls() == 5
    # Other classifiers and the same sizes reuse the cached genes.
    assert "10 cached, 10 to compute" in command(*grid, "k=5,3", "classifier=knn,svm").stdout
    assert n_calls() == 5
    wide = [*grid, "k=3,5", "classifier=svm,knn", "cv.repeats=2"]
    assert "20 cached, 20 to compute" in command(*wide, "output=widened").stdout
    assert n_calls() == 10
    command(*wide, "output=fresh", "cache=other")
    assert_same_results("widened", "fresh")


def test_a_changed_file_parameter_or_source_is_recomputed(command, small_csv, plugin):
    source = f"from helper import CUT\n{COUNTING_SELECTOR}"
    grid = [*small_csv, *plugin("selector", "counted", source, "score"), "k=3", "report=false"]
    Path("conf/helper.py").write_text("CUT = 1")
    command(*grid)

    def n_cached(*more):
        return command(*grid, *more, "dry_run=true").stdout.split("cells: ")[1].split()[0]

    assert n_cached() == "20"
    assert n_cached("selector.power=2") == n_cached("seed=1") == n_cached("preprocess=none") == "0"
    assert n_cached("classifier.n_neighbors=1") == "15"
    edits = {"conf/helper.py": "1", "conf/counted_module.py": "0.0", "small.csv": "10."}
    for name, text in edits.items():
        original = Path(name).read_text()
        Path(name).write_text(original.replace(text, f"1{text}", 1))
        assert n_cached() == "0"
        Path(name).write_text(original)
    assert n_cached() == "20"


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_run_resumes(command, small_csv, plugin, blow):
    selector = plugin("selector", "slow", COUNTING_SELECTOR, "score", pause=0.1)
    grid = [*small_csv, *selector, "cv.repeats=6", "cluster.workers=2", "report=false"]
    process = command.start(*grid, "output=resumed")
    while n_calls() < 14:
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(blow)
    _, errors = process.communicate(timeout=60)  # the pipes close only once no child is left
    assert process.returncode != 0
    assert "Traceback" not in errors

    command(*grid, "output=resumed")
    assert 30 <= n_calls() <= 36  # the tasks under way are lost, and no more
    command(*grid, "output=straight", "cache=other")
    assert_same_results("resumed", "straight")


def test_failures_are_not_cached(command, small_csv, plugin):
    source = "def score(X, y):\n    open('needed.txt')\n    return X.var(axis=0)"
    grid = [*small_csv, *plugin("selector", "picky", source, "score"), "selector=picky,anova"]
    grid += ["k=3", "output=out", "report=false"]
    assert "selector picky failed: FileNotFoundError" in command(*grid, status=1).stderr
    Path("needed.txt").touch()
    assert "20 cached, 20 to compute" in command(*grid).stdout


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:-3000] + bytes(2000) + b[-1000:]],
)
def test_a_damaged_part_is_computed_again(run, caplog, damage):
    first = run(cache="cache")
    part = next(Path("cache").glob("*/*.npz"))
    part.write_bytes(damage(part.read_bytes()))
    assert_same_results(first, run(cache="cache"))
    assert "is damaged" in caplog.text


@pytest.mark.parametrize("fault", [ValueError, KeyError])
def test_a_fault_of_our_own_deletes_no_part(run, monkeypatch, fault):
    run(cache="cache")
    parts = set(Path("cache").glob("*/*.npz"))
    monkeypatch.setattr(Lookup, "match", Mock(side_effect=fault))
    with pytest.raises(fault):
        run(cache="cache")
    assert set(Path("cache").glob("*/*.npz")) == parts
