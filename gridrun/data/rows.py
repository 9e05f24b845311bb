"""The rows of delimited text, as cells. The csv module undoes quoting, and Arrow reads numbers.

The CSV readers of Arrow and pandas take far longer over tens of thousands of columns.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gridrun.arrays import Indices, Mask, Vector
from gridrun.data.cells import MISSING, MISSING_SPELLINGS, NUMBER, WORD, Bytes, Cells, strings
from gridrun.data.limits import MAX_WORDS, check_size
from gridrun.data.streams import Text
from gridrun.errors import InputError

_AT_ONCE = 50_000  # cells
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


class Dialect(NamedTuple):
    delimiter: str = ","
    point: str = "."
    quote: str = '"'
    comment: str = "#"


def read_cells(text: Text, header: Sequence[str], dialect: Dialect) -> Cells:
    """Read the rest of a text a few rows at a time, so that it is never all in memory."""
    width = len(header)
    numbers, kinds, places = bytearray(), bytearray(), bytearray()  # these grow without a copy
    words: list[str] = []
    lines: list[int] = []
    rows = _rows(text, width, dialect)
    while block := dict(islice(rows, 1 + _AT_ONCE // width)):
        new_numbers, new_kinds, new_places, new_words = _parse(list(block.values()), dialect)
        places += (new_places + len(kinds)).data
        numbers += new_numbers.data
        kinds += new_kinds.data
        words += new_words
        lines += block
        check_size(text.projected(len(kinds)))
        check_size(text.projected(len(words)), MAX_WORDS, "cells of text")
    return Cells(
        strings(header),
        np.frombuffer(numbers).reshape(-1, width),
        np.frombuffer(kinds, np.uint8).reshape(-1, width),
        np.array(words, object),
        *np.divmod(np.frombuffer(places, np.int64), width),
        np.array(lines, np.int64),
    )


def _rows(text: Text, width: int, dialect: Dialect) -> Iterator[tuple[int, str]]:
    """Each row's line number and its `width` cells, without empty rows and comments."""
    delimiter, padding = dialect.delimiter, dialect.delimiter + " \t"
    for line in text:
        number, commented = text.line - 1, line[0] == dialect.comment
        if commented and dialect.comment != "#":  # a name may start with #
            continue
        row = _unquoted(line, text, width, dialect)
        if not row.lstrip(padding):
            continue
        count = row.count(delimiter) + 1
        row, *extra = row.rsplit(delimiter, max(count - width, 0))
        if count >= width and not "".join(extra).strip():
            yield number, row
        elif not commented:
            raise InputError(
                f"Line {number} has {count} cells where {width} are expected. "
                "Mend or remove it, or fetch the file again if it is cut short."
            )


def _unquoted(line: str, text: Text, width: int, dialect: Dialect) -> str:
    """The row that begins with `line`, with NUL in place of any delimiter within a cell."""
    delimiter, _, quote, _ = dialect
    aligned = delimiter == " " and "  " in f" {line}"
    if not aligned and (quote not in line or re.fullmatch(_needless_quotes(dialect), line)):
        return line[:-1].replace(quote, "")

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


def _needless_quotes(dialect: Dialect) -> str:
    """A pattern for lines whose quotes only surround plain cells, as R's do."""
    d, q = re.escape(dialect.delimiter), dialect.quote
    return rf"(?:[^{q}]*+(?<![^{d}]){q}[^{q}{d}\\]*+{q}(?=[{d}\n]))*+[^{q}]*+"


def _parse(rows: list[str], dialect: Dialect) -> tuple[Vector, Bytes, Indices, list[str]]:
    """Every cell's value and kind, and the places and text of those whose spelling may matter.

    Those are words, and numbers that may be names: at a row's ends, or padded with zeros.
    """
    delimiter = dialect.delimiter.encode()
    data = dialect.delimiter.join([*rows, "\n"]).encode()
    codes = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(codes == ord(delimiter))
    offsets = np.append(0, ends - np.arange(len(ends)))
    data = data.translate(bytes.maketrans(b"\0", delimiter), delimiter)
    texts = dotted = _arrow_strings(data, offsets)
    if dialect.point == ",":
        dotted = _arrow_strings(data.translate(_SWAP_MARKS), offsets)

    # Matching a pattern takes longer than all the rest, so cells that look plain are spared it.
    starts, width = np.append(0, ends[:-1] + 1), len(ends) // len(rows)
    first, is_digit = codes[starts], (codes >= ord("0")) & (codes <= ord("9"))
    padded = (first == ord("0")) & is_digit[1:][starts]
    plain = (first <= ord("9")) & is_digit[ends - 1] & ~padded
    plain.reshape(-1, width)[:, :8] = plain[width - 1 :: width] = False  # names and facts
    numbers = np.full(len(ends), np.nan)
    try:
        numbers[plain] = _floats(_chosen(dotted, plain))
    except pa.ArrowInvalid:
        plain[:] = False

    places = np.flatnonzero(~plain)
    texts, dotted = (pc.ascii_trim_whitespace(_chosen(cells, ~plain)) for cells in (texts, dotted))
    is_number = _mask(pc.match_substring_regex(dotted, _NUMBER))
    numbers[places[is_number]] = _floats(_chosen(dotted, is_number))
    missing = pc.index_in(texts, _SPELLINGS)
    kinds = np.full(len(ends), NUMBER, np.uint8)
    kinds[places[~is_number]] = WORD
    kinds[places[_mask(missing.is_valid())]] = MISSING + np.from_dlpack(missing.drop_null())
    may_be_name = ((places + 1) % width < 3) | _mask(pc.match_substring_regex(texts, r"^0\d"))
    spelt = (kinds[places] == WORD) | (is_number & may_be_name)
    return numbers, kinds, places[spelt], _chosen(texts, spelt).to_pylist()


# Arrays pass to and from Arrow as buffers, since `pa.array` and `to_numpy` would import pandas.
def _arrow_strings(data: bytes, offsets: Indices) -> Any:
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, data)))


def _chosen(cells: Any, mask: Mask) -> Any:
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return cells.filter(pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits]))


def _floats(cells: Any) -> Vector:
    return np.from_dlpack(cells.cast(pa.float64()))


def _mask(flags: Any) -> Mask:
    return np.from_dlpack(flags.cast(pa.uint8())).view(bool)


_SPELLINGS = _arrow_strings(
    "".join(MISSING_SPELLINGS).encode(), np.cumsum([0, *map(len, MISSING_SPELLINGS)])
)
