"""DataFrames as grids of cells, so that they are understood as files are."""

from typing import Any

import numpy as np

from gridrun.arrays import Strings
from gridrun.data import scan, vocabulary
from gridrun.data.cells import Cells, strings
from gridrun.data.layout import arrange
from gridrun.data.limits import check_size
from gridrun.data.table import Request, Table


def texts_of(values: Any) -> Strings:
    """Values as text, and empty where pandas counts them as missing."""
    import pandas as pd

    objects = pd.Series(values, dtype=object)
    return strings(objects.where(objects.notna(), None))


def has_names(index: Any) -> bool:
    """Whether an index holds more than the row numbers that pandas gives by default."""
    return index.name is not None or not np.array_equal(index, np.arange(len(index)))


def frame_table(frame: Any, request: Request) -> Table:
    check_size(frame.size)
    levels = range(frame.index.nlevels if has_names(frame.index) else 0)
    first = len(levels)
    header = texts_of([*frame.index.names[:first], *frame.columns.to_flat_index()])
    numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes], bool)

    numbers = np.full((len(frame), len(header)), np.nan)
    numbers[:, first + np.flatnonzero(numeric)] = frame.loc[:, numeric].to_numpy(
        float, na_value=np.nan
    )
    kinds = np.isnan(numbers) * np.uint8(scan.MISSING)
    others = {level: frame.index.get_level_values(level) for level in levels}
    others |= {first + index: frame.iloc[:, index] for index in np.flatnonzero(~numeric).tolist()}
    words = np.empty((len(others), len(frame)), object)
    for texts, (column, values) in zip(words, others.items(), strict=True):
        texts[:] = texts_of(values)
        kinds[:, column] = np.where(np.isin(texts, scan.MISSING_SPELLINGS), scan.MISSING, scan.WORD)
        if column >= first and values.dtype != "category":
            parsed = np.array([bool(vocabulary.is_number(text)) for text in texts], bool)
            numbers[parsed, column] = texts[parsed].astype(float)
            kinds[parsed, column] = scan.NUMBER
        elif column < first:
            kinds[texts != "", column] = scan.WORD

    rows = np.arange(len(frame))
    word_rows = np.tile(rows, len(others))
    word_columns = np.repeat(np.array(list(others), np.int64), len(frame))
    cells = Cells(header, numbers, kinds, words.ravel(), word_rows, word_columns, rows + 1)
    categories = [first + i for i, dtype in enumerate(frame.dtypes) if dtype.name == "category"]
    return arrange(cells, request, also_text=[*levels, *categories])
