"""Each sample's nearest neighbours in every class, by range-scaled Manhattan distance."""

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Indices, Matrix
from gridrun.kernels.jit import kernel, summing_kernel
from gridrun.kernels.nearest import offer
from gridrun.kernels.scaled import scale
from gridrun.preprocess.scaling import unit_range

# Tiles × samples × genes, padded with zeros. Single precision doubles the speed, and its error of
# 1e-7 is far below that of any measurement. Sums over tiles are kept in double precision.
Tiles = NDArray[np.float32]

_GENES = 768  # in a tile, at most: eight rows of them stay in the processor's first cache
_ROWS = 128  # compared at once, so that no samples × samples matrix is held
_CACHE_LINE = 64


def unit_tiles(X: Matrix, rows: Indices) -> Tiles:
    """`X[rows]` with each gene scaled to 0 to 1."""
    n_tiles = -(-X.shape[1] // _GENES)
    shape = (n_tiles, _round_up(len(rows), 4), _round_up(-(-X.shape[1] // n_tiles), 64))
    n_bytes = 4 * shape[0] * shape[1] * shape[2]
    memory = np.empty(n_bytes + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE  # a load across two lines takes twice as long
    tiles = memory[start : start + n_bytes].view(np.float32).reshape(shape)
    _fill(X, rows, tiles)
    return tiles


def _round_up(value: int, step: int) -> int:
    return value + -value % step


@kernel
def _fill(X: Matrix, rows: Indices, tiles: Tiles) -> None:
    n_tiles, n_rows, width = tiles.shape
    for tile in range(n_tiles):
        origin, factor = unit_range(X, rows, tile * width, (tile + 1) * width)
        for row in range(n_rows):
            out, n_filled = tiles[tile, row], len(origin) if row < len(rows) else 0
            values = X[rows[min(row, len(rows) - 1)], tile * width :]
            for gene in range(n_filled):
                out[gene] = scale(values[gene], gene, origin, factor)
            out[n_filled:].fill(0)


@kernel
def nearest_by_class(tiles: Tiles, y: Indices, k: int) -> tuple[Indices, Matrix]:
    """The rows (−1 where there are too few) and their distances, as samples × classes × k."""
    n_samples = len(y)
    shape = (n_samples, y.max() + 1, k)
    rows, distances = np.full(shape, -1), np.full(shape, np.inf)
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
    return rows, distances


@summing_kernel
def _overlaps(tiles: Tiles, first: int, n_first: int, second: int, height: int) -> Matrix:
    """Σ min(a, b) between two blocks of rows, four against four so the sums stay in registers."""
    out = np.zeros((height, height))
    # Multiplying by a 1 unknown at compile time makes each sum a multiply-add, which the processor
    # can run in parallel with the minima.
    one = np.float32(np.sign(height))
    for tile in range(len(tiles)):
        for i in range(0, n_first, 4):
            A = tiles[tile, first + i : first + i + 4]
            for j in range(0, i + 1 if second == first else _ROWS, 4):
                B = tiles[tile, second + j : second + j + 4]
                zero = np.float32(0)
                s0 = s1 = s2 = s3 = (zero, zero, zero, zero)
                for gene in range(tiles.shape[2]):
                    b = (B[0, gene], B[1, gene], B[2, gene], B[3, gene])
                    s0, s1 = _add_least(s0, A[0, gene], b, one), _add_least(s1, A[1, gene], b, one)
                    s2, s3 = _add_least(s2, A[2, gene], b, one), _add_least(s3, A[3, gene], b, one)
                for place in range(4):
                    out[i, j + place] += s0[place]
                    out[i + 1, j + place] += s1[place]
                    out[i + 2, j + place] += s2[place]
                    out[i + 3, j + place] += s3[place]
    return out


Four = tuple[np.float32, np.float32, np.float32, np.float32]


@summing_kernel
def _add_least(sums: Four, a: np.float32, b: Four, one: np.float32) -> Four:
    # A comparison is one instruction, unlike min(), which must mind NaN.
    return (
        sums[0] + one * (a if a < b[0] else b[0]),
        sums[1] + one * (a if a < b[1] else b[1]),
        sums[2] + one * (a if a < b[2] else b[2]),
        sums[3] + one * (a if a < b[3] else b[3]),
    )
