"""The rows of delimited text, as cells. The csv module undoes quoting, and Arrow reads numbers.

The CSV readers of Arrow and pandas take far longer over tens of thousands of columns.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gridrun.arrays import Bytes, Indices, Mask, Vector
from gridrun.core.errors import InputError
from gridrun.data.formats.streams import Text
from gridrun.data.tables.limits import MAX_WORDS, check_size
from gridrun.data.tables.raw import MISSING, MISSING_SPELLINGS, NUMBER, WORD, RawTable, strings

_AT_ONCE = 200_000  # cells
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_PADDING = bytes(range(1, 33))  # spaces, and controls such as the Ctrl-Z that ends a DOS file
_LIKE_AN_ID = r"^(0\d|\d{16}|\d+[eE]\d)"  # 007, a barcode, or the well 1E10
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


class Dialect(NamedTuple):
    delimiter: str = ","
    point: str = "."
    quote: str = '"'
    comment: str = "#"
    tidy: Callable[[str], str] | None = None  # rewrites each line as plain cells


def read_cells(text: Text, header: Sequence[str], dialect: Dialect) -> RawTable:
    """Read the rest of a text a few rows at a time, so that it is never all in memory."""
    width = len(header)
    numbers, kinds, places = bytearray(), bytearray(), bytearray()  # these grow without a copy
    words: list[str] = []
    lines: list[int] = []
    for block, parsing in _blocks(text, width, dialect):
        new_numbers, new_kinds, new_places, new_words = parsing.result()
        places += (new_places + len(kinds)).data
        numbers += new_numbers.data
        kinds += new_kinds.data
        words += new_words
        lines += block
        check_size(text.projected(len(words)), MAX_WORDS, "cells of text")
    return RawTable(
        strings(header),
        np.frombuffer(numbers).reshape(-1, width),
        np.frombuffer(kinds, np.uint8).reshape(-1, width),
        np.array(words, object),
        *np.divmod(np.frombuffer(places, np.int64), width),
        np.array(lines, np.int64),
    )


def _blocks(text: Text, width: int, dialect: Dialect) -> Iterator[tuple[Iterable[int], Future]]:
    """Each block's line numbers and its `_parse`. Two threads parse while the next is read."""
    rows, n_cells = _rows(text, width, dialect), 0
    waiting = deque[tuple[Iterable[int], Future]]()
    with ThreadPoolExecutor(2) as pool:
        while block := dict(islice(rows, 1 + _AT_ONCE // width)):
            n_cells += len(block) * width
            check_size(text.projected(n_cells))
            waiting.append((block, pool.submit(_parse, block.values(), width, dialect)))
            if len(waiting) > 2:
                yield waiting.popleft()
        yield from waiting


def _rows(text: Text, width: int, dialect: Dialect) -> Iterator[tuple[int, bytes]]:
    """Each row's line number and its `width` cells, without quotes, empty rows and comments."""
    d, q, delimiter = re.escape(dialect.delimiter), dialect.quote, dialect.delimiter.encode()
    # Quotes around whole cells that do not need them, as R writes them, can simply be dropped.
    needless = re.compile(rf"(?:[^{q}]*+(?<![^{d}]){q}[^{q}{d}\\]*+{q}(?=[{d}\n]))*[^{q}]*+")
    for line in text:
        number, commented = text.line - 1, line[0] == dialect.comment
        if commented and dialect.comment != "#":  # a name may start with #
            continue
        line = dialect.tidy(line) if dialect.tidy else line
        aligned = delimiter == b" " and "  " in f" {line}"
        if aligned or (q in line and not needless.fullmatch(line, 0, line.rfind(q) + 2)):
            row = _unquoted(line, text, width, dialect).encode()
        else:
            row = line[:-1].encode().replace(q.encode(), b"")
        if delimiter != b" " and b" " in row:  # padded numbers take a far slower route
            row = row.replace(delimiter + b" ", delimiter)
        if not row.lstrip(delimiter + _PADDING):
            continue
        count = 1 + int(np.count_nonzero(np.frombuffer(row, np.uint8) == ord(delimiter)))
        row, *surplus = row.rsplit(delimiter, max(count - width, 0))
        if count >= width and not b"".join(surplus).strip(_PADDING):
            yield number, row
        elif not commented:
            raise InputError(
                f"Line {number} has {count} cells where {width} are expected. "
                "Mend or remove it, or fetch the file again if it is cut short."
            )


def _unquoted(line: str, text: Text, width: int, dialect: Dialect) -> str:
    """The row that begins with `line`, with NUL in place of any delimiter within a cell."""
    delimiter, quote = dialect.delimiter, dialect.quote
    number = text.line - 1
    reader = csv.reader(
        chain([line], text, ["\0"]),  # only a quote that is left open reaches the NUL
        delimiter=delimiter,
        quotechar=quote,
        escapechar="\\" if quote == "'" else None,  # as in ARFF
        skipinitialspace=True,
    )
    try:
        cells = next(reader)
    except csv.Error:  # a cell of enormous length
        cells = ["\0"]
    if "\0" in cells[-1]:
        raise InputError(f"A quotation mark on line {number} is never closed.")
    for cell in cells:  # two stray marks would hide all the rows between them in one cell
        if "\n" in cell and cell.count(delimiter) >= width - 1:
            raise InputError(f"The quotation mark before {cell[:30]!r} is not closed on its line.")
    return delimiter.join([cell.replace(delimiter, "\0") for cell in cells])


def _parse(
    rows: Iterable[bytes], width: int, dialect: Dialect
) -> tuple[Vector, Bytes, Indices, list[str]]:
    """Every cell's value and kind, and the places and text of those whose spelling may matter.

    Those are words, and numbers that may be names: at a row's ends, or written as ids are.
    """
    cells, plain = _split(rows, dialect)
    plain.reshape(-1, width)[:, :8] = plain[width - 1 :: width] = False  # often names or labels
    numbers = np.full(len(cells), np.nan)
    try:  # matching every cell against a pattern would double the time
        numbers[plain] = cells.filter(plain).cast(pa.float64())
    except pa.ArrowInvalid:
        plain[:] = False

    places = np.flatnonzero(~plain)
    rest = pc.ascii_trim(cells.filter(~plain), _PADDING.decode())
    is_number = np.asarray(pc.match_substring_regex(rest, _NUMBER))
    numbers[places[is_number]] = rest.filter(is_number).cast(pa.float64())
    missing = pc.index_in(rest, _split(map(str.encode, MISSING_SPELLINGS), dialect)[0])
    kinds = np.full(len(cells), NUMBER, np.uint8)
    kinds[places[~is_number]] = WORD
    kinds[places[np.asarray(missing.is_valid())]] = MISSING + missing.drop_null().to_numpy()

    at_an_end = np.isin(places % width, (0, 1, width - 1))
    may_be_name = at_an_end | np.asarray(pc.match_substring_regex(rest, _LIKE_AN_ID))
    spelt = (kinds[places] == WORD) | (is_number & may_be_name)
    words = rest.filter(spelt).to_pylist()
    if dialect.point == ",":
        words = [word.encode().translate(_SWAP_MARKS).decode() for word in words]
    return numbers, kinds, places[spelt], words


def _split(rows: Iterable[bytes], dialect: Dialect) -> tuple[Any, Mask]:
    """The cells as Arrow's strings, and which look like plain numbers: a digit last, no leading 0.

    Where decimals have a comma, commas and points change places.
    """
    delimiter = dialect.delimiter.encode()
    data = delimiter.join([b"", *rows, b"\n"])
    codes = np.frombuffer(data, np.uint8)
    bounds = np.flatnonzero(codes == ord(delimiter))
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    padded = ((codes[1:-1] == ord("0")) & is_digit[2:]).take(bounds[:-1])
    plain = is_digit.take(bounds[1:] - 1) & ~padded

    table = bytes.maketrans(b"\0", delimiter)
    table = table.translate(_SWAP_MARKS) if dialect.point == "," else table
    bounds -= np.arange(len(bounds))  # as they will be without the delimiters
    buffers = map(pa.py_buffer, (bounds, data.translate(table, delimiter)))
    return pa.LargeStringArray.from_buffers(len(plain), *buffers), plain
