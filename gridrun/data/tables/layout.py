"""From a grid of cells to a table: which cells are expression, and which are metadata."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gridrun.arrays import Mask, Strings
from gridrun.core.errors import InputError, some, unknown
from gridrun.data.tables import margins, vocabulary
from gridrun.data.tables.families import unfamiliar_measure
from gridrun.data.tables.headings import heading_rows, inner_heading, naming_column, with_gene_names
from gridrun.data.tables.long import pivoted
from gridrun.data.tables.measures import Measured, find_measure
from gridrun.data.tables.orientation import find_orientation
from gridrun.data.tables.raw import RawTable
from gridrun.data.tables.table import Fields, Reading, Table, add_field, is_categorical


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
        if not also_text and (column := naming_column(cells, text_columns)):
            cells = cells.with_first(column)
            text_rows, text_columns = margins.find_text(cells)
        if table := pivoted(cells, text_columns, reading):
            return table
        found = reading.matrix and unfamiliar_measure(cells, text_rows, text_columns, reading)
        if found := found or find_measure(cells, text_rows, text_columns, reading):
            return _one_measure(cells, text_rows, found, reading)
    else:
        text_rows, text_columns = np.zeros(len(cells.numbers), bool), declared
    if reading.matrix:
        raise InputError(
            f"It has no columns of {reading.matrix!r}. dataset.matrix is for files that hold "
            "several tables or measures."
        )
    if text_columns.all():
        raise InputError("The table has no columns of numbers.")
    orientation = find_orientation(cells, text_rows, text_columns, reading)
    if orientation == "samples_in_rows":
        return _samples_in_rows(cells, text_rows, text_columns, reading)
    if declared is None and (found := unfamiliar_measure(cells, text_rows, text_columns, reading)):
        return _one_measure(cells, text_rows, found, reading)
    return _genes_in_rows(cells, text_rows, text_columns, reading)


def _one_measure(cells: RawTable, text_rows: Mask, found: Measured, reading: Reading) -> Table:
    cells = replace(cells, header=found.header)
    listed = reading.sheet_ids.union(map(vocabulary.loose_id, found.header[found.columns]))
    reading = replace(reading, sheet_ids=listed)  # so that they are samples, whatever their names
    table = _genes_in_rows(cells, text_rows, ~found.columns, reading, found.unused)
    table.measure, table.keep = found.measure or None, None
    table.notes.insert(0, found.note)
    return table


def _samples_in_rows(
    cells: RawTable, text_rows: Mask, text_columns: Mask, reading: Reading
) -> Table:
    about, has_ids, headings = text_columns.copy(), None, heading_rows(cells, text_rows)
    text_rows = np.arange(len(text_rows)) < len(headings) - 1  # any other text is a fault
    if text_rows[0]:
        cells, has_ids = with_gene_names(cells, headings, about, reading)
        about |= False if has_ids is None else ~has_ids  # an instrument's own checks have none
    about |= margins.about_samples(cells.header, cells.numbers, reading)
    about[0] |= margins.starts_with_sample_ids(cells, reading)
    about[:3] |= [vocabulary.is_index(name) for name in cells.header[:3]]
    first = int(about.argmin())
    about[first] |= margins.numbers_the_rows(cells, first, reading)
    _check_ignored(reading, cells.header)
    footer = margins.find_footer(cells, about, reading) & ~text_rows
    rows = ~text_rows & ~footer
    about |= margins.find_totals(cells.header, cells.numbers, rows, ~about, reading)
    genes = np.flatnonzero(~about)
    sheet = {name: values[rows] for name, values in _fields(cells, about).items()}
    notes = _set_aside("columns", cells.header[_surprising(about, text_columns)], reading)
    if text_rows.any():
        notes.append(f"Line(s) {some(cells.lines[text_rows])} are read as part of the header.")
    if footer.any() and (named := list(filter(None, cells.column(0)[footer]))):
        notes.append(f"These rows are not read as samples: {some(named)}.")
    ends = np.union1d(genes[:1], genes[-1:])
    coded = [cells.header[end] for end in ends if margins.are_codes(cells.numbers[:, end])]
    return Table(
        expression=cells.extract(rows, ~about, transpose=False),
        samples=margins.sample_ids(sheet, reading),
        genes=cells.header[genes],
        sheet=sheet,
        coded=coded,
        keep=() if has_ids is None else None,
        notes=notes,
    )


def _genes_in_rows(
    cells: RawTable,
    text_rows: Mask,
    text_columns: Mask,
    reading: Reading,
    unused: Mask | np.bool_ = np.False_,
) -> Table:
    """The table, with genes in rows. `unused` marks columns to leave out without a note."""
    about = text_columns | margins.about_genes(cells, reading)
    columns, corner = ~about, cells.header[0]
    above = np.zeros(len(text_rows), bool)
    if (heading := inner_heading(cells, about)) is not None:
        above[: heading + 1] = True
        own = cells.row(heading)
        cells = replace(cells, header=np.where(about & (own != ""), own, cells.header))
    described = about & ~unused
    for column in np.flatnonzero(described)[12:]:  # not each of the `call` columns
        described[column] = vocabulary.is_symbol(cells.header[column])
    facts = _fields(cells, described)
    names = margins.gene_ids(facts, reading) if facts else np.full(len(text_rows), "", object)
    names = np.where(names == "", next(iter(facts.values()), names), names)
    _check_ignored(reading, cells.header, names)
    field_rows = above | text_rows | margins.about_samples(names, cells.numbers.T[1:], reading)
    decoys = margins.find_decoys(cells, about, names, reading)
    totals = margins.find_totals(names, cells.numbers.T, columns, ~field_rows, reading)
    names[totals & (names == "")] = "total"
    rows = ~(field_rows | decoys | totals)

    sheet: Fields = {}
    for row in np.flatnonzero(field_rows).tolist():
        values = cells.row(row)[columns]
        if row == heading and text_rows[row]:
            add_field(sheet, "sample", values)
        elif not vocabulary.is_summary(names[row]) and row != heading and any(values):
            add_field(sheet, names[row] or f"line{cells.lines[row]}", values)
    samples = cells.header[columns]
    ids: Strings | None = margins.listed_ids(samples, sheet, reading)
    if is_categorical(samples) and (text_rows[0] or not reading.sheet_ids):
        add_field(sheet, corner if vocabulary.is_phenotype(corner) else "header", samples)
        ids = margins.sample_ids(sheet, reading)
    set_aside = _surprising(about, text_columns) & ~unused
    notes = _set_aside("columns", cells.header[1:][set_aside[1:]], reading)
    notes += _set_aside("rows", names[_surprising(~rows, text_rows) & ~decoys], reading)
    if decoys.any():
        notes.append(f"Left out {decoys.sum()} decoy(s) or contaminant(s): {some(names[decoys])}.")
    # An instrument's settings above its counts are the label only on request.
    has_settings = heading is not None and about.sum() > 1
    return Table(
        expression=cells.extract(rows, columns, transpose=True),
        samples=ids,
        genes=names[rows],
        symbols=next((facts[name][rows] for name in facts if vocabulary.is_symbol(name)), None),
        sheet=sheet,
        candidates=list(filter(vocabulary.is_phenotype, sheet)) if has_settings else None,
        keep=margins.with_second_id(names, facts),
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
