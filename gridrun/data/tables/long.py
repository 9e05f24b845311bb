"""Long tables, which have a row for each sample and gene."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from gridrun.arrays import Indices, Mask, Strings
from gridrun.core.errors import InputError, one_of, some
from gridrun.data.tables import margins, measures, vocabulary
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.raw import RawTable, strings
from gridrun.data.tables.table import Fields, Reading, Table, add_field, leave_out

_WIDEST = 300  # columns, most of which are then facts about the samples
_MANY_GENES = 8  # fewer values in each sample may be its visits or tissues
_FEW_MEASURES = 6  # more columns than this that vary from row to row are genes or samples


class _Columns:
    """A table's columns, each as text or as a number for every distinct value, and -1 for none."""

    def __init__(self, cells: RawTable, text: Mask) -> None:
        def codes(column: int) -> Indices:
            if not text[column]:
                return pd.factorize(cells.numbers[:, column])[0]
            return pd.factorize(pd.Series(self.texts(column), dtype=object).replace("", None))[0]

        self.names, self.texts, self.codes = cells.header, cache(cells.column), cache(codes)

    def count(self, column: int) -> int:
        return int(self.codes(column).max()) + 1

    def distinct(self, column: int) -> Strings:
        return self.each(column, self.codes(column))

    def each(self, column: int, sets: Indices) -> Strings:
        """One value for each set of rows."""
        values, given = np.full(sets.max() + 1, "", object), (self.codes(column) >= 0) & (sets >= 0)
        values[sets[given]] = self.texts(column)[given]
        return values

    def follows(self, column: int, sets: Indices) -> bool:
        """Whether the column has no more than one value in each set of rows."""
        given = self.codes(column) >= 0
        return len(np.unique(sets[given])) == _count(sets[given], self.codes(column)[given])


def _crossed(one: Indices, other: Indices) -> Indices:
    """A number for each pair of values, in order of appearance."""
    return pd.factorize((one + 1) * (other.max(initial=0) + 2) + other + 1)[0]


def _count(one: Indices, other: Indices) -> int:
    return int(_crossed(one, other).max(initial=-1)) + 1


def pivoted(cells: RawTable, text_columns: Mask, reading: Reading) -> Table | None:
    """The table of samples × genes that a long table holds. None if it is not long."""
    names, n_rows = cells.header, len(cells.numbers)
    if len(names) > _WIDEST or n_rows < 4:
        return None
    columns = _Columns(cells, text_columns)
    keys = [c for c, name in enumerate(names) if text_columns[c] or _is_key(name, reading)]
    if len(keys) < 2 or not (pair := _sample_and_gene(columns, keys, reading)):
        _check_not_long(columns, keys, reading)
        return None
    sample, gene = pair
    totals = list(filter(vocabulary.is_summary, columns.distinct(sample)))
    if (odd := np.isin(columns.texts(sample), totals) | (columns.codes(gene) < 0)).any():
        if table := pivoted(cells.only(~odd), text_columns, reading):
            table.notes.append(f"Left out line(s) {some(cells.lines[odd])}: totals, or no gene.")
        return table
    keys = [key for key in keys if key not in pair]
    of_genes = [key for key in keys if vocabulary.describes_assays(names[key])]
    genes = _refined(columns.codes(gene), columns.codes(sample), map(columns.codes, of_genes))
    samples = _refined(columns.codes(sample), genes, map(columns.codes, keys))

    varying = {
        names[c]: c
        for c in np.flatnonzero(~text_columns).tolist()
        if c not in (*keys, *pair)
        and not (columns.follows(c, samples) or columns.follows(c, genes))
    }
    measure = measures.best_measure(varying, reading)
    is_named = vocabulary.names_assays(names[gene])
    if len(varying) == 1 and not reading.matrix:
        (measure,) = varying
    if not varying or (len(varying) > _FEW_MEASURES and not (measure and is_named)):
        return None
    if not measure:
        is_likely = columns.count(gene) >= _MANY_GENES or (
            is_named and vocabulary.is_id(names[sample])
        )
        if reading.orientation or not is_likely:
            return None
        raise InputError(
            f"It has a row for each {names[sample]} and {names[gene]}. Which are the values? "
            f"{one_of('matrix', varying)} or, if all are genes, dataset.orientation=samples_in_rows"
        )
    if not (is_named or any(_signs_of_samples(columns, sample, keys, reading))):
        raise InputError(
            f"It has a row for each {names[sample]!r} and {names[gene]!r}, but which are the "
            "samples? Call one column 'sample' and the other 'gene'."
        )
    cells.check_numbers(np.ones(n_rows, bool), np.arange(len(names)) == varying[measure])
    table = _spread(cells, columns, (sample, samples), (gene, genes), varying[measure], reading)
    table.notes.insert(
        0,
        f"Pivoted a long table, which has a row for each {names[sample]} and {names[gene]}. "
        + measures.choice_note(measure, varying),
    )
    if is_named and names[gene].lower() != "variable":  # which may be clinical ones too
        table.keep = None
    return leave_out(table, [n for n in reading.ignore if n not in (*names, *table.sheet)])


