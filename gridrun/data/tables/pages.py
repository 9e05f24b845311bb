"""Tables of text that are joined by id, sample sheets and gene annotations, as columns."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, zip_longest

import numpy as np

from gridrun.core.errors import InputError
from gridrun.data.formats.delimited import Row, find_delimiter, find_header, first_lines, split_rows
from gridrun.data.formats.streams import Text
from gridrun.data.tables.limits import MAX_WORDS, check_size
from gridrun.data.tables.links import sheet_ids, table_ids
from gridrun.data.tables.table import Fields, add_field
from gridrun.data.tables.vocabulary import is_number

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


def readings(pages: list[list[Row]], ids: Iterable[str]) -> list[Fields]:
    """Each way to read a page as a table of `ids`: as it is, transposed, or with no header."""
    tables = [rows for rows in pages if any(sum(map(bool, row.cells)) > 1 for row in rows)]
    if not tables:
        raise InputError("It needs two columns at least: the ids, and what is known of each.")
    wanted = set(ids)
    known = table_ids(wanted)
    found = [fields for rows in tables for fields in _readings(rows, wanted, known) if fields]
    if not found:
        raise InputError("The table has a header but no rows.")
    return found


def _readings(rows: list[Row], wanted: set[str], known: set[str]) -> Iterator[Fields]:
    rows = _below_comments(rows, known)
    start, header = find_header(rows[:200])
    body = [row.cells for row in rows[start + 1 :]]
    for row in rows[start + 1 :]:
        if any(row.cells[len(header) :]) and wanted.intersection(row.cells):
            raise InputError(
                f"Line {row.end} has {len(row.cells)} cells where {len(header)} are expected."
            )
    is_turned = sum(bool(known & sheet_ids([name])) for name in set(header)) > 2
    if is_turned:  # a column for each sample
        turned = list(zip_longest(header, *body, fillvalue=""))
        yield _columns(list(turned[0]), [list(cells) for cells in turned[1:]])
    yield _columns(header, body)
    if not is_turned and known & sheet_ids(header[:1]):  # no header, or R's for a single column
        above = rows[start - 1].cells if start else []
        names = [f"column{number + 1}" for number in range(len(header))]
        yield _columns(["", *above] if len(above) == len(header) - 1 else names, [header, *body])


def _below_comments(rows: list[Row], known: set[str]) -> list[Row]:
    """The rows below a block of `#` lines, unless values follow it, as they follow `#SampleID`."""
    start, _ = find_header(rows[:200])
    rest = list(dropwhile(lambda row: row.cells[0].startswith("#"), rows[start:]))
    if len(rest) in (0, len(rows) - start):
        return rows
    first, *below = (row.cells for row in rest[:200])
    recurs = any(a and a == b for cells in below for a, b in zip(first, cells, strict=False))
    return rows if recurs or any(map(is_number, first)) or known & sheet_ids(first) else rest


def _columns(header: list[str], body: list[list[str]]) -> Fields:
    fields: Fields = {}
    for name, values in zip(header, zip_longest(*body, fillvalue=""), strict=False):
        once = [m[1] if ", " in v and (m := _REPEATED.fullmatch(v)) else v for v in values]
        add_field(fields, name or "index", np.array(once, dtype=object))
    return fields
