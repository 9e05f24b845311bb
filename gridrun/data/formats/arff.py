"""Weka's ARFF, dense or sparse. SciPy's and liac-arff's readers refuse repeated names."""

import io
import re
from dataclasses import replace

import numpy as np

from gridrun.core.errors import InputError
from gridrun.data.formats.rows import Dialect, read_cells
from gridrun.data.formats.streams import Text
from gridrun.data.tables import vocabulary
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.table import Reading, Table

OPENING = re.compile(r"(\s*+%.*+)*+\s*+@(relation|attribute)", re.IGNORECASE)

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|[^,\s{{}}][^,{{}}]*")
_ENTRY = re.compile(rf"(\d+)\s+({_VALUE.pattern})")
_NUMERIC = ("numeric", "real", "integer")


def read(text: Text, reading: Reading) -> Table:
    names, types = _attributes(text)
    start = re.sub(r"(?m)^\s*%.*", "", text.peek()[:100_000]).lstrip()
    if start.startswith("{"):
        text = _densified(text, types)
    quote = '"' if any('"' in kind for kind in types) or re.search(r'(?m)(^|,)\s*"', start) else "'"
    first_row = re.sub(_QUOTED, "", start.partition("\n")[0])
    delimiter = "," if "," in first_row or start.startswith("{") else "\t"
    cells = read_cells(text, names, Dialect(delimiter, quote=quote, comment="%"))

    declared = np.array([not kind.lower().startswith(_NUMERIC) for kind in types])
    nominal = [index for index, kind in enumerate(types) if kind.startswith("{")]
    if len(nominal) > len(names) / 2:  # discretised genes, with the class last as usual
        for index in nominal[:-1]:
            declared[index] = not all(map(vocabulary.is_number, _levels(types[index])))
    for index in np.flatnonzero(declared).tolist():
        if types[index].startswith("{"):
            _check_levels(cells.header[index], set(cells.column(index)), _levels(types[index]))
    return arrange(cells, replace(reading, orientation="samples_in_rows"), declared)


def _attributes(text: Text) -> tuple[list[str], list[str]]:
    names, types = [], []
    for line in map(str.strip, text):
        if attribute := _ATTRIBUTE.match(line):
            names.append(_unquoted(attribute[1]))
            types.append(attribute[2])
        elif line.lower().startswith("@data") and names:
            return names, types
        elif line and not line.lower().startswith(("%", "@relation")):
            raise InputError(f"Line {text.line - 1} is not an ARFF declaration: {line[:40]!r}.")
    raise InputError("The ARFF file has no @data section.")


def _unquoted(value: str) -> str:
    value = value.strip()
    return re.sub(r"\\(.)", r"\1", value[1:-1]).strip() if value[0] in "'\"" else value


def _levels(kind: str) -> list[str]:
    return [_unquoted(value) for value in _VALUE.findall(kind.rpartition("}")[0])]


def _check_levels(name: str, values: set[str], levels: list[str]) -> None:
    numbers = {float(level) for level in levels if vocabulary.is_number(level)}
    for value in sorted(values - {"", "?", *levels}):
        if not (vocabulary.is_number(value) and float(value) in numbers):
            raise InputError(f"{value!r} is not among the values declared for {name!r}.")


def _densified(text: Text, types: list[str]) -> Text:
    """Sparse rows written out. An absent value is 0, or a nominal attribute's first level."""
    blank = [(_VALUE.findall(kind) or ["?"])[0] if kind[0] == "{" else "0" for kind in types]
    first_line, lines = text.line, list(text)
    check_size(len(lines) * len(types))
    dense = io.StringIO()
    for number, line in enumerate(map(str.strip, lines), first_line):
        if line.startswith("{"):
            row = blank.copy()
            for index, value in _ENTRY.findall(line[: line.rfind("}")]):
                if int(index) >= len(row):
                    raise InputError(f"Line {number} names attribute {index}, of {len(row)}.")
                row[int(index)] = value
            line = ",".join(row)
        dense.write(line + "\n")
    dense.seek(0)
    return Text(dense, line=first_line)