def _check_not_long(columns: _Columns, keys: list[int], reading: Reading) -> None:
    """Refuse a few columns, one of them a measure, in which each sample has many rows."""
    names, n_numbers = columns.names, len(columns.names) - len(keys)
    if reading.orientation or n_numbers > _FEW_MEASURES:
        return
    for key in keys if (measure := measures.best_measure(names, reading)) else ():
        n_rows = len(columns.codes(key))
        if vocabulary.is_sample_id(names[key]) and 1 < columns.count(key) < n_rows / 3:
            raise InputError(
                f"Each {names[key]} has many values of {measure}. Call the column that says what "
                "each is of 'gene', or set dataset.orientation=samples_in_rows"
            )


def _is_key(name: str, reading: Reading) -> bool:
    """Whether a column of numbers may say which sample or gene a row is about."""
    tests = (vocabulary.describes_samples, vocabulary.is_setting, vocabulary.is_index)
    is_key = any(test(name) for test in (*tests, vocabulary.names_assays))
    return (is_key or name in reading.roles.fields) and measures.rank(name) is None


def _sample_and_gene(
    columns: _Columns, keys: list[int], reading: Reading
) -> tuple[int, int] | None:
    """Two columns of repeated values which, taken together, come close to naming each row."""
    names, n_rows = columns.names, len(columns.codes(keys[0]))
    repeated = []
    for key in keys:
        if 4 * columns.count(key) <= 3 * n_rows:
            repeated += [key] * (columns.count(key) > 1)
        elif vocabulary.names_assays(names[key]) or vocabulary.is_sample_id(names[key]):
            return None

    def as_gene(key: int) -> tuple[int, bool, bool]:
        values = columns.distinct(key)
        named = vocabulary.names_assays(names[key]) or vocabulary.gene_likeness(values) > 0
        known = reading.count_known(values)
        return known, named, names[key].lower() == "assay"

    def as_sample(key: int) -> tuple[int, ...]:
        return *_signs_of_samples(columns, key, keys, reading), columns.count(key)

    genes = [key for key in repeated if any(as_gene(key))]
    if len(others := [key for key in repeated if key not in genes]) < 2 - bool(genes):
        return None
    sample = max(others, key=as_sample)
    settings = [
        k for k in others if vocabulary.is_setting(names[k]) and names[k].lower() != "target"
    ]
    genes = genes or [key for key in others if key not in settings]
    genes = [key for key in genes if not columns.follows(key, columns.codes(sample))]
    if not genes:
        return None
    most = max(map(columns.count, genes))
    gene = max((key for key in genes if 2 * columns.count(key) > most), key=as_gene)
    n_pairs = _count(columns.codes(sample), columns.codes(gene))
    filled = n_pairs / columns.count(sample) / columns.count(gene)
    if any(as_gene(gene)) and any(as_sample(sample)[:3]):
        return None if columns.follows(sample, columns.codes(gene)) else (sample, gene)
    return (sample, gene) if filled > 0.8 and n_pairs > 0.8 * n_rows else None


