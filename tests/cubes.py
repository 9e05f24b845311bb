"""Opening and comparing cubes with xarray alone."""

from pathlib import Path

import xarray as xr

PENDING, DONE, FAILED, SKIPPED = range(4)


def opened(output, dataset=None):
    if isinstance(output, xr.Dataset):
        output = output.encoding["output"]
    group = dataset and f"datasets/{dataset}"
    return xr.open_zarr(Path(output) / "cube.zarr", group=group, chunks=None).load()


def assert_same_results(first, second):
    """Every number but the timings is the same to the last bit, in the root and in each group."""
    xr.testing.assert_equal(*(opened(cube).drop_vars("seconds") for cube in (first, second)))
    for name in opened(first).dataset.values:
        xr.testing.assert_equal(opened(first, name), opened(second, name))


# A score function that logs each call, so that tests can count the work done.
COUNTING_SELECTOR = """
import time
from sklearn.feature_selection import f_classif

def score(X, y, pause=0.0, power=1):
    with open("calls.txt", "a") as calls:
        calls.write("x")
    time.sleep(pause)
    return f_classif(X, y)[0] ** power
"""


def n_calls():
    return len(Path("calls.txt").read_text()) if Path("calls.txt").exists() else 0
