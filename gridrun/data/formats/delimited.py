"""Reading CSV, TSV and the like, by finding the delimiter, the decimal mark and the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from gridrun.core.errors import InputError
from gridrun.data.formats.rows import Dialect, read_cells
from gridrun.data.formats.streams import Text
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.raw import MISSING_SPELLINGS
from gridrun.data.tables.table import Reading, Table
from gridrun.data.tables.vocabulary import (
    describes_genes,
    describes_samples,
    gene_likeness,
    is_number,
)

_LINE = re.compile(r".*\n")
_QUOTED = re.compile(r'"[^"\n]*"')
_WITH_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")
_HUNDREDS = re.compile(r"-?\d{2,3}")
_MARK_NAMES = {".": "point", ",": "comma"}
_GLIMPSE = 200  # cells of a row that tell what sort of row it is


class Row(NamedTuple):
    cells: list[str]
    end: int  # how many lines have been read, with this row


def rows_of(columns: Iterable[tuple[str, Iterable[str]]]) -> list[Row]:
    """Named columns as the rows of a sheet, with their names first."""
    rows = zip(*([name, *values] for name, values in columns), strict=False)
    return [Row(list(cells), number) for number, cells in enumerate(rows, 1)]


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that are not empty."""
    if delimiter == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(stripped := list(map(str.strip, cells))):
            yield Row(stripped, reader.line_num)


def first_lines(text: Text) -> list[str]:
    """The start of the text, long enough for the table's rows to outnumber any title lines."""
    lines: list[str] = []
    size = filled = 0
    for match in islice(_LINE.finditer(text.peek(lines=8)), 2000):
        lines.append(line := match[0])
        size, filled = size + len(line), filled + (line[0] not in "#!^\n" and len(line) > 1)
        if filled >= 60 or (filled >= 8 and size > 100_000):
            break
    return lines


def _commonest(counts: Iterable[int]) -> tuple[int, int]:
    """The commonest count, the larger on a tie, and how often it occurs."""
    return max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))


def find_delimiter(lines: Sequence[str]) -> str:
    bare = [_QUOTED.sub("0", line) for line in lines if line.strip() and line[0] not in "#!^"]
    merits = {}
    for delimiter in "\t;,|":
        counts = [line.count(delimiter) for line in bare]
        count, agreeing = _commonest(filter(None, counts))
        if count and (counts[-1] or 2 * sum(map(bool, counts)) >= len(bare)):
            typical = [line for line, n in zip(bare, counts, strict=True) if n == count][-3:]
            cells = [cell for line in typical for cell in line.split(delimiter, 50)[:50]]
            numeric = sum(is_number(cell.strip().replace(",", ".")) for cell in cells)
            merits[delimiter] = (2 * agreeing > len(bare), delimiter == "\t", numeric, agreeing)
    return max(merits, key=merits.__getitem__, default=" ")


def find_point(rows: Sequence[Row], delimiter: str, decimal: str | None) -> str:
    if decimal:
        return "," if decimal == "comma" else "."
    columns = list(zip(*(row.cells[1:_GLIMPSE] for row in rows[:30]), strict=False))
    cells = [cell for column in columns for cell in column]
    commas = [cell for cell in cells if "," in cell and is_number(cell.replace(",", "."))]
    dotted = (cell for cell in cells if "." in cell and is_number(cell))
    if not commas and not all(map(_WITH_THOUSANDS.fullmatch, dotted)):
        return "."
    points = [cell for cell in cells if "." in cell and is_number(cell)]
    if not commas and not points:
        return "," if delimiter == ";" else "."
    mark, marked = (".", points) if len(points) > len(commas) else (",", commas)
    if all(map(_WITH_THOUSANDS.fullmatch, marked)):
        # Counts with thousands separators: 4.704 beside 512.
        mixed = sum(
            any(map(_HUNDREDS.fullmatch, column)) and any(mark in cell for cell in column)
            for column in columns
        )
        if (mixed > 1 and len(marked) > 8) or (mark == "," and delimiter != ";"):
            raise InputError(
                f"The {mark!r} in {marked[0]!r} could mark decimals or thousands. Save the numbers "
                f"without thousands separators, or set dataset.decimal={_MARK_NAMES[mark]}."
            )
    return mark


