"""From a grid of cells to a table: which cells are expression, and which are about it."""

from collections.abc import Sequence

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Strings
from gridrun.data import scan, vocabulary
from gridrun.data.cells import Cells
from gridrun.data.orientation import find_orientation
from gridrun.data.sheets import loose_id
from gridrun.data.table import Fields, Request, Table, add_field, is_categorical
from gridrun.errors import InputError, some, unknown


def arrange(
    cells: Cells, request: Request, declared: Mask | None = None, also_text: Sequence[int] = ()
) -> Table:
    """Split cells into expression, names and facts.

    `declared` marks the columns that are not expression, in a format that says so.
    Otherwise they are found, and `also_text` are among them.
    """
    if not len(cells.numbers):
        raise InputError("The table has a header but no rows.")
    if declared is None:
        text_rows, text_columns = _find_text(cells)
        text_columns[list(also_text)] = True
    else:
        text_rows, text_columns = np.zeros(len(cells.numbers), bool), declared
    if text_columns.all():
        raise InputError("The table has no columns of numbers.")
    orientation = find_orientation(cells, text_rows, text_columns, request)
    split = _samples_in_rows if orientation == "samples_in_rows" else _genes_in_rows
    return split(cells, text_rows, text_columns, request)


def _find_text(cells: Cells) -> tuple[Mask, Mask]:
    """The rows and the columns that hold text. Unnamed, empty columns count among them."""
    n_rows, n_columns = cells.kinds.shape
    is_word = cells.kinds[cells.word_rows, cells.word_columns] == scan.WORD
    rows, columns = cells.word_rows[is_word], cells.word_columns[is_word]
    words = cells.words[is_word]

    def mostly_text(kinds: scan.Bytes, own_words: Strings) -> bool:
        if len(own_words) <= np.count_nonzero(kinds < scan.WORD):
            return False
        return not all(map(vocabulary.is_nearly_number, own_words[:50]))

    text_columns = np.zeros(n_columns, bool)
    for column in _worth_a_look(columns, cells.kinds):
        text_columns[column] = mostly_text(cells.kinds[:, column], words[columns == column])
    for column in np.flatnonzero(cells.header == ""):
        text_columns[column] |= (cells.kinds[:, column] >= scan.MISSING).all()

    inside = ~text_columns[columns] & (columns > 0)
    rows, words = rows[inside], words[inside]
    text_rows = np.zeros(n_rows, bool)
    for row in _worth_a_look(rows, cells.kinds.T):
        text_rows[row] = mostly_text(cells.kinds[row, 1:][~text_columns[1:]], words[rows == row])
    return text_rows, text_columns


def _worth_a_look(word_columns: Indices, kinds: scan.Bytes) -> Indices:
    """The columns with more words than they have numbers in their first rows alone."""
    columns, counts = np.unique(word_columns, return_counts=True)
    return columns[counts > (kinds[:64, columns] < scan.WORD).sum(axis=0) - 1]


def _samples_in_rows(cells: Cells, text_rows: Mask, text_columns: Mask, request: Request) -> Table:
    about = text_columns | _about_samples(cells.header, cells.numbers, request)
    about[0] |= _starts_with_ids(cells, request)
    about |= np.isin(cells.header, ["", *(f"Unnamed: {index}" for index in range(3))]) & (
        np.arange(len(about)) < 3
    )
    rows = ~text_rows
    sheet = _fields(cells, about, rows)
    notes = _set_aside("columns", cells.header[about & ~text_columns], request)
    if text_rows.any():
        notes.append(f"Skipped text on line(s) {some(cells.lines[text_rows])}.")
    if not (request.label or request.labels_elsewhere or any(map(is_categorical, sheet.values()))):
        _point_out_codes(cells, about)
    return Table(
        expression=_values(cells, rows, ~about, transpose=False),
        samples=_sample_ids(sheet, request),
        genes=cells.header[~about],
        sheet=sheet,
        notes=notes,
    )


