"""Delimited text that declares nothing: CSV, TSV, R's tables, counts from an aligner."""

from gridrun.data.formats.delimited import read_delimited
from gridrun.data.formats.streams import Text
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.table import Reading, Table


def read(text: Text, reading: Reading, delimiter: str | None = None) -> Table:
    cells, notes = read_delimited(text, reading.decimal, delimiter)
    table = arrange(cells, reading)
    table.notes[:0] = notes
    return table
