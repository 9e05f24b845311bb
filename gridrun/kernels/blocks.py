"""Going through a matrix a few rows at a time, so that several passes stay in the cache."""

from collections.abc import Iterator

from gridrun.arrays import Matrix

_BLOCK = 2**16  # values


def row_blocks(X: Matrix) -> Iterator[Matrix]:
    """Views of `X`, so that writing to one changes it."""
    step = max(_BLOCK // X.shape[1], 1)
    return (X[start : start + step] for start in range(0, len(X), step))
