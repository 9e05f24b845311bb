"""R's objects, as the `rdata` package parses them.

Its own conversion to Python fails on the functions inside many Bioconductor objects, and loses
columns whose names repeat, so only what is needed is converted, here.
"""

import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata
from rdata.parser import RObjectType as Kind
from scipy.sparse import csc_array

from gridrun.arrays import Strings
from gridrun.data.formats.streams import parsing, stem
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Fields, add_field

_NUMBERS = (Kind.INT, Kind.REAL)


def load(path: Path) -> dict[str, "RObject"]:
    """The objects in a file, by name. That of an .rds file has the file's."""
    with parsing(path), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of an extension that does not go with the contents
        top = RObject(rdata.parser.parse_file(path).object)
    return dict(top.members()) if top.kind is Kind.LIST else {stem(path): top}


class RObject:
    """An object, or NULL, which has no attributes and no members."""

    def __init__(self, node: Any = None) -> None:
        while node and node.info.type is Kind.REF:
            node = node.referenced_object
        self._node = node
        self.kind = node.info.type if node else Kind.NILVALUE

    def __bool__(self) -> bool:
        return self.kind not in (Kind.NILVALUE, Kind.SYM)  # an empty slot holds a symbol

    @cached_property
    def _attributes(self) -> dict[str, "RObject"]:
        return dict(RObject(self._node.attributes).members()) if self else {}

    def slot(self, *path: str) -> "RObject":
        """An attribute or slot, or one of that in turn."""
        found = self._attributes.get(path[0], RObject())
        return found.slot(*path[1:]) if path[1:] else found

    def members(self) -> Iterator[tuple[str, "RObject"]]:
        """The names and members of a list, a data frame or an environment."""
        if self.kind is Kind.LIST:
            rest = self
            while rest.kind is Kind.LIST:
                tag, (first, others) = RObject(rest._node.tag), rest._node.value
                yield _text(tag._node.value) if tag._node else "", RObject(first)
                rest = RObject(others)
        elif self.kind is Kind.VEC:
            names = self.slot("names").texts()
            for index, node in enumerate(self._node.value):
                yield (names[index] if len(names) else "") or str(index + 1), RObject(node)
        elif self.kind is Kind.ENV:
            yield from RObject(self._node.value.frame).members()
            for _, bucket in RObject(self._node.value.hash_table).members():
                yield from bucket.members()
        elif self.kind is Kind.S4:
            yield from self.slot("listData").members()

    def member(self, name: str) -> "RObject":
        return dict(self.members()).get(name, RObject())

    @property
    def is_frame(self) -> bool:
        return bool(self.slot("row.names") or self.slot("nrows"))

    @property
    def is_list(self) -> bool:
        return self.kind is Kind.VEC and not self.is_frame

    @property
    def is_sparse(self) -> bool:
        return bool(self.slot("p") and self.slot("i"))

    @property
    def is_numeric(self) -> bool:
        return self.kind in _NUMBERS and not self.slot("levels") and not self._is_date

    @property
    def _is_date(self) -> bool:
        return "Date" in self.slot("class").texts()

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a matrix of numbers, dense or sparse, or of a data frame's columns of numbers."""
        if self.is_frame:
            columns = [c for _, c in self.members() if c.is_numeric and not c.slot("dim")]
            return len(columns[0].numbers()) if columns else 0, len(columns)
        size = self.slot("Dim") if self.is_sparse else self.slot("dim") if self.is_numeric else None
        return tuple(map(int, size.numbers())) if size else ()

    def numbers(self) -> Any:
        values = self._node.value
        return np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else values

    def texts(self) -> Strings:
        """A vector as R prints it, with NA as empty text. Anything else has no values."""
        if self.kind is Kind.STR:
            return strings(map(_text, self._node.value))
        if self.slot("lengths"):  # an Rle
            return np.repeat(self.slot("values").texts(), self.slot("lengths").numbers())
        if self.kind not in (*_NUMBERS, Kind.LGL):
            return strings([])
        values = self.numbers()
        if self.kind is Kind.LGL or self.slot("levels"):
            levels = (
                ["FALSE", "TRUE"] if self.kind is Kind.LGL else ["", *self.slot("levels").texts()]
            )
            return strings([*levels, ""])[np.nan_to_num(values + 0, nan=-1).astype(int)]
        if self._is_date:
            return strings(pd.to_datetime(values, unit="D").strftime("%Y-%m-%d"))
        return strings(values)

    def dimension_names(self, axis: int) -> Strings | None:
        """The names of the rows (0) or the columns (1) of a matrix or a data frame."""
        if self.is_frame and axis:
            return strings(name for name, _ in self.members())
        if self.is_frame:
            names = self.slot("row.names") or self.slot("rownames")
            is_automatic = names.kind is Kind.INT and np.isnan(names.numbers()[:1]).all()
            return names.texts() if names and not is_automatic else None
        sides = [side for _, side in (self.slot("dimnames") or self.slot("Dimnames")).members()]
        return sides[axis].texts() if sides and sides[axis] else None

    def matrix(self) -> Any:
        """The numbers of a matrix, dense or sparse, or of a data frame that holds only numbers."""
        if self.is_frame:
            return np.array([column.numbers() for _, column in self.members()], float).T
        if self.is_sparse:
            return csc_array(tuple(self.slot(part).numbers() for part in "xip"), self.shape)
        return self.numbers().reshape(self.shape, order="F")

    def columns(self, n_rows: int) -> Iterator[tuple[str, "RObject"]]:
        """A data frame's columns that have one plain value in each row."""
        for name, column in self.members():
            if len(column.numbers() if column.is_numeric else column.texts()) == n_rows:
                yield name, column

    def fields(self, n_rows: int) -> Fields:
        fields: Fields = {}
        for name, column in self.columns(n_rows):
            add_field(fields, name, column.texts())
        return fields


def _text(node: Any) -> Any:
    return rdata.conversion.convert_char(node, default_encoding="utf-8")
