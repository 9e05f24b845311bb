"""Parquet, by way of a DataFrame."""

from pathlib import Path
from typing import Any

from gridrun.data.delimited import Row
from gridrun.data.frames import frame_table, texts_of
from gridrun.data.limits import check_size
from gridrun.data.streams import open_binary
from gridrun.data.table import Request, Table


def _frame(path: Path) -> Any:
    import pyarrow.parquet

    with open_binary(path) as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        check_size(file.metadata.num_rows * file.metadata.num_columns)
        return file.read().to_pandas()


def read(path: Path, request: Request) -> Table:
    return frame_table(_frame(path), request)


def read_rows(path: Path) -> list[Row]:
    frame = _frame(path)
    frame = frame if frame.index.dtype.kind == "i" and not frame.index.name else frame.reset_index()
    rows = [texts_of(frame.columns), *(texts_of(values) for values in frame.to_numpy(object))]
    return [Row(list(cells), number) for number, cells in enumerate(rows, 1)]
