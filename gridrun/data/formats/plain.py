"""Delimited text that declares nothing: CSV, TSV, R's tables, counts from an aligner."""

from gridrun.data.delimited import read_delimited
from gridrun.data.layout import arrange
from gridrun.data.streams import Text
from gridrun.data.table import Request, Table


def read(text: Text, request: Request, delimiter: str | None = None) -> Table:
    cells, notes = read_delimited(text, request.decimal, delimiter)
    table = arrange(cells, request)
    table.notes[:0] = notes
    return table
