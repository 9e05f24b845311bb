"""Headers of several rows: which row names the genes or samples, and which rows are above them."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from gridrun.arrays import Mask, Strings
from gridrun.data.tables import vocabulary
from gridrun.data.tables.raw import RawTable
from gridrun.data.tables.table import Reading

_DEEPEST = 100  # rows of a header


def naming_column(cells: RawTable, text_columns: Mask) -> int:
    """The column that says what each row of a header is, as in `Panel`, `Assay`. Usually 0."""
    top = (cells.word_rows < 20) & text_columns[cells.word_columns]
    found = defaultdict(list)
    for column, word in zip(cells.word_columns[top].tolist(), cells.words[top], strict=True):
        if _names_a_row(word):
            found[column].append(word)
    for column, words in sorted(found.items()):
        words += filter(_names_a_row, cells.header[column : column + 1])
        if len(set(words)) == len(words) > 1:
            return column
    return 0


def _names_a_row(word: str) -> bool:
    tests = (vocabulary.describes_assays, vocabulary.is_sample_id, vocabulary.is_probe_class)
    return any(test(word) for test in tests) or word.lower() in ("name", "file name")


def heading_rows(cells: RawTable, text_rows: Mask) -> list[Strings]:
    """The header, the rows of text straight below it, and any as far as a row of assays' ids."""
    depth = np.logical_and.accumulate(text_rows[:_DEEPEST]).sum()
    for row in np.flatnonzero(text_rows[:_DEEPEST]).tolist():
        if row > depth and vocabulary.is_assay_id(cells.row(row)[0]):
            depth = row + 1
    return [cells.header, *map(cells.row, range(depth))]


def name_genes(rows: list[Strings]) -> bool:
    """Whether the heading rows are about genes, as `Panel` above `Assay` is."""
    named = [row[0] for row in rows if len(set(row)) > len(row) / 2 + 1]
    if named and any(vocabulary.is_gene_set(row[0]) and row[0] not in named for row in rows):
        return True
    below = (name != rows[0][0] and vocabulary.names_assays(name) for name in named)
    return vocabulary.describes_assays(rows[0][0]) and any(below)


def with_gene_names(
    cells: RawTable, rows: list[Strings], text_columns: Mask, reading: Reading
) -> tuple[RawTable, Mask | None]:
    """With samples in rows: the cells under the heading row that best names the genes.

    Also which columns have an assay's id, if a heading row holds those.
    """

    def merit(row: Strings) -> tuple[int, bool, bool]:
        names = row[~text_columns]
        known = reading.count_known(names)
        return known, row[0].lower() == "assay", 4 * len(set(names)) > 3 * len(names)

    header = max(rows, key=merit).copy()
    for row in rows:
        blank = header == ""
        blank[0] &= not any(row[~text_columns])  # or else the cell is the name of that row
        header[blank] = row[blank]
    if vocabulary.describes_assays(header[0]):  # it is the row's name, and not the column's
        header[0] = "sample"
    ids = [row for row in rows if vocabulary.is_assay_id(row[0])]
    has_ids = [bool(vocabulary.has_digit(cell)) for row in ids[-1:] for cell in row]
    return replace(cells, header=header), np.array(has_ids) if any(has_ids) else None


def inner_heading(cells: RawTable, text_columns: Mask) -> int | None:
    """With genes in rows: the row that heads their ids, below rows about the samples."""
    outer = np.flatnonzero(text_columns)[:12]
    for column in outer[(outer == 0) | (cells.header[outer] == "")]:
        texts = cells.column(column)[:_DEEPEST]
        for row, text in enumerate(texts):
            is_heading = vocabulary.names_assays(text) or text.lower() == "name"
            if is_heading and np.count_nonzero(texts == text) == 1:
                if column and sum(map(vocabulary.describes_genes, cells.row(row)[outer])) > 1:
                    return row
                if not any(cells.row(row)[~text_columns]) and (~text_columns).sum() > 1:
                    return row
    return None
