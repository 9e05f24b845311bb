"""The recommended procedure with its honest estimate, against `cv.glmnet` in ten outer folds.

Both are CPU seconds on one thread, in a warm process that already holds the values.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import gridrun
from gridrun.analysis import estimate
from scripts.benchmarks.process import header, row
from scripts.benchmarks.r import r_seconds
from scripts.studies.contest import DATA, TASKS, by_hand, read

NAMES = ("colon", "all_aml_3", "prostate", "er_tcga", "er_scanb")
OUTER_FOLDS = """
outer <- ave(seq_along(y), y, FUN = function(rows) seq_along(rows) %% 10)
for (fold in 0:9) {
  own <- y[outer != fold]
  fit <- cv.glmnet(X[outer != fold, ], own, alpha = 0.5, weights = as.vector(1 / table(own)[own]),
                   family = if (nlevels(y) > 2) "multinomial" else "binomial")
  predict(fit, X[outer == fold, ], s = "lambda.min")
}
"""


def seconds(X, y, report):
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        places = {"output": Path(folder, "out"), "cache": Path(folder, "cache")}
        cube = gridrun.run(X, y, workers=1, report=report, **places)
        if not report:
            estimate(cube)
        return time.process_time() - start


def main():
    header("Data", "Samples × genes", "gridrun", "With the report", "glmnet", "Ratios")
    for name in NAMES:
        X, y, _ = read(name, DATA)
        seconds(X, y, report=True)
        ours = [seconds(X, y, report) for report in (False, True)]
        logs = by_hand(X, TASKS[name].scale, np.ones(len(y), bool))
        theirs = r_seconds("glmnet", OUTER_FOLDS, logs, y)
        times = (f"{value:.1f} s" for value in (*ours, theirs))
        row(
            name,
            f"{len(X)} × {X.shape[1]:,}",
            *times,
            ", ".join(f"{theirs / t:.1f}×" for t in ours),
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
