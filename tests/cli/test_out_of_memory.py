"""A table that does not fit."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import gridrun
from gridrun.core.errors import InputError


@pytest.mark.parametrize(
    ("n_genes", "message"),
    [(60_000, "A table of about 600,000,000 values"), (49_990, "Out of mem")],
)
def test_the_command_says_so_in_one_line(n_genes, message, tmp_path):
    limited = ["sh", "-c", 'ulimit -v 3906250 && exec "$@"', "sh"]  # 4 GB
    table = ["dataset=simulated", "dataset.n_samples=10000", f"dataset.n_genes={n_genes}"]
    command = ["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-m", "gridrun", *table]
    done = subprocess.run([*limited, *command], cwd=tmp_path, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode and message in line and "more memory" in line


@pytest.mark.parametrize(("total", "subject"), [(1e3, "A table of about 400"), (1e6, "This grid")])
def test_python_gets_an_input_error(total, subject, monkeypatch, tmp_path):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=total))
    X, y = np.random.default_rng(0).normal(size=(20, 20)), np.arange(20) % 2
    with pytest.raises(InputError, match=f"{subject}.* GB of memory"):
        gridrun.run(X, y, output=tmp_path / "out", cache=tmp_path / "cache")
