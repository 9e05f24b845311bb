"""Turning a DataFrame into a grid of cells, so that the rules for files apply to it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gridrun.arrays import Indices, Strings, Vector
from gridrun.data.tables import vocabulary
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.raw import MISSING, MISSING_SPELLINGS, NUMBER, WORD, RawTable, strings
from gridrun.data.tables.table import Reading, Table

_AT_ONCE = 512  # columns, so that there is never a second copy of them all


def texts_of(values: Any) -> Strings:
    """Values as text, and empty where pandas counts them as missing."""
    objects = pd.Series(values, dtype=object)
    return strings(objects.to_numpy(na_value=None))


def has_names(index: Any) -> bool:
    """Whether an index holds more than the row numbers that pandas gives by default."""
    return index.name is not None or not np.array_equal(index, np.arange(len(index)))


def frame_table(frame: pd.DataFrame, reading: Reading) -> Table:
    """The table in a DataFrame. An index of names counts as its first columns."""
    check_size(frame.size)
    numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes], bool)
    first = frame.index.nlevels if has_names(frame.index) else 0
    header = texts_of([*frame.index.names[:first], *frame.columns.to_flat_index()])

    numbers = np.empty((len(frame), len(header)))
    places = np.flatnonzero(numeric)
    for start in range(0, len(places), _AT_ONCE):
        here = places[start : start + _AT_ONCE]
        numbers[:, first + here] = frame.iloc[:, here].to_numpy(float, na_value=np.nan)
    kinds = np.isnan(numbers).view(np.uint8)
    kinds *= MISSING

    others = {level: frame.index.get_level_values(level) for level in range(first)}
    others |= {first + place: frame.iloc[:, place] for place in np.flatnonzero(~numeric).tolist()}
    as_text = [c for c, values in others.items() if c < first or values.dtype == "category"]
    words = np.empty((len(others), len(frame)), object)
    for texts, (column, values) in zip(words, others.items(), strict=True):
        texts[:] = texts_of(values)
        absent = ("",) if column < first else MISSING_SPELLINGS
        kinds[:, column], numbers[:, column] = _parsed(texts, absent, column not in as_text)

    rows = np.arange(len(frame))
    word_rows = np.tile(rows, len(others))
    word_columns = np.repeat(np.array(list(others), np.int64), len(frame))
    cells = RawTable(header, numbers, kinds, words.ravel(), word_rows, word_columns, rows + 1)
    return arrange(cells, reading, also_text=as_text)


def _parsed(texts: Strings, absent: Sequence[str], numbers_too: bool) -> tuple[Indices, Vector]:
    """The kind of each cell, and its value."""
    places, distinct = pd.factorize(texts)
    is_number = np.array([numbers_too and vocabulary.is_number(text) for text in distinct], bool)
    kinds = np.select([is_number, np.isin(distinct, absent)], [NUMBER, MISSING], WORD)
    return kinds[places], np.where(is_number, distinct, "nan").astype(float)[places]
