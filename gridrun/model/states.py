"""What the arrays are like that each of gridrun's preprocessing steps learns."""

import numpy as np

from gridrun.arrays import Indices
from gridrun.preprocess.base import State, Step
from gridrun.preprocess.depth import MedianRatio, Thin
from gridrun.preprocess.filters import GeneFilter
from gridrun.preprocess.imputation import ImputeMean
from gridrun.preprocess.impute_knn import ImputeKnn
from gridrun.preprocess.impute_svd import ImputeSvd
from gridrun.preprocess.logarithms import Log2, LogCpm
from gridrun.preprocess.quantiles import ToReference
from gridrun.preprocess.scaling import MinMax, ZScore

_VALUES, _MASK = (np.float64, "gene"), (np.bool_, "gene")
_VARYING, _THEIR_VALUES = (np.int64, "varying"), (np.float64, "varying")
# Each array's type, and its axes.
_LAYOUTS: dict[type[Step], list[tuple[type, *tuple[str, ...]]]] = {
    Log2: [],
    LogCpm: [_MASK],
    Thin: [],
    MedianRatio: [_VARYING, _THEIR_VALUES, _MASK],
    GeneFilter: [_MASK],
    ImputeMean: [_VALUES],
    MinMax: [_VALUES, _VALUES],
    ZScore: [_VALUES, _VALUES],
    ToReference: [_VARYING, _THEIR_VALUES],
    ImputeKnn: [(np.float64, "sample", "gene"), _VALUES, _VARYING],
    ImputeSvd: [
        _VALUES,
        _VARYING,
        (np.float64, "varying", "component"),
        (np.float64, "component"),
        _THEIR_VALUES,
        _THEIR_VALUES,
    ],
}


def is_sound(step: Step, state: State, n_samples: int, n_genes: int) -> bool:
    """Whether `state` is safe for the step's kernels, which check no bounds."""
    if step.foreign:
        return True
    (layout,) = (layout for kind, layout in _LAYOUTS.items() if isinstance(step, kind))
    lengths = {"sample": n_samples, "gene": n_genes}
    return len(state) == len(layout) and all(
        array.dtype == dtype
        and array.shape == tuple(map(lengths.setdefault, axes, array.shape))
        and array.ndim == len(axes)
        and (dtype is not np.int64 or are_genes(array, n_genes))
        for array, (dtype, *axes) in zip(state, layout, strict=True)
    )


def are_genes(columns: Indices, n_genes: int) -> bool:
    return bool(((columns >= 0) & (columns < n_genes)).all())


def goes_by_gene(step: Step) -> bool:
    """Whether the step can be applied to a few genes, with their part of each array."""
    return not (step.foreign or step.across_genes)