def find_header(rows: Sequence[Row]) -> tuple[int, list[str]]:
    """Which row is the header, below any titles, and its names, one for each column."""
    plain = [row.cells for row in rows if row.cells[0][:1] not in ("#", "!", "^")]
    width = _commonest(len(cells) for cells in plain if len(cells) > 1)[0]
    for index, (cells, _) in enumerate(rows):
        below = [row.cells for row in rows[index + 1 :]]
        used = max((len(row) - row.count("") for row in below[-8:]), default=0)
        named = len(cells) - cells.count("")
        unnamed_ids = not cells[0] and named == width - 1
        if below and len(cells) == width and _spans(cells, below[0]):
            return index, list(accumulate(cells, _or_earlier))
        if not unnamed_ids and (named < 2 or 2 * named <= used):
            continue
        if len(cells) != width and cells[0].startswith("#"):
            continue
        if len(cells) == width - 1 and below:
            if not any(row[-1] for row in below):  # the rows end with a delimiter
                return index, cells
            values = [cell for cell in below[0][:_GLIMPSE] if cell not in MISSING_SPELLINGS]
            if _numeric(values) or not any(map(_numeric, below[1:2])):
                return index, ["", *cells]  # R gives its row names no heading
        elif len(cells) >= width:
            return index, cells if any(cells[width:]) else cells[:width]
        elif below and all(map(_numeric, below[:2])) and not _numeric(cells):
            return index, cells  # too short, which the first row will report
    raise InputError("There is no table in it: a header with rows of values below.")


def _spans(cells: Sequence[str], below: Sequence[str]) -> bool:
    """Whether each name is a merged cell above the same headings, such as `Mean` and `SD`."""
    firsts = [word for name, word in zip(cells[1:], below[1:], strict=False) if name]
    is_spaced = len(firsts) > 2 and len(set(firsts)) == 1 and below.count(firsts[0]) == len(firsts)
    return is_spaced and 2 * len(firsts) < len(cells) and firsts[0][:1].isalpha()


def _or_earlier(earlier: str, cell: str) -> str:
    return cell or earlier


def _numeric(cells: Sequence[str]) -> bool:
    glimpse = cells[1:_GLIMPSE]
    return 2 * sum(is_number(cell.replace(",", ".")) for cell in glimpse) >= len(glimpse)


def _is_data(header: Sequence[str], below: Sequence[Row]) -> bool:
    """Whether the first row holds values. Distinct whole numbers, or rising ones, are names."""
    if describes_genes(header[0]) or describes_samples(header[-1]):
        return False
    if below and gene_likeness(header[:1]) == gene_likeness(below[0].cells[:1]) == 1:
        return True
    if not _numeric(header):
        return False
    for end in (0, -1):  # a label, which recurs below
        name = header[end]
        if name and not is_number(name) and any(row.cells[end] == name for row in below):
            return True
    if _is_one_count(header, below):
        return True
    values = [float(cell) for cell in header[:_GLIMPSE] if is_number(cell)]
    ids = all(value >= 0 and value % 1 == 0 for value in values)
    if ids and 2 * len(set(values)) > len(values):
        return False
    return not all(left < right for left, right in pairwise(values))


def _is_one_count(first: Sequence[str], below: Sequence[Row]) -> bool:
    """Whether the rows are a gene's names and then one number, as HTSeq writes with no header."""
    if not first[0] or not below or len(first) > 4:
        return False
    own, other = (list(map(is_number, filter(None, cells))) for cells in (first, below[0].cells))
    return own == other and own[-1] and sum(own[1:]) == 1


def read(text: Text, reading: Reading, delimiter: str | None = None) -> Table:
    """The table in the text, with notes on what was skipped or assumed."""
    lines = first_lines(text)
    delimiter = delimiter or find_delimiter(lines)
    rows = list(split_rows(lines, delimiter))
    index, header = find_header(rows)
    notes = []
    if titles := [row for row in rows[:index] if not row.cells[0].startswith("#")]:
        notes.append(f"Skipped {len(titles)} line(s) above the table.")
    if _is_data(header, rows[index + 1 :]):
        if _is_one_count(header, rows[index + 1 :]):
            header = ["gene", *("count" if is_number(cell) else "" for cell in header[1:])]
        else:
            notes.append("The first row holds values, not names, so the columns are numbered.")
            header = [f"column{number + 1}" for number in range(len(header))]
        index -= 1
    point = find_point(rows[index + 1 :], delimiter, reading.decimal)
    for _ in islice(text, rows[index].end if index >= 0 else 0):
        pass
    table = arrange(read_cells(text, header, Dialect(delimiter, point)), reading)
    table.notes[:0] = notes
    return table
