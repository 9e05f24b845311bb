"""Choosing the reader for a file. Each format has a module in this folder."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gridrun.core.errors import InputError
from gridrun.data.formats import (
    anndata,
    arff,
    delimited,
    excel,
    folder,
    gct,
    geo,
    market,
    matlab,
    orange,
    parquet,
    rdata,
    soft,
    star,
)
from gridrun.data.formats.delimited import Row
from gridrun.data.formats.streams import Text, extension, open_text
from gridrun.data.tables.pages import read_rows
from gridrun.data.tables.table import Reading, Table

_BINARY: dict[str, Callable[[Path, Reading], Table]] = {
    ".h5ad": anndata.read,
    ".mat": matlab.read,
    ".mtx": market.read,
    ".parquet": parquet.read,
    ".pq": parquet.read,
    **dict.fromkeys((".rds", ".rda", ".rdata"), rdata.read),
}
# Text formats are known by how they begin, whatever their names.
_TEXT: list[tuple[re.Pattern[str], Callable[[Text, Reading], Table]]] = [
    (arff.OPENING, arff.read),
    (gct.OPENING, gct.read),
    (geo.OPENING, geo.read),
    (orange.OPENING, orange.read),
    (soft.OPENING, soft.read),
    (star.OPENING, star.read),
]
_UNREAD = {
    ".cel": "Summarise the raw arrays into one table first, or use GEO's series matrix.",
    ".tar": "Unpack it, and give the folder.",
    ".h5": "Save it as .h5ad.",
    ".gctx": "Save it as .gct.",
    ".cls": "Give it as dataset.samples, and the GCT file as dataset.path.",
}


def read(path: Path, reading: Reading) -> Table:
    """The table in a file, or in the files of a folder or a pattern."""
    if path.is_dir() or not path.exists():
        return folder.read(path, reading, _read_file)
    return _read_file(path, reading)


def _read_file(path: Path, reading: Reading) -> Table:
    kind, reading = extension(path), replace(reading, sample=folder.sample_name(path))
    if kind in _UNREAD:
        raise InputError(f"A {kind} file is not read as an expression table. {_UNREAD[kind]}")
    if excel.is_workbook(path):
        return excel.read(path, reading)
    if kind in _BINARY:
        return _BINARY[kind](path, reading)
    with open_text(path, reading.encoding) as text:
        start = text.peek(lines=3)
        found = (reader for opening, reader in _TEXT if opening.match(start))
        return next(found, delimited.read)(text, reading)


def read_pages(path: Path, encoding: str | None) -> list[list[Row]]:
    """The rows of text in a sample sheet or annotation table, for each of its worksheets."""
    if excel.is_workbook(path):
        return [read_rows(excel.as_text(rows), "\t") for rows in excel.worksheets(path).values()]
    if _BINARY.get(extension(path)) is parquet.read:
        return [parquet.read_rows(path)]
    if _BINARY.get(extension(path)) is rdata.read:
        return rdata.read_pages(path)
    with open_text(path, encoding) as text:
        return [geo.read_rows(text) if geo.OPENING.match(text.peek()) else read_rows(text)]
