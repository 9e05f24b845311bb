"""What the page is made of: figures and tables, each of which is also saved as files."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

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


class Figure(NamedTuple):
    name: str  # for its file
    title: str
    caption: str
    svg: Markup

    def files(self, prefix: str) -> dict[str, str]:
        return {f"figures/{prefix}{self.name}.svg": f"{self.svg}\n"}


class Table(NamedTuple):
    name: str
    title: str
    caption: str
    columns: Mapping[str, str]  # each heading with its format, which is empty for text
    rows: Sequence[Sequence[Any]]
    n_shown: int = 50  # on the page and in LaTeX; the CSV file has every row

    @property
    def shown(self) -> list[list[str]]:
        return [
            list(map(_formatted, row, self.columns.values())) for row in self.rows[: self.n_shown]
        ]

    def files(self, prefix: str) -> dict[str, str]:
        stem = f"tables/{prefix}{self.name}"
        return {f"{stem}.csv": as_csv(list(self.columns), self.rows), f"{stem}.tex": self.latex()}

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
    exhibits: Sequence[Figure | Table]


def _formatted(value: Any, form: str) -> str:
    return "–" if value is None or value != value else format(value, form)
