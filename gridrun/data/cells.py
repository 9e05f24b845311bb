"""A grid of cells under a header, before anything is known of what they mean."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix, Strings
from gridrun.data import scan
from gridrun.data.decimals import Bytes
from gridrun.data.limits import MAX_LINE, MAX_VALUES, MAX_WORDS, check_size
from gridrun.data.streams import Text
from gridrun.errors import InputError

_SPELLINGS = np.array([""] * scan.MISSING + list(scan.MISSING_SPELLINGS), dtype=object)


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


class Dialect(NamedTuple):
    delimiter: str = ","
    point: str = "."
    quote: str = '"'
    comment: str = "#"


@dataclass(frozen=True, eq=False)
class Cells:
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

    def without_indent(self) -> "Cells":
        """Without the empty columns to the left of the table."""
        start = 0
        while start + 1 < len(self.header) and not self.header[start]:
            if (self.kinds[:, start] != scan.MISSING).any():
                break
            start += 1
        inside = self.word_columns >= start
        return Cells(
            self.header[start:],
            np.ascontiguousarray(self.numbers[:, start:]),
            self.kinds[:, start:],
            self.words[inside],
            self.word_rows[inside],
            self.word_columns[inside] - start,
            self.lines,
        )

    def _texts(self, line: Any, places: Indices, words: Strings) -> Strings:
        texts = _SPELLINGS[self.kinds[line]]
        unspelt = self.kinds[line] == scan.NUMBER
        unspelt[places] = False
        texts[unspelt] = strings(self.numbers[line][unspelt].tolist())
        texts[places] = words
        return texts


def read_cells(text: Text, header: Sequence[str], dialect: Dialect) -> Cells:
    """Read the rest of a text a block at a time, so that it is never all in memory."""
    with ThreadPoolExecutor(2) as pool:
        reader = _Reader(text, len(header), dialect, pool)
        unfinished, block = b"", text.block().encode()
        while block and len(unfinished) < MAX_LINE // 4:
            # Starting a thread costs more than it saves once the file has all been read.
            following = pool.submit(text.block).result if text.share < 1 else text.block
            unfinished = reader.take(unfinished + block)
            block = following().encode()
    if unfinished:
        raise InputError(f"A quotation mark on line {text.line} is never closed.")

    numbers, kinds = reader.numbers[: reader.n_rows], reader.kinds[: reader.n_rows]
    words = np.array(reader.words, dtype=object)
    rows, columns = np.divmod(np.concatenate(reader.places), len(header))
    hard = kinds[rows, columns] == scan.HARD_NUMBER
    numbers[rows[hard], columns[hard]] = [float(w.replace(dialect.point, ".")) for w in words[hard]]
    lines = np.concatenate(reader.lines)
    return Cells(strings(header), numbers, kinds, words, rows, columns, lines)


class _Reader:
    """The rows that have been scanned so far, with room for more."""

    def __init__(self, text: Text, width: int, dialect: Dialect, pool: Executor) -> None:
        self.text, self.width, self.dialect, self.pool = text, width, dialect, pool
        self.numbers, self.kinds = np.empty((0, width)), np.empty((0, width), np.uint8)
        self.words: list[str] = []
        self.places, self.lines = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        self.n_rows = self.n_touched = 0
        self.touching: Future[None] | None = None
        self.spelt, self.place = np.empty(0, np.uint8), np.empty(0, np.int64)  # scratch for words

    def take(self, data: bytes) -> bytes:
        """Add the whole rows in `data`, and return what is left of it."""
        text, width, first = self.text, self.width, self.n_rows
        line = np.empty(len(data) // width + 1, np.int64)  # every cell takes a byte at least
        self._make_room(len(line))
        if len(data) > len(self.spelt):
            self.spelt = np.empty(2 * len(data), np.uint8)
            self.place = np.empty(2 * len(data), np.int64)
        marks = np.array([ord(mark) for mark in self.dialect], np.uint8)
        numbers, kinds = self.numbers[first:], self.kinds[first:]
        n_rows, n_words, n_bytes, end, n_lines, misfit = scan.scan(
            np.frombuffer(data, np.uint8), marks, numbers, kinds, line, self.spelt, self.place
        )

        words = self.spelt[:n_bytes].tobytes().decode().split("\0")[:-1]
        if n_lines > n_rows:
            _check_quotes(words, self.dialect.delimiter, width)
        self.words += words
        self.places.append(self.place[:n_words] + first * width)
        self.lines.append(line[:n_rows] + text.line)
        self.n_rows += n_rows
        text.line += n_lines
        if misfit:
            raise InputError(
                f"Line {text.line} has {misfit} cells where {width} are expected. "
                "Mend or remove it, or fetch the file again if it is cut short."
            )
        check_size(text.projected(self.n_rows * width))
        check_size(text.projected(len(self.words)), MAX_WORDS, "cells of text")
        return data[end:]

    def _make_room(self, room: int) -> None:
        if self.touching:
            self.touching.result()
        end, expected = self.n_rows + room, self.text.projected(self.n_rows)
        if end > len(self.numbers):
            # Memory that is never written costs nothing, so reserve generously.
            capacity = int(min(3 * expected, MAX_VALUES / self.width)) + room
            self.numbers = _grown(self.numbers, self.n_rows, capacity)
            self.kinds = _grown(self.kinds, self.n_rows, capacity)
            self.n_touched = 0
        if expected > self.n_rows + 4 * room:
            # The first write to a page is slow, so another thread does it ahead of the scan.
            ahead = self.numbers[max(end, self.n_touched) : end + room]
            self.touching = self.pool.submit(ahead.fill, 0.0)
            self.n_touched = max(self.n_touched, end + room)


def _check_quotes(words: list[str], delimiter: str, width: int) -> None:
    """Two stray quotation marks would hide all the rows between them in one cell."""
    for word in words:
        if "\n" in word and word.count(delimiter) >= width - 1:
            raise InputError(f"The quotation mark before {word[:30]!r} is not closed on its line.")


def _grown(array: Any, n_rows: int, capacity: int) -> Any:
    grown = np.empty((capacity, array.shape[1]), array.dtype)
    grown[:n_rows] = array[:n_rows]
    return grown
