"""What the page is made of: figures and tables, each of which is also saved as files."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from gridrun.report.drawing import Svg
from gridrun.report.spreadsheet import as_csv

_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[*"}  # either would be read as part of a \\
    | dict.fromkeys(range(32), " ")
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


@dataclass
class Figure:
    name: str  # for its file
    title: str
    caption: str
    draw: Callable[[], Svg]  # called only if the figure is shown

    @cached_property
    def svg(self) -> Svg:
        return self.draw()

    def inline(self, prefix: str) -> Markup:
        """For the page, where its ids must differ from those of every other figure."""
        ids = r'( id="|href="#|url\(#)(?=[^<>]*>)'  # inside a tag, and so not in a user's name
        return Markup(re.sub(ids, rf"\g<1>{prefix}{self.name}-", self.svg))

    def files(self, prefix: str, formats: Sequence[str]) -> dict[str, bytes]:
        return {f"figures/{prefix}{self.name}.{form}": self.svg.content(form) for form in formats}

    def for_page(self) -> "Figure":
        """With no more than the page needs, once its files are made."""
        return replace(self, draw=partial(Svg, str(self.svg)))


class Listing(NamedTuple):
    name: str
    title: str
    caption: str
    columns: Mapping[str, str]  # each heading with its format, which is empty for text
    rows: Sequence[Sequence[Any]]
    n_shown: int = 50  # on the page and in LaTeX; the CSV file has every row
    n_dropped: int = 0  # rows that only the file still has

    @property
    def shown(self) -> list[list[str]]:
        forms = self.columns.values()
        return [list(map(_formatted, row, forms)) for row in self.rows[: self.n_shown]]

    def files(self, prefix: str) -> dict[str, str]:
        stem = f"tables/{prefix}{self.name}"
        return {f"{stem}.csv": as_csv(list(self.columns), self.rows), f"{stem}.tex": self.latex()}

    def for_page(self) -> "Listing":
        rows = self.rows[: self.n_shown]
        return self._replace(rows=rows, n_dropped=len(self.rows) - len(rows))

    def latex(self) -> str:
        """A `tabular` that needs no package."""
        head, *body = (
            " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
            for row in [list(self.columns), *self.shown]
        )
        alignment = "".join("r" if form else "l" for form in self.columns.values())
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", head, r"\hline", *body]
        return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


class Section(NamedTuple):
    title: str
    exhibits: Sequence[Figure | Listing]
    text: Sequence[str] = ()  # what it found, in sentences that a results section can quote
    methods: str = ""  # its sentences in the methods paragraph
    items: Sequence[str] = ()  # those of TRIPOD+AI that it answers
    folded: bool = False  # a detail, which opens on a click


Exhibits = Iterator[Figure | Listing]


def rows_of(table: pd.DataFrame) -> list[tuple[Any, ...]]:
    return list(table.itertuples(index=False, name=None))


def _formatted(value: Any, form: str) -> str:
    return "–" if value is None or value != value else format(value, form)
