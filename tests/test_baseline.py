"""The project's own scikit-learn loop, against which gridrun's speed is measured."""

import runpy
import subprocess
import sys

import numpy as np
import pytest

from scripts.benchmarks import baseline
from tests.helpers import KHAN, ROOT, planted, shared_file


def assert_every_cell_is_equal(run, X, y):
    cube = run(X, y, group="none", preprocess="minmax", selector=baseline.SELECTORS, repeats=2)
    assert list(cube.classifier) == list(baseline.CLASSIFIERS)
    np.testing.assert_allclose(cube.accuracy[0], baseline.accuracies(X, y, repeats=2))


def test_gridrun_equals_the_loop_on_the_shipped_data(run):
    assert_every_cell_is_equal(run, *baseline.read(KHAN))


def test_gridrun_equals_the_loop_with_a_constant_gene_and_a_small_class(run):
    data = planted(40, 300, n_classes=3, shift=1.0)
    data.X[:, 0] = 1
    assert_every_cell_is_equal(run, data.X, data.y)


def test_the_command_gives_the_same_cells_on_two_workers(tmp_path):
    command = [sys.executable, "-m", "scripts.benchmarks", "baseline", "--workers", "2"]
    subprocess.run([*command, "--output", tmp_path / "cells.npy"], cwd=ROOT, check=True)
    expected = baseline.accuracies(*baseline.read(KHAN))
    np.testing.assert_array_equal(np.load(tmp_path / "cells.npy"), [expected])


@pytest.mark.parametrize("name", ["colon", "all_aml_4"])
def test_the_loop_equals_an_independent_one(name):
    path = shared_file(f"data/benchmarks/{name}.csv.xz")
    expected = runpy.run_path(str(shared_file("baseline.py")))["score_dataset"](path, 1, 0, 1)
    np.testing.assert_array_equal(baseline.accuracies(*baseline.read(path)), expected)
