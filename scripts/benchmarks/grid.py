"""The whole command against a hand-written scikit-learn loop, and against GridSearchCV.

python -m scripts.benchmarks grid [shipped] [default] [large] [lung] [searches] [agreement]

The first two need only the shipped data, and are what runs if no part is named.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

import gridrun as library
from scripts.benchmarks import baseline
from scripts.benchmarks.process import DATA, describe_machine, gridrun, header, measure, median, row
from tests.helpers import real_data

GRID = ["-m", "selector=anova,chi2,relieff", "preprocess=minmax", "report=false"]
LOOP_REPEATS = 200


def compare(names, repeats):
    """What the loop costs, and the cells on which the two agree."""
    files = [baseline.SHIPPED if name == "khan" else DATA / f"{name}.csv.xz" for name in names]
    grid = [*GRID, f"dataset={','.join(names)}", f"cv.repeats={repeats}"]
    with tempfile.TemporaryDirectory() as folder:
        gridrun(*grid, "output=out", folder=folder)  # also puts the kernels on disk
        theirs = measure(baseline.__file__, *files, "--repeats", repeats, folder=folder)
        accuracy = xr.open_zarr(Path(folder, "out/cube.zarr")).accuracy.values
        equal = np.isclose(accuracy, np.load(Path(folder, "accuracy.npy")))
    return theirs, equal


def speed(names, repeats):
    """The loop runs `LOOP_REPEATS`, and its time is scaled up. Those cells are compared."""
    header("Data", "Repeats", "Equal", "gridrun", "Memory", "Loop", "Ratio")
    theirs, equal = compare(names, LOOP_REPEATS)
    for count in repeats:
        ours = gridrun(*GRID, f"dataset={','.join(names)}", f"cv.repeats={count}")
        loop = theirs.seconds * count / LOOP_REPEATS
        times = f"{ours.seconds:.1f} s", f"{ours.megabytes:.0f} MB", f"{loop:.0f} s"
        row(", ".join(names), count, f"{equal.mean():.3%}", *times, f"{loop / ours.seconds:.1f}×")


def default():
    header("Command", "gridrun", "Loop", "Ratio")
    gridrun(*GRID)
    ours = median(lambda: gridrun(*GRID), 5).seconds
    theirs = median(lambda: measure(baseline.__file__), 5).seconds
    row(" ".join(GRID), f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×")


def searches():
    """Warm, in one process and on one worker: two selectors, on all_aml."""
    from dask_ml import model_selection as dask_ml
    from sklearn import model_selection as scikit_learn
    from sklearn.feature_selection import SelectKBest, chi2, f_classif
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import MinMaxScaler
    from threadpoolctl import threadpool_limits

    X, y = real_data("all_aml")
    classifiers = list(baseline.CLASSIFIERS.values())
    pipeline = Pipeline(
        [("scale", MinMaxScaler()), ("top", SelectKBest()), ("fit", classifiers[0])]
    )
    grid = {
        "top__score_func": [f_classif, chi2],
        "top__k": [round(ratio * X.shape[1]) for ratio in baseline.RATIOS],
        "fit": classifiers,
    }
    splits = scikit_learn.RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0)
    options = {"cv": splits, "refit": False}

    def ours():
        with tempfile.TemporaryDirectory() as folder:
            where = {"output": Path(folder, "out"), "cache": folder, "report": False}
            methods = {"preprocess": "minmax", "selector": ["anova", "chi2"]}
            library.run(X, y, repeats=5, workers=1, **methods, **where)

    contenders = {
        "gridrun.run": ours,
        "dask-ml": lambda: dask_ml.GridSearchCV(pipeline, grid, scheduler="sync", **options).fit(
            X, y
        ),
        "scikit-learn": lambda: scikit_learn.GridSearchCV(pipeline, grid, **options).fit(X, y),
    }
    header("1,000 cells", "Seconds")
    with threadpool_limits(1):
        for name, work in contenders.items():
            work()
            start = time.perf_counter()
            work()
            row(name, f"{time.perf_counter() - start:.2f}")


def agreement():
    header("Data", "Cells", "Differ", "Which")
    for path in sorted(DATA.glob("*.csv.xz")):
        name = path.name.removesuffix(".csv.xz")
        if np.isnan(real_data(name)[0]).any():  # the loop takes no missing values
            continue
        equal = compare([name], repeats=4)[1][0]
        which = {(int(s), int(c)) for s, _, c, _ in np.argwhere(~equal)}
        named = [f"{baseline.SELECTORS[s]} {list(baseline.CLASSIFIERS)[c]}" for s, c in which]
        row(name, equal.size, np.sum(~equal), ", ".join(sorted(named)))


if __name__ == "__main__":
    parts = {
        "shipped": partial(speed, ["khan"], [1000]),
        "large": partial(speed, ["colon", "all_aml_3", "mll"], [500, 1000]),
        "lung": partial(speed, ["lung_gordon"], [1000]),
    } | {part.__name__: part for part in (default, searches, agreement)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["shipped", "default"])
    arguments = parser.parse_args()
    describe_machine("dask-ml")
    for part in arguments.parts:
        parts[part]()
