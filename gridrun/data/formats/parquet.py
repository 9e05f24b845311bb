"""Parquet files, which are read into a DataFrame and then treated as one."""

from pathlib import Path

import pandas as pd
from pyarrow.parquet import ParquetFile

from gridrun.data.formats.delimited import Row, rows_of
from gridrun.data.formats.streams import open_binary
from gridrun.data.tables.frames import frame_table, texts_of
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.table import Reading, Table


def _read_frame(path: Path) -> pd.DataFrame:
    with open_binary(path) as stream:
        file = ParquetFile(stream)
        check_size(file.metadata.num_rows * file.metadata.num_columns)
        return file.read().to_pandas()


def read(path: Path, reading: Reading) -> Table:
    return frame_table(_read_frame(path), reading)


def read_rows(path: Path) -> list[Row]:
    frame = _read_frame(path)
    frame = frame if frame.index.dtype.kind == "i" and not frame.index.name else frame.reset_index()
    return rows_of(
        zip(texts_of(frame.columns), map(texts_of, frame.to_numpy(object).T), strict=True)
    )
