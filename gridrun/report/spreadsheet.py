"""CSV files in which a name stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

_FORMULA = re.compile(r"(?![-+](\d+\.?\d*|\.\d+)\Z)\s*[-+=@]")  # but not the labels -1 and +1


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    path.write_text(as_csv(header, rows), encoding="utf-8", newline="")


def as_csv(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in chain([header], rows))
    return text.getvalue()


def _cell(value: Any) -> Any:
    """NaN is left empty, and text that would be taken for a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return value if value == value else None
    return f"'{value}" if _FORMULA.match(value) else value
