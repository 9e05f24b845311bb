"""CSV files in which a name stays text when a spreadsheet opens them."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        _write(file, header, rows)


def as_csv(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    _write(text, header, rows)
    return text.getvalue()


def _write(file: Any, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(file)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    """NaN is left empty, and text that would be taken for a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return value if value == value else None
    is_formula = value.lstrip().startswith(_FORMULA_STARTS) and not _is_number(value)
    return f"'{value}" if is_formula else value


def _is_number(text: str) -> bool:
    """Class labels are often -1 and +1."""
    return text[1:].replace(".", "", 1).isdecimal() and text[0] in "+-"
