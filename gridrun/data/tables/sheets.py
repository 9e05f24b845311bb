"""Tables of text that are joined by id: sample sheets and gene annotations."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest

import numpy as np

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, some
from gridrun.data.formats.delimited import Row, find_delimiter, find_header, first_lines, split_rows
from gridrun.data.formats.streams import Text
from gridrun.data.tables import vocabulary
from gridrun.data.tables.limits import MAX_WORDS, check_size
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Fields, Table, add_field, is_counter
from gridrun.data.tables.vocabulary import loose_id


def read_rows(text: Text, delimiter: str | None = None) -> list[Row]:
    rows, n_cells = [], 0
    for row in split_rows(text, delimiter or find_delimiter(first_lines(text))):
        rows.append(row)
        n_cells += len(row.cells)
        if len(rows) % 4096 == 1:
            check_size(text.projected(n_cells), MAX_WORDS, "cells of text")
    return rows


def readings(pages: list[list[Row]], ids: Strings | None) -> list[Fields]:
    """Each way to read a page as a table of `ids`: as it is, transposed, or with no header."""
    tables = [rows for rows in pages if any(sum(map(bool, row.cells)) > 1 for row in rows)]
    if not tables:
        raise InputError("It needs two columns at least: the ids, and what is known of each.")
    wanted = set([] if ids is None else ids)
    return [fields for rows in tables for fields in _readings(rows, wanted)]


def _readings(rows: list[Row], wanted: set[str]) -> Iterator[Fields]:
    start, header = find_header(rows[:200])
    body = [row.cells for row in rows[start + 1 :]]
    for row in rows[start + 1 :]:
        if any(row.cells[len(header) :]) and wanted.intersection(row.cells):
            raise InputError(
                f"Line {row.end} has {len(row.cells)} cells where {len(header)} are expected."
            )
    known = set(map(loose_id, wanted)) - {""}
    is_turned = len(known.intersection(map(loose_id, header))) > 2  # a column for each sample
    if is_turned:
        turned = list(zip_longest(header, *body, fillvalue=""))
        yield _columns(list(turned[0]), [list(cells) for cells in turned[1:]])
    yield _columns(header, body)
    if not is_turned and loose_id(header[0]) in known:  # no header, or R's for a single column
        above = rows[start - 1].cells if start else []
        names = [f"column{number + 1}" for number in range(len(header))]
        yield _columns(["", *above] if len(above) == len(header) - 1 else names, [header, *body])


def _columns(header: list[str], body: list[list[str]]) -> Fields:
    fields: Fields = {}
    for name, values in zip(header, zip_longest(*body, fillvalue=""), strict=False):
        add_field(fields, name or "index", np.array(values, dtype=object))
    return fields


def _best_key(
    options: list[Fields], ids: Strings, spell: Callable[[str], str]
) -> tuple[int, Fields, str]:
    """The column that holds most of the ids, with that count and the table that it is in."""
    wanted = set(map(spell, ids)) - {""}
    found = [
        (len(wanted.intersection(map(spell, values))), fields, name)
        for fields in options
        for name, values in fields.items()
    ]
    if not found:
        raise InputError("The table has a header but no rows.")
    # Row numbers match numeric ids by chance, and would join by position.
    if any(2 * count > len(wanted) and vocabulary.is_id(name) for count, _, name in found):
        found = [item for item in found if not _is_row_numbers(item[2], item[1][item[2]])]
    return max(found, key=lambda item: (item[0], _merit(item[2])))


def _is_row_numbers(name: str, values: Strings) -> bool:
    return vocabulary.is_index(name) and not vocabulary.is_id(name) and is_counter(values)


def _merit(name: str) -> tuple[bool, bool]:
    return vocabulary.is_sample_id(name), vocabulary.is_id(name)


def _check_rivals(fields: Fields, key: str, wanted: set[str], spell: Callable[[str], str]) -> None:
    """Refuse a sheet in which a second id column holds the same ids in another order."""
    ids = list(map(spell, fields[key]))
    for name, values in fields.items():
        if name == key or _merit(name) != _merit(key):
            continue
        others = list(map(spell, values))
        if wanted.intersection(others) == wanted.intersection(ids) and any(
            other != own for other, own in zip(others, ids, strict=True) if own in wanted
        ):
            raise InputError(
                f"Both {key!r} and {name!r} hold the sample ids, in different orders. "
                "Call the right column 'sample', and no other."
            )


def join_samples(table: Table, options: list[Fields]) -> None:
    """Add a sample sheet's columns to a table. A sample that it lacks gets empty values."""
    if table.samples is None:
        raise InputError("A sheet is joined by sample id, and the expression table has no ids.")
    if repeated := [name for name, count in Counter(table.samples).items() if count > 1]:
        raise InputError(f"Cannot join the sheet: the expression table repeats {some(repeated)}.")
    spell: Callable[[str], str] = str
    count, fields, key = _best_key(options, table.samples, spell)
    if count < len(table.samples) == len(set(map(loose_id, table.samples))):
        loosely = _best_key(options, table.samples, loose_id)
        if loosely[0] > count:
            spell, (count, fields, key) = loose_id, loosely
            table.notes.append("Sample ids are matched despite case, punctuation or file endings.")
    if not count:
        raise InputError(
            f"None of the sheet's ids ({some(fields[key], 4)}) is a sample of the expression "
            f"table ({some(table.samples, 4)})."
        )

    ids = list(map(spell, table.samples))
    wanted = set(ids)
    _check_rivals(fields, key, wanted, spell)
    row_of: dict[str, int] = {}
    for row, name in enumerate(map(spell, fields[key])):
        first = row_of.setdefault(name, row)
        if name in wanted and any(values[first] != values[row] for values in fields.values()):
            raise InputError(f"Sample {fields[key][row]} has two rows that differ. Keep one.")
    rows = np.array([row_of.get(name, -1) for name in ids])
    if len(absent := table.samples[rows < 0]):
        table.notes.append(f"{len(absent)} sample(s) are not in the sheet: {some(absent)}.")
    if extra := [name for name in fields[key] if name and spell(name) not in wanted]:
        table.notes.append(f"{len(extra)} id(s) in the sheet match no sample: {some(extra)}.")

    joined = {name: np.append(values, "")[rows] for name, values in fields.items()}
    table.sheet = table.sheet | joined
    # A sheet may add only groups or batches to a table that has its labels.
    own = [name for name in table.sheet if vocabulary.is_label(name) and name not in joined]
    table.candidates = [*own, *(name for name in joined if name != key)]


def join_symbols(table: Table, options: list[Fields]) -> None:
    """Give a table's genes their symbols from an annotation table."""
    genes = strings([] if table.genes is None else table.genes)
    count, fields, key = _best_key(options, genes, str)
    if not count:
        raise InputError(f"None of the genes ({some(genes, 4)}) is in this annotation table.")
    others = [name for name in fields if name != key]
    named = [name for name in others if vocabulary.is_symbol(name)]
    if not named and len(others) != 1:
        raise InputError(f"Which column has the symbols? Call it 'symbol'. It has {some(others)}.")
    symbol_of: dict[str, list[str]] = {}
    for gene, symbol in zip(fields[key], fields[(named or others)[0]], strict=True):
        if symbol not in ("", "---", "NA", *symbol_of.get(gene, ())):
            symbol_of.setdefault(gene, []).append(symbol)
    table.symbols = strings(" /// ".join(symbol_of.get(gene, ())) for gene in genes)
    if lacking := int((table.symbols == "").sum()):
        table.notes.append(f"{lacking} gene(s) have no symbol in the annotation table.")
