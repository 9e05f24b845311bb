"""Taking rows and columns of a matrix, and transposing them, within its own memory."""

import numpy as np

from gridrun.arrays import Indices, Matrix

_BANDS = 10  # of rows, of which only one is copied at a time


def extract(numbers: Matrix, rows: Indices, columns: Indices, transpose: bool) -> Matrix:
    """`numbers[rows][:, columns]` for ascending indices, or its transpose. Destroys `numbers`."""
    memory, width = numbers.reshape(-1), len(columns)
    result, done = np.empty((width, 0)), 0
    for band in np.array_split(rows, _BANDS):
        end = done + len(band)
        values = numbers[np.ix_(band, columns)]
        if transpose:
            narrower, result = result, memory[: width * end].reshape(width, end)
            for row in reversed(range(width)):  # from the back, so that nothing is overwritten
                result[row, :done] = narrower[row]
            result[:, done:] = values.T
        else:
            result = memory[: end * width].reshape(end, width)
            result[done:] = values
        done = end
    return result