def _signs_of_samples(
    columns: _Columns, key: int, keys: list[int], reading: Reading
) -> tuple[int, ...]:
    """How a column looks like the samples' ids, surest sign first."""
    name, values = columns.names[key], columns.distinct(key)
    n_listed = reading.count_listed(values)
    labels = [
        other
        for other in keys
        if columns.names[other] == reading.roles.label
        or vocabulary.is_phenotype(columns.names[other])
    ]
    if key in labels:
        return 0, 0, 0, 0
    return (
        vocabulary.is_sample_id(name),
        n_listed * (2 * n_listed > len(values)),
        vocabulary.is_patient(name) or name.lower() == "id" or vocabulary.gene_likeness(values) < 0,
        any(columns.count(c) > 1 and columns.follows(c, columns.codes(key)) for c in labels),
    )


def _refined(sets: Indices, across: Indices, options: Iterable[Indices]) -> Indices:
    """The sets, split by whichever columns tell repeated rows apart, as a visit or a panel may."""
    sets = _crossed(sets, sets)
    n_pairs = _count(sets, across)
    for codes in options if n_pairs < len(sets) else ():
        finer = _crossed(sets, codes)
        gain, n_new = _count(finer, across) - n_pairs, finer.max() - sets.max()
        if gain > 0.8 * n_new * n_pairs / (sets.max() + 1):  # the new sets are as full as the old
            sets, n_pairs = finer, n_pairs + gain
    return sets


def _spread(
    cells: RawTable,
    columns: _Columns,
    by_sample: tuple[int, Indices],
    by_gene: tuple[int, Indices],
    measure: int,
    reading: Reading,
) -> Table:
    """The pivoted table, given the column of ids and each row's number, for samples and genes."""
    (sample, samples), (gene, genes), names = by_sample, by_gene, cells.header
    values, pairs = cells.numbers[:, measure], _crossed(samples, genes)
    shape = (samples.max() + 1, genes.max() + 1)
    check_size(shape[0] * shape[1])
    expression = np.full(shape, np.nan)
    given = ~np.isnan(values)
    expression[samples[given], genes[given]] = values[given]
    for row in np.flatnonzero(given & (expression[samples, genes] != values))[:1]:
        raise InputError(
            f"Lines {some(cells.lines[pairs == pairs[row]], 3)} give {columns.texts(gene)[row]!r} "
            f"different values in {columns.texts(sample)[row]!r}. Keep one, or add a column "
            "'replicate' that tells them apart."
        )
    sheet: Fields = {}
    for column, name in enumerate(names):
        if column != measure and name not in reading.ignore and columns.follows(column, samples):
            add_field(sheet, name or "index", columns.each(column, samples))
        elif name == reading.roles.label:
            raise InputError(f"The label {name!r} differs between the rows of one sample.")
    gene_names = columns.each(gene, genes)
    about = margins.about_samples(gene_names, expression, reading)
    for column in np.flatnonzero(about).tolist():
        add_field(sheet, gene_names[column], strings(expression[:, column]))
    notes = [f"Not read as expression: {some(gene_names[about], 30)}."] if about.any() else []
    if absent := expression.size - pairs.max() - 1:
        notes.append(f"{absent} pair(s) of a sample and a gene have no row, and are missing.")
    symbols = [c for c, name in enumerate(names) if vocabulary.is_symbol(name)]
    return Table(
        expression=expression.compress(~about, axis=1),
        samples=columns.each(sample, samples),
        genes=gene_names[~about],
        symbols=columns.each(symbols[0], genes)[~about] if symbols else None,
        sheet=sheet,
        notes=notes,
    )
