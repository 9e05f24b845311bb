"""Sorting each row of a matrix in linear time."""

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.kernels.jit import kernel


def sort_rows(X: Matrix) -> tuple[Matrix, Indices]:
    """Each row's values in ascending order, and the columns that they came from. It is stable."""
    # A radix sort in single precision is nearly right, and an insertion sort finishes it.
    with np.errstate(over="ignore"):
        keys = np.abs(X - X.min(axis=1, keepdims=True, initial=np.inf), dtype=np.float32)
    ascending, order, finished = _sort_rows(X, keys.view(np.uint32))
    for row in np.flatnonzero(~finished):
        order[row] = np.argsort(X[row], kind="stable")
        ascending[row] = X[row, order[row]]
    return ascending, order


@kernel
def _sort_rows(X: Matrix, keys: NDArray[np.uint32]) -> tuple[Matrix, Indices, Mask]:
    n_rows, size = X.shape
    ascending, order = np.empty((n_rows, size)), np.empty((n_rows, size), np.int64)
    finished = np.empty(n_rows, np.bool_)
    for row in range(n_rows):
        _radix_order(keys[row], order[row])
        finished[row] = _insert(X[row], order[row], ascending[row])
    return ascending, order, finished


@kernel
def _radix_order(keys: NDArray[np.uint32], order: Indices) -> None:
    size = len(keys)
    items, spare = np.empty(size, np.uint64), np.empty(size, np.uint64)
    seats = np.zeros((4, 256), np.uint32)
    for column in range(size):
        key = np.int64(keys[column])
        items[column] = (key << 32) | column
        for byte in range(4):
            seats[byte, (key >> (8 * byte)) & 255] += 1
    for byte in range(4):
        seat, taken = seats[byte], 0
        for value in range(256):
            seat[value], taken = taken, taken + seat[value]
        for item in items:
            digit = (np.int64(item) >> (32 + 8 * byte)) & 255
            spare[seat[digit]] = item
            seat[digit] += 1
        items, spare = spare, items
    for place in range(size):
        order[place] = np.int64(items[place]) & 0xFFFFFFFF


@kernel
def _insert(values: Vector, order: Indices, ascending: Vector) -> bool:
    """Insertion sort from a nearly right `order`. Gives up rather than take quadratic time."""
    moves_left = 8 * len(values)
    for end in range(len(values)):
        column, place = order[end], end
        while place > 0 and ascending[place - 1] > values[column]:
            ascending[place], order[place] = ascending[place - 1], order[place - 1]
            place -= 1
        ascending[place], order[place] = values[column], column
        moves_left -= end - place
        if moves_left < 0:
            return False
    return True
