"""Taking rows and columns of a matrix, and transposing them, within its own memory.

A second matrix would double the peak, and fresh memory costs as much time as parsing does.
"""

from typing import Any

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix
from gridrun.jit import kernel

_BAND = 64  # rows that are moved together
_STRIP = 512  # columns that are copied together
_SMALL = 2_000_000  # values, below which a plain copy is as good


def extract(numbers: Matrix, rows: Indices, columns: Indices, transpose: bool) -> Matrix:
    """`numbers[rows][:, columns]` for ascending indices, or its transpose. Destroys `numbers`."""
    memory = numbers.reshape(-1)[: len(rows) * len(columns)]
    if transpose and (len(memory) < _SMALL or len(rows) < 16 * _BAND):
        return by_rows(_take(numbers, rows, columns).T)
    if transpose:
        return _transposed(numbers, rows, columns, memory)
    packed = memory.reshape(len(rows), len(columns))
    step = 1 + 2**15 // numbers.shape[1]
    for start in range(0, len(rows), step):  # every value moves towards the front
        packed[start : start + step] = _take(numbers, rows[start : start + step], columns)
    return packed


def by_rows(values: Any) -> Matrix:
    """A copy that lies row by row, of values that lie by column, in strips that stay in cache."""
    out = np.empty(values.shape)
    for start in range(0, values.shape[1], _STRIP):
        out[:, start : start + _STRIP] = values[:, start : start + _STRIP]
    return out


def _take(numbers: Matrix, rows: Indices, columns: Indices) -> Matrix:
    return numbers[as_slice(rows)][:, as_slice(columns)]


def as_slice(indices: Indices) -> Indices | slice:
    unbroken = len(indices) and indices[-1] - indices[0] == len(indices) - 1
    return slice(indices[0], indices[-1] + 1) if unbroken else indices


def _transposed(numbers: Matrix, rows: Indices, columns: Indices, memory: Matrix) -> Matrix:
    """Transpose each band of rows, then the order of the short runs that this leaves."""
    n_bands, width = len(rows) // _BAND, len(columns)
    banded = n_bands * _BAND
    rest = _take(numbers, rows[banded:], columns).T.copy()
    bands = memory[: banded * width].reshape(n_bands, width, _BAND)
    for band, members in zip(bands, rows[:banded].reshape(n_bands, _BAND), strict=True):
        band[:] = _take(numbers, members, columns).T
    _transpose_runs(bands.reshape(-1, _BAND), n_bands, np.zeros(n_bands * width, np.bool_))

    result, short = memory.reshape(width, len(rows)), bands.reshape(width, banded)
    for row in reversed(range(width)):  # spread the rows, to make room for the rest
        result[row, :banded] = short[row]
        result[row, banded:] = rest[row]
    return result


@kernel
def _transpose_runs(runs: Matrix, n_bands: int, moved: Mask) -> None:
    """Reorder runs from band by band to column by column, one cycle of moves at a time."""
    width = len(runs) // n_bands
    for start in range(len(runs)):
        place = start % width * n_bands + start // width
        while not moved[place]:
            moved[place] = True
            here, there = runs[start], runs[place]
            for index in range(len(here)):
                here[index], there[index] = there[index], here[index]
            place = place % width * n_bands + place // width
