"""Weka's ARFF, dense or sparse. SciPy's and liac-arff's readers refuse repeated names."""

import re
from dataclasses import replace

import numpy as np

from gridrun.core.errors import InputError
from gridrun.data.formats.rows import Dialect, read_cells
from gridrun.data.formats.streams import Text
from gridrun.data.tables import vocabulary
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.table import Reading, Table

OPENING = re.compile(r"(\s*+%.*+)*+\s*+@(relation|attribute)", re.IGNORECASE)

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{(?:{_QUOTED}|[^}}])*\}}|[^\s%]+)", re.IGNORECASE
)
_VALUE = re.compile(rf"{_QUOTED}|[^,\s{{}}][^,{{}}]*")
_WORD = re.compile(rf"{_QUOTED}|[^,\s{{}}]+")
_TABBED = re.compile(rf"{_QUOTED}|[^,\s][^,\t]*")
_ENTRY = re.compile(rf"(\d+)[\s,]+({_QUOTED}|[^,\s{{}}]+(?: +(?!\d+\s)[^,\s{{}}]+)*)")
_WEIGHT = re.compile(r"(?<=\S)[,\s]*\{\s*[-+.\deE]+\s*\}$")
_NUMERIC = ("numeric", "real", "integer")


def read(text: Text, reading: Reading) -> Table:
    names, types = _attributes(text)
    start = re.sub(r"(?m)(^|\s)%.*", "", text.peek()[:100_000])
    quote = (
        '"' if any('"' in kind for kind in types) or re.search(r'(?m)(^|[,\s])"', start) else "'"
    )
    rows = _Rows(text, types)
    cells = read_cells(text, names, Dialect(quote=quote, comment="%", tidy=rows.plain))

    declared = np.array([not kind.lower().startswith(_NUMERIC) for kind in types])
    nominal = [index for index, kind in enumerate(types) if kind.startswith("{")]
    if len(nominal) > len(names) / 2:  # discretised genes, with the class last as usual
        for index in nominal[:-1]:
            declared[index] = not all(map(vocabulary.is_number, _levels(types[index])))
    for index in np.flatnonzero(declared).tolist():
        if types[index].startswith("{"):
            _check_levels(cells.header[index], set(cells.column(index)), _levels(types[index]))
    table = arrange(cells, replace(reading, orientation="samples_in_rows"), declared)
    if rows.are_weighted:
        table.notes.append("The instance weights are not used: every sample counts once.")
    return table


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
    return list(map(_unquoted, _values(kind)))


def _values(text: str) -> list[str]:
    """Values between commas, or between spaces where there are no commas."""
    return (_VALUE if "," in re.sub(_QUOTED, "", text) else _WORD).findall(text)


def _check_levels(name: str, values: set[str], levels: list[str]) -> None:
    numbers = {float(level) for level in levels if vocabulary.is_number(level)}
    for value in sorted(values - {"", "?", *levels}):
        if not (vocabulary.is_number(value) and float(value) in numbers):
            raise InputError(f"{value!r} is not among the values declared for {name!r}.")


class _Rows:
    """Rewrites the lines of @data with commas, and without comments, weights or sparseness."""

    def __init__(self, text: Text, types: list[str]) -> None:
        self._text, self.are_weighted = text, False
        # A sparse row leaves out 0, and a nominal attribute's first level.
        self._blank = [(_values(kind) or ["?"])[0] if kind[0] == "{" else "0" for kind in types]
        within = r"|(?<=\S)%" if any("%" in re.sub(_QUOTED, "", kind) for kind in types) else ""
        self._uncommented = re.compile(rf"(?:{_QUOTED}|[^%'\"]+|['\"]{within})*+")

    def plain(self, line: str) -> str:
        if "%" in line and (match := self._uncommented.match(line)):
            line = match[0]
        if (line := line.strip()).endswith("}") and (
            weight := _WEIGHT.search(line, len(line) - 40)
        ):
            line, self.are_weighted = line[: weight.start()], True
        if line.startswith("{"):
            line = ",".join(self._dense(line))
        elif line.count(",") != len(self._blank) - 1:
            ways = (way.findall(line) for way in (_TABBED, _WORD))
            line = ",".join(next((w for w in ways if len(w) == len(self._blank)), [line]))
        return line + "\n"

    def _dense(self, line: str) -> list[str]:
        row = self._blank.copy()
        for index, value in _ENTRY.findall(line[: line.rfind("}")]):
            if int(index) >= len(row):
                number = self._text.line - 1
                raise InputError(f"Line {number} names attribute {index}, of {len(row)}.")
            row[int(index)] = value
        return row
