"""Whole studies with each kind of outcome and option, at four shapes.

python -m scripts.benchmarks features [--shapes 0 1 2 3] [--only survival ...] [--command]

A row has the seconds of the run with its report, and of the panel and its predictions. They go
through Python in this process, or with `--command` through the command line, from a Parquet file.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import gridrun as library
from gridrun.model import fit_panel, predict
from scripts.benchmarks.process import SHAPES, describe_machine, gridrun, header, row

FEATURES = {
    "classes": {"label": "response"},
    "auc": {"label": "response", "metric": "auc"},
    "covariates": {"label": "response", "covariates": ["age", "stage"]},
    "cohorts": {"label": "response", "cohort": "study"},
    "learning_curve": {"label": "response", "learning_curve": True},
    "survival": {"time": "os_months", "event": "os_status"},
    "number": {"target": "ic50"},
}
_OF_THE_RUN = ("metric", "learning_curve")


def patients(n_samples, n_genes):
    """Twenty genes follow one hidden trait, which drives every outcome."""
    random = np.random.default_rng(0)
    trait, study = random.normal(size=n_samples), np.arange(n_samples) % 3
    X = random.normal(8, 1, (n_samples, n_genes))
    X[:, :20] += 0.7 * trait[:, None]
    noisy = trait + random.normal(size=n_samples)
    death, leaving = random.exponential(np.exp(-trait)), random.exponential(2, n_samples)
    fields = {
        "response": np.where(noisy > 0, "yes", "no"),
        "age": random.normal(60, 10, n_samples) + 3 * trait,
        "stage": random.choice(["I", "II", "III"], n_samples),
        "study": np.array(list("abc"))[study],
        "os_months": 30 * np.minimum(death, leaving),
        "os_status": np.where(death < leaving, "Dead", "Alive"),
        "ic50": noisy,
    }
    return pd.concat([pd.DataFrame(X).add_prefix("G"), pd.DataFrame(fields)], axis=1)


def in_python(table, options, folder):
    start = time.perf_counter()
    library.run(table, **options, output=folder / "out", cache=folder / "cache")
    assert (folder / "out/report.html").exists()
    middle = time.perf_counter()
    predict(fit_panel(folder / "out"), table)
    return middle - start, time.perf_counter() - middle


def by_command(table, options, folder):
    table.to_parquet(folder / "table.parquet")
    keys = [
        f"{'' if key in _OF_THE_RUN else 'dataset.'}{key}={value}" for key, value in options.items()
    ]
    run = gridrun("dataset=file", "dataset.path=table.parquet", *keys, "output=out", folder=folder)
    panel = gridrun("panel", "out", folder=folder)
    (model,) = folder.glob("out/panels/*.npz")
    return run.seconds, panel.seconds + gridrun("predict", model, "table.parquet", folder=folder)[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, nargs="+", default=range(len(SHAPES)))
    parser.add_argument("--only", nargs="+", default=FEATURES)
    parser.add_argument("--command", action="store_true")
    flags = parser.parse_args()
    logging.disable(logging.WARNING)
    describe_machine()
    header("Samples × genes", "Study", "Run", "Panel and predict")
    for shape in (SHAPES[number] for number in flags.shapes):
        table = patients(*shape)
        for name in flags.only:
            with tempfile.TemporaryDirectory() as folder:
                timed = by_command if flags.command else in_python
                seconds = timed(table, FEATURES[name], Path(folder))
            row("{:,} × {:,}".format(*shape), name, *(f"{value:.1f}" for value in seconds))
