"""The kinds of array that pass between modules, and helpers for any of them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]  # samples × genes and C-contiguous, unless a docstring says otherwise
Vector = NDArray[np.float64]
Indices = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Strings = NDArray[np.object_]  # fixed-width strings would cut long names
# For each array, its type and the names of its axes. Axes of one name have one length.
Layout = tuple[tuple[type, *tuple[str, ...]], ...]

_BLOCK = 2**16  # values


def fits(arrays: Sequence[Any], layout: Layout, **lengths: int) -> bool:
    """Check stored arrays, as kernels check no bounds. `lengths` are those of known axes."""
    return len(arrays) == len(layout) and all(
        (array.dtype == dtype or array.dtype.type is dtype is np.str_)
        and array.ndim == len(axes)
        and array.shape == tuple(map(lengths.setdefault, axes, array.shape))
        for array, (dtype, *axes) in zip(map(np.asarray, arrays), layout, strict=True)
    )


def row_spans(X: Matrix) -> Iterator[slice]:
    """A few rows at a time, so that passes and their temporaries stay in the CPU's cache."""
    step = max(_BLOCK // X.shape[1], 1)
    return (slice(start, start + step) for start in range(0, len(X), step))


def row_blocks(X: Matrix) -> Iterator[Matrix]:
    """Writable views of the `row_spans`."""
    return (X[span] for span in row_spans(X))


def zero_gaps(X: Matrix) -> None:
    """Set the missing values to 0, which `np.nan_to_num` does several times slower."""
    for block in row_blocks(X):
        block[np.isnan(block)] = 0
