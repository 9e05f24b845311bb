"""Naming a table's probes or transcripts by their genes, and collapsing them to those."""

import numpy as np

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, pasteable, some
from gridrun.data.collapse import Collapse, Rule
from gridrun.data.formats.delimited import Row
from gridrun.data.genes import match_genes, plainest
from gridrun.data.tables import vocabulary
from gridrun.data.tables.pages import readings
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Fields, Table, is_counter

_AND = " /// "  # between the symbols of a probe that measures several genes


def annotate(table: Table, pages: list[list[Row]]) -> None:
    """Give a table's genes their symbols from the pages of an annotation table."""
    genes = strings([] if table.genes is None else table.genes)
    distinct = list(dict.fromkeys(genes))
    fields, key = _key_column(pages, distinct)
    found: dict[str, dict[str, None]] = {id: {} for id in fields[key]}
    for id, text in zip(fields[key], fields[_symbol_column(table, fields, key)], strict=True):
        found[id] |= dict.fromkeys(_symbols_in(text))
    places, notes = match_genes(distinct, found)
    symbols = strings([*map(_AND.join, found.values()), ""])[places]
    table.symbols = strings(map(dict(zip(distinct, symbols, strict=True)).get, genes))
    table.notes += notes
    if lacking := int((table.symbols == "").sum()):
        table.notes.append(f"{lacking} gene(s) have no symbol in the annotation table.")


def _key_column(pages: list[list[Row]], genes: list[str]) -> tuple[Fields, str]:
    """The column that holds most of the genes, with the table that it is in."""
    wanted = set(map(plainest, genes))
    options = readings(pages, lambda cell: cell != "" and plainest(cell) in wanted)
    columns = [(fields, name) for fields in options for name in fields]
    counts = [len(wanted.intersection(map(plainest, set(f[name])))) for f, name in columns]
    if not any(counts):
        raise InputError(f"None of the genes ({some(genes, 4)}) is in this annotation table.")

    def merit(index: int) -> tuple[bool, int, bool]:
        fields, name = columns[index]
        is_named = vocabulary.is_gene_id(name) or vocabulary.is_id(name)
        counts_rows = vocabulary.is_index(name) and not is_named and is_counter(fields[name])
        return 2 * counts[index] > len(genes) and not counts_rows, counts[index], is_named

    return columns[max(range(len(columns)), key=merit)]


def _symbol_column(table: Table, fields: Fields, key: str) -> str:
    """Of the columns that are most plainly the genes' names, the one that names most."""
    others = [name for name in fields if name != key]
    named = (list(filter(test, others)) for test in vocabulary.GENE_COLUMNS)
    found = next(filter(None, named), others if len(others) == 1 else [])
    if not found:
        raise InputError(f"Which column has the symbols? Call it 'symbol'. It has {some(others)}.")
    if len(found) > 1:
        found.sort(key=lambda name: -sum(bool(_symbols_in(text)) for text in fields[name]))
        table.notes.append(f"The genes' symbols are taken from the annotation's {found[0]!r}.")
    return found[0]


def _symbols_in(text: str) -> list[str]:
    """Affymetrix lists a probe's genes as `A /// B`, or as `NM_1 // A // about it /// ...`."""
    entries = (entry.split("//") for entry in text.split("///"))
    symbols = (parts[len(parts) > 1].strip() for parts in entries)
    return [symbol for symbol in symbols if symbol not in ("", "---", "NA", "NaN", "#N/A")]


def collapse_genes(table: Table, rule: Rule) -> None:
    """Replace the columns that have one symbol, or else one name, by one column of that name."""
    if table.genes is None:
        raise InputError(f"{pasteable('collapse', rule)} needs a table that names its genes.")
    texts = table.genes if table.symbols is None else table.symbols
    gene_of = {}
    for probe, text in zip(table.genes, texts, strict=True):
        if len(symbols := [probe] if probe in (table.keep or ()) else _symbols_in(text)) == 1:
            gene_of[probe] = symbols[0]
    if not gene_of:
        raise InputError(f"None of the genes ({some(table.genes, 4)}) has just one symbol.")
    lost: Strings = table.genes[np.array([probe not in gene_of for probe in table.genes])]
    n_probes = len(table.genes) - len(lost)
    table.collapse, table.symbols = Collapse(rule, gene_of), None
    table.expression, table.genes, _ = table.collapse.apply(table.expression, table.genes)
    table.notes.append(
        f"Collapsed {n_probes:,} probes or transcripts to {len(table.genes):,} genes, "
        f"by their {rule}."
    )
    if len(lost):
        table.notes.append(f"Left out {len(lost):,} with no symbol or several: {some(lost, 4)}.")
