"""Data for the tests: made up, or real and read in place."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gridrun.core.options import option_names, read_option, target_of
from gridrun.core.outcome import Classes, Number, Survival
from gridrun.core.samples import Samples
from gridrun.core.training import Training

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("GRIDRUN_SHARED", ROOT.parent / "shared"))
KHAN = ROOT / "gridrun/data/sources/shipped/khan.csv.xz"


def shared_file(relative):
    """The path of a file in the shared folder. Skips the test where it is absent."""
    if not (SHARED / relative).exists():
        pytest.skip(f"needs {relative}, which is kept outside the project: set GRIDRUN_SHARED")
    return SHARED / relative


def options_for(group, kind=Classes):
    """The names of the options that take this kind of outcome, and need nothing more."""
    targets = {name: target_of(read_option(group, name)) for name in option_names(group)}
    targets.pop("signature", None)
    return [name for name, target in targets.items() if issubclass(kind, target.outcomes)]


@cache
def real_data(name, folder="benchmarks"):
    """(X, y) of a real data set, read with pandas and not with gridrun. Do not write to them.

    Two need no shared folder: `khan`, and `khan_raw`, its EWS against the rest as intensities.
    """
    if name == "khan_raw":
        X, y = real_data("khan")
        return 500 * np.exp(X), (y == 1).astype(int)
    table = pd.read_csv(KHAN if name == "khan" else shared_file(f"data/{folder}/{name}.csv.xz"))
    X = np.ascontiguousarray(table.iloc[:, :-1].to_numpy(float)).copy()
    return X, np.unique(table.iloc[:, -1].astype(str), return_inverse=True)[1]


def planted(n_samples=60, n_genes=200, n_classes=2, n_informative=5, shift=2.0, seed=0):
    """Positive noise whose last `n_informative` genes differ between classes of unequal size."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n_samples) % (2 * n_classes + 1) % n_classes)
    X = random.normal(10, 1, (n_samples, n_genes))
    for gene in range(n_informative):
        X[y == gene % n_classes, n_genes - 1 - gene] += shift
    return Training.of(X, y, seed)


def training(X, time=None, event=None, target=None, cohort=None, seed=0):
    """From the keywords that `run` takes for survival or a number."""
    outcome = Survival(np.column_stack([time, event])) if target is None else Number(target)
    return Training(np.ascontiguousarray(X), Samples(outcome, cohort=cohort), seed)


def planted_outcome(kind, n_samples=120, n_genes=200, n_informative=5, effect=1.0, seed=0):
    """Noise whose last genes raise the hazard or the number, and `run`'s keywords for it."""
    random = np.random.default_rng(seed)
    X = random.normal(10, 1, (n_samples, n_genes))
    signal = effect * (X[:, n_genes - n_informative :] - 10).sum(axis=1)
    if kind == "number":
        return X, {"target": 50 + 3 * (signal + random.normal(size=n_samples))}
    death, censoring = random.exponential(np.exp(-signal)), random.exponential(3, n_samples)
    return X, {"time": np.minimum(death, censoring), "event": death < censoring}
