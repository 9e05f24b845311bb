"""Timing peers that are written in R."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from scripts.benchmarks.timing import Absent

# R's clock ticks in milliseconds, so quick calls are timed in batches.
TIMER = """
suppressMessages(library({library}))
values <- readBin("{path}", "double", {n_samples} * ({n_genes} + 1))
table <- matrix(values, nrow = {n_samples}, byrow = TRUE)
X <- table[, -1, drop = FALSE]
y <- factor(table[, 1])
{setup}
work <- function() {{ {expression} }}
seconds <- function(calls) sum(system.time(for (call in seq_len(calls)) work())[1:2]) / calls
first <- seconds(1)
calls <- ceiling(0.1 / max(first, 0.001))
cat("", if (first > 2) first else min(replicate(if (first > 0.3) 1 else 3, seconds(calls))))
"""


def r_seconds(library, expression, X, y, setup=""):
    """Warm CPU seconds of an expression in the matrix `X` and the factor `y`, after `setup`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        np.column_stack([y, X]).astype(float).tofile(path)
        script = TIMER.format(
            library=library,
            path=path.as_posix(),
            n_samples=X.shape[0],
            n_genes=X.shape[1],
            setup=setup,
            expression=expression,
        )
        if r_version(library) == "absent":
            raise Absent(f"R's {library} is not installed")
        return float(_run(script).split()[-1])


@cache
def r_version(library):
    """The library's version, or "absent" without it or without R."""
    if shutil.which("Rscript") is None:
        return "absent"
    installed = f'nzchar(system.file(package = "{library}"))'
    return _run(f'cat(if ({installed}) format(packageVersion("{library}")) else "absent")')


def _run(script):
    command = ["Rscript", "--vanilla", "-"]
    return subprocess.run(
        command, input=script, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
