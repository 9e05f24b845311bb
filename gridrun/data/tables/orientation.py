"""Telling whether a table's rows are samples or genes."""

from collections.abc import Iterable, Iterator

import numpy as np

from gridrun.arrays import Mask, Matrix, Strings
from gridrun.core.errors import InputError, some
from gridrun.data.tables import vocabulary
from gridrun.data.tables.headings import heading_rows, inner_heading, name_genes
from gridrun.data.tables.links import table_ids
from gridrun.data.tables.margins import are_codes
from gridrun.data.tables.raw import RawTable
from gridrun.data.tables.table import Orientation, Reading, is_categorical

_MANY_ROWS = 1000  # with fewer columns than rows, these are as likely genes as samples


def find_orientation(
    cells: RawTable, text_rows: Mask, text_columns: Mask, reading: Reading
) -> Orientation:
    if reading.orientation:
        return reading.orientation
    for samples_in_rows, genes_in_rows in _evidence(cells, text_rows, text_columns, reading):
        if samples_in_rows != genes_in_rows:
            return "samples_in_rows" if samples_in_rows > genes_in_rows else "genes_in_rows"
    names = f"rows ({some(cells.column(0), 3)}) or the columns ({some(cells.header[1:], 3)})"
    if reading.sheet_ids:
        advice = "The sample sheet's ids do not tell. Mend them, or set"
    else:
        advice = "Name the labels with dataset.label or a sheet with dataset.samples, or set"
    raise InputError(
        f"Are the samples the {names}? {advice} "
        "dataset.orientation=samples_in_rows or dataset.orientation=genes_in_rows"
    )


def _evidence(
    cells: RawTable, text_rows: Mask, text_columns: Mask, reading: Reading
) -> Iterator[tuple[float, float]]:
    """For each sign, surest first: its weight for samples in rows, and for genes in rows."""
    header, first = cells.header, cells.column(0)
    columns = text_columns.nonzero()[0][:20]
    texts = {index: cells.column(index) if index else first for index in columns}
    margins = list(({0: first} | texts).values())
    headings = heading_rows(cells, text_rows)

    yield max(map(reading.count_known, headings)), max(map(reading.count_known, margins))
    if ids := reading.sheet_ids:
        in_rows = max(_overlap(names, ids) for names in margins[:6])
        yield in_rows, max(_overlap(row[~text_columns], ids) for row in headings)
    yield name_genes(headings), False
    yield False, inner_heading(cells, text_columns) is not None
    ids_of_rows = {index: names for index, names in texts.items() if not is_categorical(names)}
    of_columns = _likeness(row[~text_columns] for row in headings)
    # The names come before any `Class`, which genes can have too, unless that is the named label.
    if ids_of_rows and reading.roles.label not in (*header, *first):
        yield of_columns, _likeness(ids_of_rows.values())
    yield False, text_rows[0] and vocabulary.is_phenotype(header[0]) and is_categorical(header[1:])
    if reading.roles.label:
        yield reading.roles.label in header, reading.roles.label in first

    yield False, _has_label(first)
    # A table that was transposed may still have `Gene` above its ids, if they come first.
    of_genes = [index for index in ids_of_rows if vocabulary.names_assays(header[index])]
    if of_genes and not any(map(vocabulary.is_id, header[columns])):
        follow_kinds = any(index < of_genes[0] for index in texts.keys() - ids_of_rows.keys())
        yield False, follow_kinds or _rows_differ_most(cells.numbers[:200, ~text_columns])
    names_genes = vocabulary.is_gene_id(header[0]) or vocabulary.is_symbol(header[0])
    tall = len(first) > max(_MANY_ROWS, len(header))
    yield _has_label(header) and not tall, names_genes and not is_categorical(first)
    yield of_columns, _likeness(margins)
    yield _has_label(header), False
    label_column = any(map(is_categorical, texts.values()))
    has_ids = not (cells.numbers[:, 0] % 1 > 0).any()
    if label_column and tall and has_ids and not text_rows.any():
        return  # the column could be a gene's chromosome or type, or a sample's label
    yield label_column, bool(text_rows.any())
    yield any(map(vocabulary.is_phenotype, header)), any(map(vocabulary.is_phenotype, first))
    yield vocabulary.is_sample_id(header[0]), is_categorical(header[1:])
    yield not text_columns[0] and are_codes(cells.numbers[:, -1]), False


def _likeness(lists: Iterable[Strings]) -> int:
    return max(map(vocabulary.gene_likeness, lists), key=abs)


def _rows_differ_most(numbers: Matrix) -> bool:
    """Whether rows differ in abundance far more than columns do, as genes do and samples do not."""
    if min(numbers.shape) < 6 or (numbers < 0).any():
        return False
    logs = np.log1p(np.nan_to_num(numbers[:, 1:]))  # the first column may number the rows
    return bool(logs.mean(axis=1).std() > 4 * logs.mean(axis=0).std())


def _has_label(names: Strings) -> bool:
    """Whether just one of the outer names is `class` or the like, as a heading and not a value."""
    outer = [*names[:20], *names[20:][-5:]]
    return sum(vocabulary.is_label(name) and name not in "yY" for name in outer) == 1


def _overlap(names: Strings, ids: frozenset[str]) -> float:
    """How many names are among the ids, weighted by their share, as numbers match by chance."""
    step = len(names) // 100 + 1  # matching loosely is slow, and a spread of the names will tell
    loosely = step * len(ids & table_ids(names[::step]))
    return max(loosely, len(ids.intersection(map(str.lower, names)))) ** 2 / max(len(names), 1)
