"""The types and shapes that stored arrays must have, since kernels check no bounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

# For each array, its type and the names of its axes. Axes of one name have one length.
Layout = tuple[tuple[type, *tuple[str, ...]], ...]


def fits(arrays: Sequence[Any], layout: Layout, **lengths: int) -> bool:
    """Whether `arrays` have this layout, given the `lengths` of the axes that are known."""
    return len(arrays) == len(layout) and all(
        (array.dtype == dtype or array.dtype.type is dtype is np.str_)
        and array.ndim == len(axes)
        and array.shape == tuple(map(lengths.setdefault, axes, array.shape))
        for array, (dtype, *axes) in zip(map(np.asarray, arrays), layout, strict=True)
    )
