"""A grid of cells under a header, before anything is known of what they mean."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridrun.arrays import Bytes, Indices, Mask, Matrix, Strings
from gridrun.core.errors import InputError

# The kinds of cell. Kind MISSING + i is spelt MISSING_SPELLINGS[i].
NUMBER, WORD, MISSING = range(3)
MISSING_SPELLINGS = (
    *("", "NA", "?", "NaN", "nan", "null", "NULL", "N/A", "n/a", "#N/A"),
    *("na", "NAN", "Null", "None", "<NA>", ".", "No Data"),
)
_SPELLINGS = np.array([""] * MISSING + list(MISSING_SPELLINGS), dtype=object)
_BANDS = 8  # of rows, of which `extract` copies only one at a time
_TILE = 100_000  # values, which stay in the processor's cache while they are turned


def as_text(value: Any) -> str:
    """A value as a name or a label: 2.0 is "2", and a missing value is empty."""
    if isinstance(value, (float, np.floating)):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        value = value.decode()
    return "" if value is None else str(value).strip()


def strings(values: Iterable[Any]) -> Strings:
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "fiu":
        distinct, places = np.unique(values + 0, return_inverse=True)  # the sum turns -0.0 into 0.0
        return np.array([as_text(value) for value in distinct], dtype=object)[places]
    return np.array([v.strip() if type(v) is str else as_text(v) for v in values], dtype=object)


@dataclass(frozen=True, eq=False)
class RawTable:
    header: Strings
    numbers: Matrix  # NaN where a cell is not a number
    kinds: Bytes
    words: Strings  # cells as they were written
    word_rows: Indices
    word_columns: Indices
    lines: Indices  # where each row is in the file

    def column(self, index: int) -> Strings:
        here = self.word_columns == index
        return self._texts(np.s_[:, index], self.word_rows[here], self.words[here])

    def row(self, index: int) -> Strings:
        here = self.word_rows == index
        return self._texts(np.s_[index], self.word_columns[here], self.words[here])

    def without_indent(self) -> "RawTable":
        """Without the empty columns to the left of the table."""
        start = 0
        while start + 1 < len(self.header) and not self.header[start]:
            if (self.kinds[:, start] != MISSING).any():
                break
            start += 1
        inside = self.word_columns >= start
        return RawTable(
            self.header[start:],
            np.ascontiguousarray(self.numbers[:, start:]),
            self.kinds[:, start:],
            self.words[inside],
            self.word_rows[inside],
            self.word_columns[inside] - start,
            self.lines,
        )

    def with_first(self, column: int) -> "RawTable":
        """With this column moved to the front."""
        order = np.r_[column, :column, column + 1 : len(self.header)]
        numbers, kinds = np.ascontiguousarray(self.numbers[:, order]), self.kinds[:, order]
        words = self.words, self.word_rows, order.argsort()[self.word_columns]
        return RawTable(self.header[order], numbers, kinds, *words, self.lines)

    def only(self, rows: Mask) -> "RawTable":
        here = rows[self.word_rows]
        word_rows = (rows.cumsum() - 1)[self.word_rows[here]]
        words = self.words[here], word_rows, self.word_columns[here]
        return RawTable(self.header, self.numbers[rows], self.kinds[rows], *words, self.lines[rows])

    def check_numbers(self, rows: Mask, columns: Mask) -> None:
        """Refuse any of these cells that is neither a number nor missing."""
        row, column = self.word_rows, self.word_columns
        stray = np.flatnonzero(rows[row] & columns[column] & (self.kinds[row, column] == WORD))
        if len(stray):
            row, column, word = row[stray[0]], column[stray[0]], self.words[stray[0]]
            name = "" if columns[0] else f" ({self.column(0)[row]})"
            others = f", like {len(stray) - 1} more" if len(stray) > 1 else ""
            raise InputError(
                f"{word[:40]!r} in row {self.lines[row]}{name}, column {self.header[column]!r}, is "
                f"not a finite number{others}. Correct it, leave the cell empty, or name a row or "
                "column that is not expression in dataset.ignore."
            )

    def extract(self, rows: Mask, columns: Mask, transpose: bool) -> Matrix:
        """The chosen cells, which must be numbers or missing. This overwrites `numbers`."""
        self.check_numbers(rows, columns)
        return extract(self.numbers, np.flatnonzero(rows), np.flatnonzero(columns), transpose)

    def _texts(self, line: Any, places: Indices, words: Strings) -> Strings:
        texts = _SPELLINGS[self.kinds[line]]
        unspelt = self.kinds[line] == NUMBER
        unspelt[places] = False
        texts[unspelt] = strings(self.numbers[line][unspelt].tolist())
        texts[places] = words
        return texts


def extract(numbers: Matrix, rows: Indices, columns: Indices, transpose: bool) -> Matrix:
    """`numbers[rows][:, columns]` for ascending indices, or its transpose. Destroys `numbers`."""
    memory, width, step = numbers.reshape(-1), len(columns), 1 + _TILE // numbers.shape[1]
    if not transpose:
        result = memory[: len(rows) * width].reshape(len(rows), width)
        for at in range(0, len(rows), step):
            result[at : at + step] = numbers[rows[at : at + step]].take(columns, axis=1)
        return result
    bands = np.array_split(rows, _BANDS)
    result, spare = np.empty((width, 0)), np.empty((width, len(bands[0])))
    for band in bands:
        values, done = spare[:, : len(band)], result.shape[1]
        for at in range(0, len(band), step):
            values[:, at : at + step] = numbers[band[at : at + step]].T[columns]
        end = done + len(band)
        narrower, result = result, memory[: width * end].reshape(width, end)
        for row in reversed(range(width)):  # from the back, so that nothing is overwritten
            result[row, :done] = narrower[row]
        result[:, done:] = values
    return result
