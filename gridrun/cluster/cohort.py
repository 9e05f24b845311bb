"""Applying a fitted model to a large cohort, block by block."""

from collections.abc import Callable

import numpy as np

from gridrun.arrays import Matrix


def in_blocks(transform: Callable[[Matrix], Matrix], rows: Matrix, block: int) -> Matrix:
    """`transform(rows)`, through dask-ml's `ParallelPostFit`."""
    import dask.array
    from dask_ml.wrappers import ParallelPostFit
    from sklearn.preprocessing import FunctionTransformer

    blocks = dask.array.from_array(rows, chunks=(block, -1), name=False)
    wrapper = ParallelPostFit(FunctionTransformer(transform), transform_meta=np.empty((0, 0)))
    return wrapper.transform(blocks).compute(scheduler="threads")
