"""Workbooks. A worksheet is written out as text, and then read like any other table."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook

from gridrun.core.errors import InputError, one_of, some, unknown
from gridrun.data.formats import delimited
from gridrun.data.formats.streams import BLOCK, Text, extension, open_binary
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.table import Reading, Table

_EXTENSIONS = (".xlsx", ".xlsm", ".xlsb", ".ods")
_ERROR_CELL = re.compile(rb'r="(\w+)"[^<>]* t="e"[^<>]*>(?:<f.*?)?<v>(#[^<]+)')
MAX_UNPACKED = 4_000_000_000  # bytes, or about 100 million cells

Worksheet = list[list[Any]]


def is_workbook(path: Path) -> bool:
    """Sequencing services often call tab-separated text .xls, so that Excel opens it."""
    if extension(path) != ".xls":
        return extension(path) in _EXTENSIONS
    with path.open("rb") as stream:
        return stream.read(4) in (b"\xd0\xcf\x11\xe0", b"PK\x03\x04")


def worksheets(path: Path) -> dict[str, Worksheet]:
    with open_binary(path) as stream:
        if zipfile.is_zipfile(stream):
            size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
            check_size(size, MAX_UNPACKED, "bytes of unpacked workbook")
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        return {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in sheets}


def as_text(rows: Worksheet) -> Text:
    stream = io.StringIO()
    csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(
        [int(cell) if type(cell) is float and cell % 1 == 0 else cell for cell in row]
        for row in rows
    )
    stream.seek(0)
    return Text(stream)


def read(path: Path, reading: Reading) -> Table:
    book = worksheets(path)
    asked = reading.matrix
    if asked and asked not in book and not any(asked in str(rows[:20]) for rows in book.values()):
        raise unknown("worksheet", asked, book)
    name = asked if asked in book else _expression_sheet(book)
    reading = replace(reading, matrix=None) if name == asked else reading  # or it names a measure
    table = delimited.read(as_text(book[name]), reading, "\t")
    if len(book) > 1 and name != asked:
        table.notes.insert(0, f"Read the worksheet {name!r}, of {some(book)}.")
    if np.isnan(table.expression).any() and (errors := _error_cells(path)):
        table.notes.append(f"Errors in the workbook are read as missing: {some(errors)}.")
    return table


def _error_cells(path: Path) -> list[str]:
    """Cells such as `B2 #DIV/0!`, which calamine gives as empty."""
    found = []
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            for name in filter(re.compile(r"xl/worksheets/\w+\.xml").match, book.namelist()):
                with book.open(name) as xml:
                    while block := xml.read(16 * BLOCK):
                        found += _ERROR_CELL.findall(block) if b' t="e"' in block else []
    return [b" ".join(cell).decode() for cell in found]


def _expression_sheet(book: dict[str, Worksheet]) -> str:
    """The one worksheet that has far more numbers than any other."""
    sizes = {
        name: sum(type(cell) in (int, float) for row in rows for cell in row)
        for name, rows in book.items()
    }
    if not any(sizes.values()):  # numbers may be stored as text
        sizes = {name: sum(map(len, rows)) for name, rows in book.items()}
    large = [name for name, size in sizes.items() if 4 * size >= max(sizes.values())]
    if len(large) > 1:
        raise InputError(f"Which worksheet? {one_of('matrix', large)}")
    return large[0]
