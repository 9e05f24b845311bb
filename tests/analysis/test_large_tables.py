"""What the report and a refit do, and hold, where the table is large."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import zarr

from gridrun.analysis import expression, genes
from gridrun.model import fit_panel
from gridrun.workflow import controls
from tests.helpers import planted


@pytest.mark.parametrize(("selector", "runs"), [("anova", False), (["anova", "none"], True)])
def test_all_genes_are_a_control_only_if_the_grid_has_them(run, monkeypatch, selector, runs):
    monkeypatch.setattr(controls, "_LARGE", 1000)
    data = planted(shift=3.0)
    cube = run(data.X, data.y, selector=selector, k=5, classifier="gnb", report=True)
    output = cube.encoding["output"]
    found = json.loads((output / "summary.json").read_text())["datasets"]["data"]["controls"]
    assert "random_genes" in found
    assert ("all_genes" in found) == runs
    assert ("all genes was left out" in (output / "report.html").read_text()) != runs


def test_blocks_of_genes_change_no_description(run, monkeypatch):
    data = planted(40, 100, n_classes=3, shift=1.5)
    data.X[:, 30:50] = 1
    groups = np.arange(40) // 2
    output = run(data.X, data.y, group=groups, k=20, classifier="gnb").encoding["output"]
    whole = genes(output)
    monkeypatch.setattr(expression, "_BLOCK", 200)
    pd.testing.assert_frame_equal(genes(output), whole, rtol=1e-3)


@pytest.mark.parametrize("step", [genes, fit_panel])
def test_the_table_is_held_once(run, monkeypatch, step):
    monkeypatch.setattr(expression, "_BLOCK", 2**17)
    monkeypatch.setattr("gridrun.analysis.significance._MOST_KEPT", 2**17)  # as for a large table
    monkeypatch.setattr("gridrun.analysis.significance._WORK", 0)  # the fewest shuffles
    random, y = np.random.default_rng(0), np.arange(1500) % 2
    X = random.normal(size=(1500, 3000)) + 0.3 * y[:, None]  # so that every gene is described
    output = run(X, y, k=5, classifier="gnb").encoding["output"]
    step(output)  # compiles
    tracemalloc.start()
    with zarr.config.set({"async.concurrency": 1}):  # or ten chunks are half of this table
        step(output)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * X.nbytes


@pytest.mark.parametrize(
    ("preprocess", "workers", "report", "copies"),
    [("minmax", 2, False, 1.4), ("minmax", 2, True, 2.2), ("zscore", 4, True, 5)],
)
def test_the_estimate_counts_the_copies_of_the_table(
    run, monkeypatch, preprocess, workers, report, copies
):
    monkeypatch.setattr("gridrun.grid.memory._DRAWING_BYTES", 0)
    estimates = []

    def estimate_and_stop(plan, _):
        estimates.append(plan.memory(workers, report))
        raise InterruptedError

    monkeypatch.setattr("gridrun.workflow.runner.needs_submitting", estimate_and_stop)
    for n_genes in (1000, 2000):
        table = {"option": "simulated", "n_samples": 1000, "n_genes": n_genes}
        with pytest.raises(InterruptedError):
            run(table, preprocess=preprocess, k=5, classifier="gnb")
    assert np.ptp(estimates) / 8e6 == pytest.approx(copies, rel=0.15)
