"""The elastic net's path beside glmnet, adelie and skglm, in warm CPU seconds on one thread.

python -m scripts.benchmarks.elastic_net PYTHON

PYTHON has adelie and skglm, which need a NumPy of their own. R with glmnet is on the PATH.

All get the same standardised genes, class weights and 99 penalties. A solver's gap is its worst
relative excess over the least objective that any run reached. Each peer is shown at its default
tolerance, and at the quickest power of ten whose gap is no more than gridrun's.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"  # before any of them is loaded

import numpy as np  # noqa: E402
from scipy.io import mmread  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402

from gridrun.classifiers.elastic_path import SHARES, elastic_path  # noqa: E402
from gridrun.core.training import Training  # noqa: E402
from scripts.benchmarks.elastic_objective import L1_RATIO, objectives  # noqa: E402
from scripts.benchmarks.process import describe_machine, header, row  # noqa: E402
from scripts.benchmarks.r import r_version  # noqa: E402
from scripts.benchmarks.timing import SHAPES, cpu_seconds, synthetic  # noqa: E402

GLMNET = Path(__file__).with_name("elastic_glmnet.R")
POWERS = (6, 7, 8, 9, 10, 12)  # of glmnet's tolerance, whose default is 1e-7


class Run(NamedTuple):
    solver: str
    is_default: bool
    seconds: float
    objectives: np.ndarray


def problem(shape, n_classes):
    """The other benchmarks' data. For four classes, a shift in other genes splits each in two."""
    X, y = synthetic(*shape)
    if n_classes == 4:
        other, half = synthetic(*shape, seed=1)
        X[:, 1::50], y = other[:, ::50], 2 * y + half
    weights = 1 / (n_classes * np.bincount(y)[y])
    Z = StandardScaler().fit_transform(X, sample_weight=weights)
    entry = np.abs((np.eye(n_classes)[y].T * weights) @ Z).max()
    return {"Z": Z, "y": y, "weights": weights, "penalties": entry * SHARES / L1_RATIO}


def run_gridrun(Z, y, weights, penalties):
    """Unlike the peers, it is not told that the genes are standardised."""

    def work():
        return list(elastic_path(Training.of(Z, y), L1_RATIO))

    def spread(step):
        coefficients = np.zeros((len(step.intercepts), Z.shape[1]))
        coefficients[:, step.genes] = step.weights.T
        return step.intercepts, coefficients

    reached = objectives(map(spread, work()), Z, y, weights, penalties)  # compiles
    return Run("gridrun", True, cpu_seconds(work), reached)


def run_glmnet(Z, y, weights, penalties):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "problem")
        np.concatenate([[*Z.shape, len(penalties)], Z.T.ravel(), y, weights, penalties]).tofile(
            file
        )
        times = subprocess.check_output(["Rscript", GLMNET, file, *map(str, [L1_RATIO, *POWERS])])
        for power, seconds in zip(POWERS, times.split(), strict=True):
            models = mmread(f"{file}{power}.mtx").T.toarray()
            models = models.reshape(-1, len(penalties), 1 + Z.shape[1]).swapaxes(0, 1)
            path = [(model[:, 0], model[:, 1:]) for model in models]
            reached = objectives(path, Z, y, weights, penalties)
            yield Run(f"glmnet {r_version('glmnet')}", power == 7, float(seconds), reached)


def run_others(python, problems):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{place}.npz") for place in range(len(problems))]
        for file, arrays in zip(files, problems, strict=True):
            np.savez(file, **arrays)
        output = subprocess.check_output([python, "-m", "scripts.benchmarks.elastic_peers", *files])
    return [[Run(*run) for run in runs] for runs in json.loads(output)]


def report(label, ours, peers):
    least = np.min([run.objectives for run in [ours, *peers]], axis=0)

    def gap(run):
        return (run.objectives / least - 1).max()

    def cell(runs):
        if not runs:
            return "none"
        run = min(runs, key=lambda run: run.seconds)
        return f"{1000 * run.seconds:,.1f} ms, {gap(run):.0e}, {run.seconds / ours.seconds:.1f}×"

    for solver in dict.fromkeys(run.solver for run in peers):
        runs = [run for run in peers if run.solver == solver]
        as_close = cell([run for run in runs if gap(run) <= gap(ours)])
        row(label, cell([ours]), solver, as_close, cell([run for run in runs if run.is_default]))


def main(python):
    describe_machine()
    header("Problem", "gridrun", "Peer", "As close", "At its default tolerance")
    for n_classes in (2, 4):
        problems = [problem(shape, n_classes) for shape in SHAPES]
        others = run_others(python, problems) if n_classes == 2 else [[]] * len(SHAPES)
        for shape, arrays, runs in zip(SHAPES, problems, others, strict=True):
            label = f"{shape[0]} × {shape[1]:,}, {n_classes} classes"
            report(label, run_gridrun(**arrays), [*run_glmnet(**arrays), *runs])


if __name__ == "__main__":
    main(*sys.argv[1:])