def _genes_in_rows(cells: Cells, text_rows: Mask, text_columns: Mask, request: Request) -> Table:
    listed = np.array([loose_id(name) in request.sheet_ids for name in cells.header])
    listed[0] &= not vocabulary.describes_genes(cells.header[0]) and not text_columns[0]
    named = np.array([vocabulary.describes_genes(name) for name in cells.header])
    about = text_columns | (named & ~listed) | np.isin(cells.header, request.ignore)
    about |= named & (cells.header == "")
    about[0] |= not listed[0] and not (cells.numbers[:, 0] % 1 > 0).any()
    columns = ~about

    names = cells.column(0) if about[0] else np.full(len(text_rows), "", object)
    about_samples = text_rows | _about_samples(names, cells.numbers.T[1:], request, cells.header)
    summaries = np.array([vocabulary.is_summary(name) for name in names]) & ~about_samples
    rows = ~(about_samples | summaries)

    sheet: Fields = {}
    for row in np.flatnonzero(about_samples):
        add_field(sheet, names[row] or f"line{cells.lines[row]}", cells.row(row)[columns])
    samples = cells.header[columns]
    notes = _set_aside("columns", cells.header[1:][about[1:]], request)
    notes += _set_aside("rows", names[~rows & ~text_rows], request)
    if names_are_labels := is_categorical(samples) and len(set(samples)) < len(samples):
        add_field(sheet, "header", samples)

    about[about.cumsum() > 12] = False  # the names are among the first, before any `call` columns
    facts = _fields(cells, about, rows)
    return Table(
        expression=_values(cells, rows, columns, transpose=True),
        samples=None if names_are_labels else samples,
        genes=_gene_ids(facts, request),
        symbols=next((facts[name] for name in facts if vocabulary.is_symbol(name)), None),
        sheet=sheet,
        orientation="genes_in_rows",
        notes=notes,
    )


def _about_samples(
    names: Strings, numbers: Matrix, request: Request, other_names: Strings | None = None
) -> Mask:
    """Which columns of `numbers` are facts about the samples, to judge by their names."""
    for name in set(request.ignore).difference(names, [] if other_names is None else other_names):
        raise unknown("row or column to ignore called", name, names)
    asked = {request.label, request.group, *request.ignore}
    about = np.array([name in asked or vocabulary.describes_samples(name) for name in names])
    for index in np.flatnonzero((names == "y") | (names == "Y")):  # also a gene of the fruit fly
        codes = not request.sheet_ids and _are_codes(numbers[:, index])
        about[index] = codes or names[index] in asked
    return about


def _are_codes(values: Matrix) -> bool:
    values = values[~np.isnan(values)]
    return bool((values == values.round()).all()) and is_categorical(values.astype(str))


def _point_out_codes(cells: Cells, about: Mask) -> None:
    """Where there is no label, name the outer columns whose numbers could be class codes."""
    ends = np.unique(np.flatnonzero(~about)[[0, -1]]) if not about.all() else []
    codes = [cells.header[column] for column in ends if _are_codes(cells.numbers[:, column])]
    if codes and not any(map(vocabulary.is_label, cells.header[about])):
        raise InputError(
            f"No column is plainly the label. Set dataset.label; it could be {some(codes)}."
        )


def _starts_with_ids(cells: Cells, request: Request) -> bool:
    """Whether the first column holds the samples' ids, though they are numbers."""
    name, values = cells.header[0], cells.numbers[:, 0]
    if vocabulary.is_index(name) or name.lower().endswith(("_id", " id", ".id")):
        return True
    if name in request.known_genes or not np.isfinite(values).all() or (values % 1).any():
        return False
    if len(np.unique(values)) < len(values) or len(values) < 5:
        return False
    others = cells.numbers[:100, 1:100]
    return bool(
        (np.diff(values) == 1).all()
        or request.sheet_ids.issuperset(map(loose_id, cells.column(0)))
        or (others != others.round())[np.isfinite(others)].sum() > 0.95 * np.isfinite(others).sum()
    )


