"""Tables of text that are joined by id, sample sheets and gene annotations, as columns."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest

import numpy as np

from gridrun.core.errors import InputError
from gridrun.data.formats.delimited import Row, find_delimiter, find_header, first_lines, split_rows
from gridrun.data.formats.streams import Text
from gridrun.data.tables.limits import MAX_WORDS, check_size
from gridrun.data.tables.table import Fields, add_field
from gridrun.data.tables.vocabulary import is_id, is_number, names_assays

Test = Callable[[str], bool]

# GDC repeats a value for each of the aliquots that went into a file.
_REPEATED = re.compile(r"([^,]{4,})(?:, \1)+")


def read_rows(text: Text, delimiter: str | None = None) -> list[Row]:
    rows, n_cells = [], 0
    for row in split_rows(text, delimiter or find_delimiter(first_lines(text))):
        rows.append(row)
        n_cells += len(row.cells)
        if len(rows) % 4096 == 1:
            check_size(text.projected(n_cells), MAX_WORDS, "cells of text")
    return rows


def readings(pages: list[list[Row]], is_wanted: Test) -> list[Fields]:
    """Each way to read a page as a table of the wanted ids: as it is, transposed, or headless."""
    tables = [rows for rows in pages if any(sum(map(bool, row.cells)) > 1 for row in rows)]
    if not tables:
        raise InputError("It needs two columns at least: the ids, and what is known of each.")
    found = [fields for rows in tables for fields in _readings(rows, is_wanted) if fields]
    if not found:
        raise InputError("The table has a header but no rows.")
    return found


def _readings(rows: list[Row], is_wanted: Test) -> Iterator[Fields]:
    rows = _from_header(rows, is_wanted)
    start, header = find_header(rows[:200])
    body = [row.cells for row in rows[start + 1 :]]
    for row in rows[start + 1 :]:
        if any(row.cells[len(header) :]) and any(map(is_wanted, row.cells)):
            raise InputError(
                f"Line {row.end} has {len(row.cells)} cells where {len(header)} are expected."
            )
    is_turned = sum(map(is_wanted, set(header))) > 2
    if is_turned:  # a column for each sample
        turned = list(zip_longest(header, *body, fillvalue=""))
        yield _columns(list(turned[0]), [list(cells) for cells in turned[1:]])
    yield _columns(header, body)
    if not is_turned and is_wanted(header[0]):  # no header, or R's for a single column
        above = rows[start - 1].cells if start else []
        names = [f"column{number + 1}" for number in range(len(header))]
        yield _columns(["", *above] if len(above) == len(header) - 1 else names, [header, *body])


def _from_header(rows: list[Row], is_wanted: Test) -> list[Row]:
    """The rows from the header on, where `#` lines or titles as wide as the table lie above it.

    If values follow such a line, as they follow `#SampleID`, it is the header itself.
    """
    start, commented = find_header(rows[:200])[0], False
    for index, (cells, _) in enumerate(rows[start : start + 10], start):
        # The first line may name the samples. Later comments may hold numbers that match by chance.
        if any(map(is_wanted, cells)) and not (commented and cells[0].startswith("#")):
            break
        if any(cell.startswith("#") for cell in cells):
            commented = True
            continue
        below = (
            pair for row in rows[index + 1 : 200] for pair in zip(cells, row.cells, strict=False)
        )
        if any(map(is_number, cells)) or any(cell and cell == other for cell, other in below):
            break
        if commented or any(is_id(cell) or names_assays(cell) for cell in cells):
            return rows[index:]
    return rows


def _columns(header: list[str], body: list[list[str]]) -> Fields:
    fields: Fields = {}
    for name, values in zip(header, zip_longest(*body, fillvalue=""), strict=False):
        once = [m[1] if ", " in v and (m := _REPEATED.fullmatch(v)) else v for v in values]
        add_field(fields, name or "index", np.array(once, dtype=object))
    return fields
