"""The rows of delimited text, as cells. The csv module undoes quoting, and Arrow reads numbers.

The CSV readers of Arrow and pandas take far longer over tens of thousands of columns.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gridrun.arrays import Bytes, Indices, Vector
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


class _Block(NamedTuple):
    lines: Sequence[int]
    data: bytes  # with a separator before each cell, and two bytes after the last
    bounds: Indices  # where the separators are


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


def _blocks(text: Text, width: int, dialect: Dialect) -> Iterator[tuple[Sequence[int], Future]]:
    """Each block's line numbers and its `_parse`. Two threads parse while the next is read."""
    rows, n_cells = _rows(text, width, dialect), 0
    waiting = deque[tuple[Sequence[int], Future]]()
    with ThreadPoolExecutor(2) as pool:
        while block := _plain_block(text, width, dialect) or _mended_block(rows, width, dialect):
            n_cells += len(block.lines) * width
            check_size(text.projected(n_cells))
            waiting.append((block.lines, pool.submit(_parse, block, width, dialect)))
            if len(waiting) > 2:
                yield waiting.popleft()
        yield from waiting


def _plain_block(text: Text, width: int, dialect: Dialect) -> _Block | None:
    """The next lines as they are, if none of them needs `_rows`, which is far slower."""
    lines = text.peek()
    if dialect.tidy or any(mark in lines for mark in (dialect.quote, dialect.comment, " ")):
        return None
    data = b"\n%b\n" % lines.encode()
    codes = np.frombuffer(data, np.uint8)[:-1]
    is_end = codes == ord("\n")
    bounds = np.flatnonzero(is_end | (codes == ord(dialect.delimiter)))
    ends = bounds[::width]
    if len(ends) < 2 or np.count_nonzero(is_end) != len(ends) or not is_end[ends].all():
        return None
    if np.diff(ends).min() <= width + 1:  # an empty row, or nearly so
        return None
    return _Block(text.skip_peeked(len(ends) - 1), data, bounds)


def _mended_block(rows: Iterator[tuple[int, bytes]], width: int, dialect: Dialect) -> _Block | None:
    block = dict(islice(rows, 1 + _AT_ONCE // width))
    data = dialect.delimiter.encode().join([b"", *block.values(), b"\n"])
    bounds = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(dialect.delimiter))
    return _Block(list(block), data, bounds) if block else None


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


def _parse(block: _Block, width: int, dialect: Dialect) -> tuple[Vector, Bytes, Indices, list[str]]:
    """Every cell's value and kind, and the places and text of those whose spelling may matter.

    Those are words, and numbers that may be names: at a row's ends, or written as ids are.
    Where decimals have a comma, commas and points change places.
    """
    _, data, bounds = block
    swap = _SWAP_MARKS if dialect.point == "," else None
    if swap or b"\0" in data:
        data = data.translate(bytes.maketrans(b"\0", dialect.delimiter.encode()).translate(swap))
    codes = np.frombuffer(data, np.uint8)
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    padded = ((codes[1:-1] == ord("0")) & is_digit[2:]).take(bounds[:-1])
    plain = is_digit.take(bounds[1:] - 1) & ~padded  # a digit last, and no leading 0
    plain.reshape(-1, width)[:, :8] = plain[width - 1 :: width] = False  # often names or labels

    # Arrow reads the text where it lies, as strings that are a cell and a separator in turn.
    offsets = np.empty(2 * len(bounds) - 1, np.int32)
    offsets[::2], offsets[1::2] = bounds + 1, bounds[1:]
    parts = 2 * len(plain), pa.py_buffer(offsets), pa.py_buffer(data)
    is_read = np.packbits(plain.astype("<u2").view(np.uint8), bitorder="little")
    try:  # matching every cell against a pattern would double the time
        read = pa.StringArray.from_buffers(*parts, pa.py_buffer(is_read)).cast(pa.float64())
        numbers = np.frombuffer(read.buffers()[1], count=len(read))[::2].copy()
    except pa.ArrowInvalid:
        numbers, plain[:] = np.empty(len(plain)), False

    places = np.flatnonzero(~plain)
    rest = pc.ascii_trim(pa.StringArray.from_buffers(*parts).take(2 * places), _PADDING.decode())
    is_number = np.asarray(pc.match_substring_regex(rest, _NUMBER))
    numbers[places] = np.nan
    numbers[places[is_number]] = rest.filter(is_number).cast(pa.float64())
    spellings = [spelling.encode().translate(swap) for spelling in MISSING_SPELLINGS]
    missing = pc.index_in(rest, pa.array(spellings, pa.string()))
    kinds = np.full(len(plain), NUMBER, np.uint8)
    kinds[places[~is_number]] = WORD
    kinds[places[np.asarray(missing.is_valid())]] = MISSING + missing.drop_null().to_numpy()

    at_an_end = np.isin(places % width, (0, 1, width - 1))
    may_be_name = at_an_end | np.asarray(pc.match_substring_regex(rest, _LIKE_AN_ID))
    spelt = (kinds[places] == WORD) | (is_number & may_be_name)
    words = rest.filter(spelt).to_pylist()
    if swap:
        words = [word.encode().translate(swap).decode() for word in words]
    return numbers, kinds, places[spelt], words
