"""A grid of cells under a header, before anything is known of what they mean."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix, Strings
from gridrun.data import scan
from gridrun.data.limits import MAX_LINE, MAX_WORDS, check_size
from gridrun.data.streams import Text
from gridrun.errors import InputError

_SPELLINGS = np.array([""] * scan.MISSING + list(scan.MISSING_SPELLINGS), dtype=object)


def as_text(value: Any) -> str:
    """A value as a name or a label: 2.0 is "2", and a missing value is empty."""
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def strings(values: Iterable[Any]) -> Strings:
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
    kinds: scan.Bytes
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

    def _texts(self, line: Any, places: Indices, words: Strings) -> Strings:
        texts = _SPELLINGS[self.kinds[line]]
        unspelt = self.kinds[line] == scan.NUMBER
        unspelt[places] = False
        texts[unspelt] = strings(self.numbers[line][unspelt].tolist())
        texts[places] = words
        return texts


def read_cells(text: Text, header: Sequence[str], dialect: Dialect) -> Cells:
    """Read the rest of a text a block at a time, so that it is never all in memory."""
    width = len(header)
    marks = np.array([ord(mark) for mark in dialect], np.uint8)
    numbers, kinds = np.empty((0, width)), np.empty((0, width), np.uint8)
    words: list[str] = []
    places, lines = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    n_rows, unfinished = 0, b""
    while block := text.block():
        data = unfinished + block.encode()
        room = len(data) // width + 1  # every cell takes a byte at least
        if n_rows + room > len(numbers):
            capacity = int(1.2 * text.projected(n_rows)) + n_rows // 2 + room
            numbers, kinds = (_grown(array, n_rows, capacity) for array in (numbers, kinds))
        line, place = np.empty(room, np.int64), np.empty(len(data), np.int64)
        source, spelt = np.frombuffer(data, np.uint8), np.empty(len(data), np.uint8)
        rows, n_words, n_bytes, end, n_lines, misfit = scan.scan(
            source, marks, numbers[n_rows:], kinds[n_rows:], line, spelt, place
        )
        new_words = spelt[:n_bytes].tobytes().decode().split("\0")[:-1]
        if n_lines > rows:
            _check_quotes(new_words, dialect.delimiter, width)
        words += new_words
        places.append(place[:n_words] + n_rows * width)
        lines.append(line[:rows] + text.line)
        n_rows, unfinished = n_rows + rows, data[end:]
        text.line += n_lines
        if misfit:
            raise InputError(
                f"Line {text.line} has {misfit} cells where {width} are expected. "
                "Mend or remove it, or fetch the file again if it is cut short."
            )
        check_size(text.projected(n_rows * width))
        check_size(text.projected(len(words)), MAX_WORDS, "cells of text")
        if len(unfinished) > MAX_LINE // 4:
            break
    if unfinished:
        raise InputError(f"A quotation mark on line {text.line} is never closed.")

    spellings = np.array(words, dtype=object)
    word_rows, word_columns = np.divmod(np.concatenate(places), width)
    hard = kinds[word_rows, word_columns] == scan.HARD_NUMBER
    numbers[word_rows[hard], word_columns[hard]] = [
        float(word.replace(dialect.point, ".")) for word in spellings[hard]
    ]
    return Cells(
        strings(header),
        numbers[:n_rows],
        kinds[:n_rows],
        spellings,
        word_rows,
        word_columns,
        np.concatenate(lines),
    )


def _check_quotes(words: list[str], delimiter: str, width: int) -> None:
    """Two stray quotation marks would hide all the rows between them in one cell."""
    for word in words:
        if "\n" in word and word.count(delimiter) >= width - 1:
            raise InputError(f"The quotation mark before {word[:30]!r} is not closed on its line.")


def _grown(array: Any, n_rows: int, capacity: int) -> Any:
    grown = np.empty((capacity, array.shape[1]), array.dtype)
    grown[:n_rows] = array[:n_rows]
    return grown
