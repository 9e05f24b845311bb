"""From a grid of cells to a table: which cells are expression, and which are metadata."""

from collections.abc import Sequence

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Strings
from gridrun.core.errors import InputError, some, unknown
from gridrun.data.tables import margins, vocabulary
from gridrun.data.tables.orientation import find_orientation
from gridrun.data.tables.raw import WORD, RawTable
from gridrun.data.tables.table import Fields, Reading, Table, add_field, is_categorical

_BANDS = 10  # of rows, of which `extract` copies only one at a time


def arrange(
    cells: RawTable, reading: Reading, declared: Mask | None = None, also_text: Sequence[int] = ()
) -> Table:
    """Split cells into expression, names and facts.

    `declared` marks the columns that are not expression, in a format that says so.
    Otherwise they are found, and `also_text` are among them.
    """
    if not len(cells.numbers):
        raise InputError("The table has a header but no rows.")
    if declared is None:
        cells = cells if also_text else cells.without_indent()
        text_rows, text_columns = margins.find_text(cells)
        text_columns[list(also_text)] = True
    else:
        text_rows, text_columns = np.zeros(len(cells.numbers), bool), declared
    if text_columns.all():
        raise InputError("The table has no columns of numbers.")
    orientation = find_orientation(cells, text_rows, text_columns, reading)
    split = _samples_in_rows if orientation == "samples_in_rows" else _genes_in_rows
    return split(cells, text_rows, text_columns, reading)


def _samples_in_rows(
    cells: RawTable, text_rows: Mask, text_columns: Mask, reading: Reading
) -> Table:
    about = text_columns | margins.about_samples(cells.header, cells.numbers, reading)
    about[0] |= margins.starts_with_sample_ids(cells, reading)
    about[:3] |= [vocabulary.is_index(name) for name in cells.header[:3]]
    first = int(about.argmin())
    about[first] |= margins.numbers_the_rows(cells, first, reading)
    _check_ignored(reading, cells.header)
    text_rows = np.logical_and.accumulate(text_rows)  # only leading rows of text are headings
    rows, genes = ~text_rows, np.flatnonzero(~about)
    sheet = {name: values[rows] for name, values in _fields(cells, about).items()}
    notes = _set_aside("columns", cells.header[_surprising(about, text_columns)], reading)
    if text_rows.any():
        notes.append(f"Skipped text on line(s) {some(cells.lines[text_rows])}.")
    ends = np.union1d(genes[:1], genes[-1:])
    coded = [cells.header[end] for end in ends if margins.are_codes(cells.numbers[:, end])]
    return Table(
        expression=_values(cells, rows, ~about, transpose=False),
        samples=margins.sample_ids(sheet, reading),
        genes=cells.header[genes],
        sheet=sheet,
        coded=coded,
        notes=notes,
    )


def _genes_in_rows(cells: RawTable, text_rows: Mask, text_columns: Mask, reading: Reading) -> Table:
    about = text_columns | margins.about_genes(cells, reading)
    facts = _fields(cells, about & (about.cumsum() <= 12))  # and not each of the `call` columns
    names = margins.gene_ids(facts, reading) if facts else np.full(len(text_rows), "", object)
    names = np.where(names == "", next(iter(facts.values()), names), names)
    _check_ignored(reading, cells.header, names)
    field_rows = text_rows | margins.about_samples(names, cells.numbers.T[1:], reading)
    rows, columns = ~field_rows, ~about
    for row in np.flatnonzero(rows)[:1]:  # below a header of several rows, the ids' own heading
        rows[row] = not vocabulary.is_gene_id(names[row]) or any(cells.row(row)[columns])

    sheet: Fields = {}
    for row in np.flatnonzero(field_rows).tolist():
        if not vocabulary.is_summary(names[row]):
            add_field(sheet, names[row] or f"line{cells.lines[row]}", cells.row(row)[columns])
    samples = cells.header[columns]
    if names_are_labels := is_categorical(samples) and (text_rows[0] or not reading.sheet_ids):
        corner = cells.header[0]
        add_field(sheet, corner if vocabulary.is_phenotype(corner) else "header", samples)
    notes = _set_aside("columns", cells.header[1:][_surprising(about, text_columns)[1:]], reading)
    notes += _set_aside("rows", names[_surprising(~rows, text_rows)], reading)
    return Table(
        expression=_values(cells, rows, columns, transpose=True),
        samples=margins.sample_ids(sheet, reading) if names_are_labels else samples,
        genes=names[rows],
        symbols=next((facts[name][rows] for name in facts if vocabulary.is_symbol(name)), None),
        sheet=sheet,
        orientation="genes_in_rows",
        notes=notes,
    )


def _check_ignored(reading: Reading, *names: Strings) -> None:
    for name in reading.ignore:
        if not any(name in known for known in names):
            raise unknown("row or column", name, np.concatenate(names))


def _fields(cells: RawTable, columns: Mask) -> Fields:
    fields: Fields = {}
    for column in np.flatnonzero(columns).tolist():
        values = cells.column(column)
        if cells.header[column] or any(values):
            add_field(fields, cells.header[column] or "index", values)
    return fields


def _surprising(left_out: Mask, text: Mask) -> Mask:
    """The rows or columns left out that hold numbers, or lie between those of expression."""
    kept_so_far = np.cumsum(~left_out)
    return left_out & (~text | ((kept_so_far > 0) & (kept_so_far < kept_so_far[-1])))


def _set_aside(kind: str, names: Strings, reading: Reading) -> list[str]:
    """A note naming what was not read as expression, other than labels, groups and ids."""
    tests = (vocabulary.is_label, vocabulary.is_index, vocabulary.is_sample_id)
    worth_saying = [
        name
        for name in dict.fromkeys(names)
        if name not in reading.roles.fields and not any(test(name) for test in tests)
    ]
    note = f"These {kind} are not read as expression: {some(worth_saying, 30)}."
    return [note] if worth_saying else []


def _values(cells: RawTable, rows: Mask, columns: Mask, transpose: bool) -> Matrix:
    """The chosen cells, all of which must be numbers or missing. This overwrites `cells`."""
    row, column = cells.word_rows, cells.word_columns
    stray = np.flatnonzero(rows[row] & columns[column] & (cells.kinds[row, column] == WORD))
    if len(stray):
        row, column, word = row[stray[0]], column[stray[0]], cells.words[stray[0]]
        name = "" if columns[0] else f" ({cells.column(0)[row]})"
        others = f", like {len(stray) - 1} more" if len(stray) > 1 else ""
        raise InputError(
            f"{word[:40]!r} in row {cells.lines[row]}{name}, column {cells.header[column]!r}, is "
            f"not a finite number{others}. Correct it, leave the cell empty, or name a row or "
            "column that is not expression in dataset.ignore."
        )

    return extract(cells.numbers, np.flatnonzero(rows), np.flatnonzero(columns), transpose)


def extract(numbers: Matrix, rows: Indices, columns: Indices, transpose: bool) -> Matrix:
    """`numbers[rows][:, columns]` for ascending indices, or its transpose. Destroys `numbers`."""
    memory, width = numbers.reshape(-1), len(columns)
    result, done = np.empty((width, 0)), 0
    for band in np.array_split(rows, _BANDS):
        end = done + len(band)
        values = numbers[np.ix_(band, columns)]
        if transpose:
            narrower, result = result, memory[: width * end].reshape(width, end)
            for row in reversed(range(width)):  # from the back, so that nothing is overwritten
                result[row, :done] = narrower[row]
            result[:, done:] = values.T
        else:
            result = memory[: end * width].reshape(end, width)
            result[done:] = values
        done = end
    return result
