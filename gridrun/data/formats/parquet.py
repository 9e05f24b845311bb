"""Parquet, understood as a DataFrame is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gridrun.arrays import Matrix
from gridrun.data.formats.delimited import Row
from gridrun.data.formats.streams import open_binary
from gridrun.data.tables.frames import Columns, columns_table, frame_columns, texts_of
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.table import Reading, Table


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    import pyarrow.parquet

    with open_binary(path) as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        check_size(file.metadata.num_rows * file.metadata.num_columns)
        yield file


def read(path: Path, reading: Reading) -> Table:
    with _open(path) as file:
        return columns_table(_in_blocks(file) or frame_columns(file.read().to_pandas()), reading)


def _in_blocks(file: Any) -> Columns | None:
    """The columns, unless they are nested or pandas must restore their names.

    Arrow needs far less time and memory for a few columns at once than for thousands.
    """
    import pyarrow as pa

    schema = file.schema_arrow
    if file.metadata.num_columns != len(schema) or not file.metadata.num_rows:
        return None
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    plain = {kind.id for kind in (pa.float64(), pa.float32(), pa.int64(), pa.int32())}
    is_own = np.array([name not in index for name in schema.names])
    own, numeric = np.flatnonzero(is_own), is_own & [kind.id in plain for kind in schema.types]
    rest = file.reader.read_all(np.flatnonzero(~numeric)).to_pandas()
    if rest.columns.nlevels > 1 or rest.columns.dtype.kind not in "Oi":
        return None

    def block(places: Any) -> Matrix:
        (batch,) = file.reader.read_all(own[places]).combine_chunks().to_batches()
        return np.asarray(batch.to_tensor(null_to_nan=True, row_major=False))

    return Columns(np.array(schema.names, object)[own], numeric[own], block, rest)


def read_rows(path: Path) -> list[Row]:
    with _open(path) as file:
        frame = file.read().to_pandas()
    frame = frame if frame.index.dtype.kind == "i" and not frame.index.name else frame.reset_index()
    rows = [texts_of(frame.columns), *(texts_of(values) for values in frame.to_numpy(object))]
    return [Row(list(cells), number) for number, cells in enumerate(rows, 1)]
