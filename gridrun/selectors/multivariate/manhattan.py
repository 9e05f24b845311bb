"""Each sample's nearest neighbours in every class, by range-scaled Manhattan distance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel, summing_kernel
from gridrun.kernels.lanes import LINE, aligned_empty
from gridrun.kernels.nearest import offer
from gridrun.kernels.scaled import Scaled, scale
from gridrun.preprocess.scaling import unit_range

# Tiles × samples × genes, padded with zeros. Single precision doubles the speed, and its error of
# 1e-7 is far below that of any measurement. Sums over tiles are kept in double precision.
Tiles = NDArray[np.float32]
# Floats from 0 up sort as their bits do, and a processor compares integers faster.
Bits = NDArray[np.int32]

_GENES = 736  # in a tile, at most: six rows of them stay in the processor's first cache
_ROWS = 128  # compared at once, so that no samples × samples matrix is held
STRIDE = 2 * LINE // 4  # genes


def unit_tiles(train: Training) -> Tiles:
    """The training rows, with each gene scaled to 0 to 1."""
    X, rows = train.unscaled
    n_tiles = -(-X.shape[1] // _GENES)
    # An odd number of strides spreads a gene's values over the cache's sets.
    width = STRIDE * (-(-X.shape[1] // (n_tiles * STRIDE)) | 1)
    tiles = aligned_empty((-(-X.shape[1] // width), len(rows) + -len(rows) % 4, width), np.float32)
    tiles[:, len(rows) :] = tiles[-1] = 0  # the padding
    if isinstance(source := train.source, Scaled):
        _fill(X, rows, source.origin, source.factor, tiles)
    else:
        _fill(X, rows, *unit_range(X, rows), tiles)
    return tiles


@kernel
def _fill(X: Matrix, rows: Indices, origin: Vector, factor: Vector, tiles: Tiles) -> None:
    width = tiles.shape[2]
    for tile in range(len(tiles)):
        genes = slice(tile * width, (tile + 1) * width)
        origins, factors = origin[genes], factor[genes]
        for row in range(len(rows)):
            values = X[rows[row]][genes]
            for gene in range(len(values)):
                tiles[tile, row, gene] = scale(values[gene], gene, origins, factors)


def nearest_by_class(tiles: Tiles, y: Indices, k: int) -> tuple[Indices, Matrix]:
    """The rows (−1 where there are too few) and their distances, as samples × classes × k."""
    shape = (len(y), y.max() + 1, k)
    rows, distances = np.full(shape, -1), np.full(shape, np.inf)
    _find_nearest(tiles.view(np.int32), y, rows, distances)
    return rows, distances


@kernel
def _find_nearest(tiles: Bits, y: Indices, rows: Indices, distances: Matrix) -> None:
    n_samples, _, k = rows.shape
    height = min(_ROWS, tiles.shape[1])
    sums = np.empty(n_samples)
    for first in range(0, n_samples, _ROWS):
        n_first = min(_ROWS, n_samples - first)
        own = _overlaps(tiles, first, n_first, first, height)
        for i in range(n_first):
            sums[first + i] = own[i, i]
        # Blocks are visited in order, so of two equally near rows the earlier is kept.
        for second in range(0, first + 1, _ROWS):
            overlaps = own if second == first else _overlaps(tiles, first, n_first, second, height)
            for i in range(first, first + n_first):
                for j in range(second, min(i, second + _ROWS)):
                    # |a − b| = a + b − 2 min(a, b), and a minimum is the cheaper instruction.
                    distance = sums[i] + sums[j] - 2 * overlaps[i - first, j - second]
                    if distance < distances[i, y[j], k - 1]:
                        offer(distances[i, y[j]], rows[i, y[j]], distance, j)
                    if distance < distances[j, y[i], k - 1]:
                        offer(distances[j, y[i]], rows[j, y[i]], distance, i)


@summing_kernel
def _overlaps(tiles: Bits, first: int, n_first: int, second: int, height: int) -> Matrix:
    """Σ min(a, b) between two blocks of rows, four against two so the sums stay in registers."""
    out = np.zeros((height, height))
    for tile in range(len(tiles)):
        for i in range(0, n_first, 4):
            A = tiles[tile, first + i : first + i + 4]
            for j in range(0, i + 4 if second == first else _ROWS, 2):
                B = tiles[tile, second + j : second + j + 2]
                zero = np.float32(0)
                left = right = (zero, zero, zero, zero)
                for gene in range(tiles.shape[2]):
                    a = (A[0, gene], A[1, gene], A[2, gene], A[3, gene])
                    left, right = _add_least(left, a, B[0, gene]), _add_least(right, a, B[1, gene])
                for place in range(4):
                    out[i + place, j] += left[place]
                    out[i + place, j + 1] += right[place]
    return out


@summing_kernel
def _add_least(sums: Any, a: Any, b: np.int32) -> Any:
    return (
        sums[0] + np.int32(a[0] if a[0] < b else b).view(np.float32),
        sums[1] + np.int32(a[1] if a[1] < b else b).view(np.float32),
        sums[2] + np.int32(a[2] if a[2] < b else b).view(np.float32),
        sums[3] + np.int32(a[3] if a[3] < b else b).view(np.float32),
    )
