"""A grid that takes many tiles, parts and batches gives what one that takes a single one gives."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import zarr

from gridrun import analysis
from gridrun.analysis.results import Cube
from gridrun.cluster.local import Threads
from gridrun.grid import tally, tiles
from gridrun.store.cube import write_region
from gridrun.workflow import answer, runner
from tests.cubes import DONE, FAILED, SKIPPED, assert_same_results, opened
from tests.helpers import planted

DATA = planted(24, 30, n_classes=3, shift=1.2)


def cut_small(monkeypatch, n_bytes):
    monkeypatch.setattr(tiles, "TILE_BYTES", n_bytes)
    monkeypatch.setattr("gridrun.cluster.batching.PART_BYTES", n_bytes)
    monkeypatch.setattr("gridrun.analysis.chunks.BATCH_BYTES", n_bytes)
    monkeypatch.setattr("gridrun.analysis.results._MOST_BYTES_KEPT", n_bytes)
    monkeypatch.setattr("gridrun.analysis.bootstrap._AT_ONCE", 3)
    monkeypatch.setattr("gridrun.metrics.trials._MOST_LISTED", 100)


@pytest.fixture
def plans(monkeypatch):
    """The plans of the runs so far."""
    made, make = [], runner.make_plan
    monkeypatch.setattr(runner, "make_plan", lambda *a: made.append(make(*a)) or made[-1])
    return made


def test_tiles_give_the_same_cube_and_no_chunk_has_two_writers(run, monkeypatch):
    def picky(X, y):
        assert len(y) != 19
        return X.var(axis=0)

    simulated = {"option": "simulated", "n_samples": 20, "n_genes": 25, "n_informative": 5}
    datasets = {"a": (DATA.X, DATA.y), "b": simulated}
    grid = {"selector": ["anova", "none", picky], "k": [28, 2, 7], "classifier": "gnb"}
    grid |= {"repeats": 2, "workers": 1}
    whole = run(datasets, **grid)
    assert set(np.unique(whole.status)) == {DONE, FAILED, SKIPPED}

    chunks = []

    def spy(draft, group, region, values):
        before = set(draft.glob(f"{group}/*/c/**/*".lstrip("/")))
        stamps = {path: path.stat().st_ino for path in before if path.is_file()}
        write_region(draft, group, region, values)
        assert all(path.stat().st_ino == stamp for path, stamp in stamps.items())
        chunks.append(group)

    cut_small(monkeypatch, 1500)
    for module in (tiles, tally):
        monkeypatch.setattr(module, "write_region", spy)
    assert_same_results(whole, run(datasets, **grid))  # from the first run's parts
    assert min(map(chunks.count, ["", "datasets/a", "datasets/b"])) > 5


@pytest.mark.parametrize(
    ("metric", "cv", "redrawn"),
    [
        ("balanced_accuracy", "holdout", False),
        ("mcc", "stratified", False),
        ("auc", "stratified", False),
        ("accuracy", "stratified", True),
    ],
)
def test_the_analysis_is_the_same_by_chunks(run, monkeypatch, plans, metric, cv, redrawn):
    simulated = {"option": "simulated", "n_samples": 20, "n_genes": 30, "n_informative": 3}
    grid = {"selector": ["anova", "none", "random"], "k": [1, 3, 9], "classifier": ["gnb", "knn"]}
    grid |= {"metric": metric, "cv": cv, "repeats": 21 if redrawn else 8, "workers": 1}

    def answers():
        cube = run(simulated if redrawn else (DATA.X, DATA.y), **grid)
        results = Cube(cube).results()
        (scored,) = plans[-1].tallies.values()
        np.testing.assert_allclose(scored.scores.ravel(), results.scores, atol=1e-11)
        tables = "rivals", "confusion", "misclassified", "genes", "overlap"
        numbers = [*analysis.estimate(results)[1:], *analysis.estimate(cube.sel(k=[9, 1]))[1:]]
        numbers += [*results.scores, *results.candidates, *analysis.stability(results)]
        return results, numbers, [getattr(analysis, name)(results) for name in tables]

    _, numbers, tables = answers()
    cut_small(monkeypatch, 8000)
    results, chunked_numbers, chunked_tables = answers()
    assert results.chunked("predicted").step < len(results.test_fold)
    assert results.trials.abridged == (metric != "auc")
    np.testing.assert_allclose(chunked_numbers, numbers, atol=1e-9)
    for ours, theirs in zip(chunked_tables, tables, strict=True):
        pd.testing.assert_frame_equal(ours, theirs)


def test_ten_times_the_cells_take_little_more_memory(run, monkeypatch):
    cut_small(monkeypatch, 2**19)
    monkeypatch.setattr("gridrun.api._MOST_BYTES_LOADED", 1000)
    grid = {"k": range(1, 31), "classifier": ["gnb", "knn"], "workers": 1}
    run(DATA.X, DATA.y, **grid)  # imports and compiles
    peaks = []
    for repeats in (15, 150):
        tracemalloc.start()
        with zarr.config.set({"async.concurrency": 1}):
            cube = run(DATA.X, DATA.y, **grid, repeats=repeats, seed=repeats)
            analysis.estimate(cube)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]  # the results alone would be 12 MB
    assert cube.accuracy.equals(opened(cube).accuracy)


def test_a_cache_that_is_deleted_during_the_run_is_filled_again(run, monkeypatch):
    write, doomed = runner.write_cube, ["cache"]

    def too_late(*arguments):
        while doomed:
            shutil.rmtree(doomed.pop())
        write(*arguments)

    expected = run(k=3, classifier="gnb")
    monkeypatch.setattr(runner, "write_cube", too_late)
    assert_same_results(expected, run(k=3, classifier="gnb", cache="cache", output="out"))
    assert [path.name for path in Path("out").iterdir()] == ["cube.zarr"]


def test_data_sets_get_the_same_answers_from_workers(run, monkeypatch):
    monkeypatch.setattr("gridrun.report.writing.MOST_DRAWN", 0)
    datasets = {str(n): (planted(20, 30, n_classes=3, seed=n).X, DATA.y[:20]) for n in range(2)}

    def report():
        output = run(datasets, k=3, classifier="gnb", report=True).encoding["output"]
        files = {path.name: path.read_text() for path in output.glob("tables/*")}
        return json.loads((output / "summary.json").read_text()), files

    monkeypatch.setattr(answer, "MOST_BYTES_SENT", 0)
    in_the_driver = report()
    assert "random_genes" in in_the_driver[0]["datasets"]["1"]["controls"]
    monkeypatch.setattr(answer, "MOST_BYTES_SENT", 1e9)
    monkeypatch.setattr(answer, "_MANY", 2)
    assert report() == in_the_driver


def test_a_queue_is_told_of_all_the_cells_of_permutations_and_nested(run, monkeypatch):
    computed, compute, start = [], Threads.compute, runner.all_work

    def count(self, pieces, deliver):
        computed.append({piece.block.study.label for piece in pieces})
        compute(self, pieces, deliver)

    def ahead(plan, settings):  # as a job array would
        work = start(plan, settings)
        with settings.cluster.start(work, runner.Sandbox.new(), None) as workers:
            runner.compute(work, workers, False)
        monkeypatch.setattr(Threads, "compute", count)
        return work

    monkeypatch.setattr("gridrun.cluster.local.Local.queued", True)
    monkeypatch.setattr("gridrun.report.writing.MOST_DRAWN", 0)
    monkeypatch.setattr(runner, "all_work", ahead)
    cube = run(k=[2, 5], classifier="gnb", permutations=3, nested=True, report=True)
    found = json.loads((cube.encoding["output"] / "summary.json").read_text())["datasets"]["data"]
    assert {"permutation", "nested"} <= found["controls"].keys()
    assert set.union(*computed) == {"data"}  # only the baselines, which follow the results