def _fields(cells: Cells, columns: Mask, rows: Mask) -> Fields:
    fields: Fields = {}
    for column in np.flatnonzero(columns):
        values = cells.column(column)[rows]
        if cells.header[column] or any(values):
            add_field(fields, cells.header[column] or "index", values)
    return fields


def _sample_ids(sheet: Fields, request: Request) -> Strings | None:
    def merit(name: str) -> tuple[int, bool, bool]:
        listed = len(request.sheet_ids.intersection(map(loose_id, sheet[name])))
        return listed, vocabulary.is_sample_id(name), not vocabulary.is_number(sheet[name][0])

    ids = [
        name
        for position, (name, values) in enumerate(sheet.items())
        if name != request.label and not vocabulary.is_phenotype(name)
        if vocabulary.is_sample_id(name) or len(set(values)) == len(values)
        if position == 0 or any(merit(name))
        if vocabulary.is_patient(name) or any(merit(name)[:2]) or not _is_covariate(name)
    ]
    return sheet[max(ids, key=merit)] if ids else None


def _is_covariate(name: str) -> bool:
    return vocabulary.describes_samples(name) and not vocabulary.is_index(name)


def _gene_ids(facts: Fields, request: Request) -> Strings | None:
    def merit(name: str) -> tuple[int, bool, bool]:
        known = len(request.known_genes.intersection(facts[name]))
        counter = all(facts[name][:3] == np.array(["0", "1", "2"], object)[: len(facts[name])])
        counter |= all(facts[name][:3] == np.array(["1", "2", "3"], object)[: len(facts[name])])
        first = name == next(iter(facts)) and "description" not in name.lower() and not counter
        return known, first, vocabulary.is_gene_id(name) or vocabulary.is_symbol(name)

    return facts[max(facts, key=merit)] if facts else None


def _set_aside(kind: str, names: Strings, request: Request) -> list[str]:
    """A note of what was not read as expression, other than what plainly is not."""
    plain = {"", request.label, request.group}
    worth_saying = [
        name
        for name in dict.fromkeys(names)
        if name not in plain and not vocabulary.is_label(name) and not vocabulary.is_index(name)
    ]
    return [f"These {kind} are not read as expression: {some(worth_saying)}."] * bool(worth_saying)


def _values(cells: Cells, rows: Mask, columns: Mask, transpose: bool) -> Matrix:
    """The chosen cells, all of which must be numbers or missing."""
    row, column = cells.word_rows, cells.word_columns
    stray = np.flatnonzero(rows[row] & columns[column] & (cells.kinds[row, column] == scan.WORD))
    if len(stray):
        row, column, word = row[stray[0]], column[stray[0]], cells.words[stray[0]]
        name = "" if columns[0] else f" ({cells.column(0)[row]})"
        others = f", like {len(stray) - 1} more" if len(stray) > 1 else ""
        raise InputError(
            f"{word[:40]!r} in row {cells.lines[row]}{name}, column {cells.header[column]!r}, is "
            f"not a finite number{others}. Correct it, or leave the cell empty."
        )

    kept_rows, kept_columns = np.flatnonzero(rows), np.flatnonzero(columns)
    shape = (len(kept_rows), len(kept_columns))
    expression = np.empty(shape[::-1] if transpose else shape)
    target = expression.T if transpose else expression
    # A band at a time needs no second copy, and keeps a transposition within the cache.
    step = 128 if transpose else 1 + 2**16 // len(columns)
    for start in range(0, len(kept_rows), step):
        band = cells.numbers[_as_slice(kept_rows[start : start + step])]
        target[start : start + step] = band[:, _as_slice(kept_columns)]
    return expression


def _as_slice(indices: Indices) -> Indices | slice:
    unbroken = len(indices) and indices[-1] - indices[0] == len(indices) - 1
    return slice(indices[0], indices[-1] + 1) if unbroken else indices
