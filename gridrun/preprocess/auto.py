"""`preprocess=auto`: telling from the values what they are, and which steps they need."""

from typing import Any, Literal

import numpy as np

from gridrun.arrays import Matrix
from gridrun.preprocess.base import Step

Scale = Literal["counts", "linear", "logarithmic", "discrete levels"]
Steps = list[dict[str, Any]]  # each an option's name, under "option", and its parameters

_LARGEST_LOGARITHM = 40
_FEWEST_GENES = 10  # for a sample's median ratio to be steadier than its genes
_FEWEST_LINEAR_GENES = 50  # a smaller table may mix units, and have no common factor
_READS = 10  # fewer are mostly noise, as in edgeR's filter


class Auto(Step):
    """Stands for the steps that `steps_for` chooses, which take its place for each data set."""


def apparent_scale(X: Matrix) -> Scale:
    """What the values are. All that need no logarithm count as logarithmic."""
    rows = _some_rows(X)
    values = rows[~np.isnan(rows)]
    positive = values[values > 0]
    if not len(positive):
        return "logarithmic"
    whole = np.mean(positive == np.floor(positive))
    if whole == 1 and np.ptp(values) < 10:
        return "discrete levels"
    middle, high, top = np.quantile(positive, [0.5, 0.9, 0.999])
    large, low = top > _LARGEST_LOGARITHM, values.min()
    skewed = top > 3 * high or (large and positive.mean() > 1.2 * middle)
    if low < 0:  # background-corrected intensities reach much further up than down
        lopsided = large and skewed and np.quantile(values, 0.99) > -2 * np.quantile(values, 0.01)
        return "linear" if lopsided else "logarithmic"
    # Intensities may be whole too. They stop at a floor, or leap from 0 to their detection limit.
    cut_off = (low > 1 and _has_floor(values)) or (low == 0 and positive.min() > 100)
    # Estimated counts are whole for genes with unique reads, and have totals that no TPM has.
    totals = np.nansum(rows, axis=1)
    uneven = low == 0 and np.median(totals) > 2e6 and totals.std() > 0.1 * totals.mean()
    if (large or skewed) and (whole > 0.25 or uneven) and not cut_off:
        return "counts"
    return "linear" if skewed else "logarithmic"


def steps_for(X: Matrix, scale: Scale | None = None) -> Steps:
    """The steps that suit these values. They end in `minmax`, which every method can take."""
    scale = scale or apparent_scale(X)
    if scale == "counts" and X.shape[1] >= _FEWEST_GENES:
        steps = _for_counts(_some_rows(X))
    elif scale in ("counts", "linear"):
        steps = _for_linear(_some_rows(X), has_negatives=np.fmin.reduce(X, axis=None) < 0)
    else:
        steps = []
    return [*steps, {"option": "minmax"}]


def as_typed(steps: Steps) -> str:
    """The overrides that name these steps on the command line."""
    pairs = [pair for step in steps for pair in step.items()]
    parameters = [f"preprocess.{name}={value:g}" for name, value in pairs if name != "option"]
    return " ".join([f"preprocess={'+'.join(step['option'] for step in steps)}", *parameters])


def _for_counts(rows: Matrix) -> Steps:
    steps: Steps = [{"option": "thin"}, {"option": "median_ratio"}]
    # Where the shallowest samples reach the usual filter in few genes, as single cells do, it
    # would leave next to nothing.
    reaching, seen = ((rows >= least).sum(axis=1) for least in (_READS, 1))
    if np.quantile(reaching / np.maximum(seen, 1), 0.1) < 0.1:
        return [*steps, {"option": "log2"}]
    return [*steps, {"option": "filter_expression"}, {"option": "log2", "offset": _READS // 2}]


def _for_linear(rows: Matrix, has_negatives: bool) -> Steps:
    """The logarithm's offset is the level of the noise, whatever the unit."""
    # A floor is set after normalising. Divided again, it would mirror each sample's factor.
    normalise = rows.shape[1] >= _FEWEST_LINEAR_GENES and not _has_floor(rows)
    steps: Steps = [{"option": "median_ratio"}] if normalise else []
    positive = rows[rows > 0]
    noise = float(np.quantile(positive, 0.9)) / 50
    if has_negatives:
        noise = max(noise, np.median(-rows[rows < 0]) if (rows < 0).any() else 0)
        return [*steps, {"option": "log2", "floor": 0, "offset": _rounded(noise)}]
    if steps and np.mean(rows == 0) > 0.01:
        # In TPM and the like, a sample's lowest values are single reads, and so show its depth.
        lowest = [np.quantile(row[row > 0], 0.1) for row in rows if (row > 0).any()]
        one_read = np.quantile(lowest, 0.9)
        noise = min(max(noise, _READS * one_read), np.quantile(positive, 0.75))
        steps.append({"option": "filter_expression", "minimum": _rounded(noise)})
    return [*steps, {"option": "log2", "offset": _rounded(noise)}]


def _has_floor(values: np.ndarray) -> bool:
    low = np.nanmin(values)
    return bool(low > 0 and np.mean(values == low) > 0.02)


def _some_rows(X: Matrix) -> Matrix:
    """An even spread of about 200,000 values or more, in whole rows."""
    n_rows = max(200_000 // X.shape[1], 20)
    return X[np.linspace(0, len(X) - 1, min(n_rows, len(X))).astype(int)]


def _rounded(value: float) -> float:
    return float(f"{value:.1g}")
