"""Which rows and columns of a grid are not expression, by what they hold or are called."""

import re

import numpy as np

from gridrun.arrays import Bytes, Indices, Mask, Matrix, Strings, Vector
from gridrun.data.tables import vocabulary
from gridrun.data.tables.raw import MISSING, WORD, RawTable
from gridrun.data.tables.table import Fields, Reading, is_categorical, is_counter
from gridrun.data.tables.vocabulary import loose_id

_DIGIT = re.compile(r"\d(?!.*[)\]])")  # but for one in a unit, such as (kg/m2)
_MARGIN = 100  # facts about the samples come within so many lines of either end of the genes


def find_text(cells: RawTable) -> tuple[Mask, Mask]:
    """The rows and the columns that hold text. Unnamed, empty columns count among them."""
    n_rows, n_columns = cells.kinds.shape
    is_word = cells.kinds[cells.word_rows, cells.word_columns] == WORD
    rows, columns = cells.word_rows[is_word], cells.word_columns[is_word]
    words = cells.words[is_word]

    text_columns = np.zeros(n_columns, bool)
    for column in _may_be_text(columns, cells.kinds):
        text_columns[column] = _is_text(cells.kinds[:, column], words[columns == column])

    inside = ~text_columns[columns] & (columns > 0)
    inner_rows, inner_words = rows[inside], words[inside]
    text_rows = np.zeros(n_rows, bool)
    for row in _may_be_text(inner_rows, cells.kinds.T[1:]):
        kinds = cells.kinds[row, 1:][~text_columns[1:]]
        text_rows[row] = len(kinds) > 1 and _is_text(kinds, inner_words[inner_rows == row])
    if text_rows.any():  # a sample with a label but no values is still a sample
        text_columns[np.setdiff1d(columns, columns[~text_rows[rows]])] = False

    text_columns[0] |= 2 * np.count_nonzero(columns == 0) > n_rows  # names, some of them numbers
    for column in np.flatnonzero(cells.header == ""):
        text_columns[column] |= (cells.kinds[:, column] >= MISSING).all()
    return text_rows, text_columns


def _may_be_text(word_columns: Indices, kinds: Bytes) -> Indices:
    """The columns with more words in all than numbers in their first 64 rows."""
    columns, counts = np.unique(word_columns, return_counts=True)
    return columns[counts > (kinds[:64, columns] < WORD).sum(axis=0)]


def _is_text(kinds: Bytes, words: Strings) -> bool:
    # Unless words outnumber numbers 20 to 1, they are mistakes in a row or column of numbers.
    if len(words) <= 20 * np.count_nonzero(kinds < WORD):
        return False
    return not all(map(vocabulary.is_nearly_number, words[:50]))


def about_samples(names: Strings, numbers: Matrix, reading: Reading) -> Mask:
    """Which columns of `numbers` are facts about the samples, and not genes."""
    about = np.zeros(len(names), bool)
    for end in (np.s_[:_MARGIN], np.s_[-_MARGIN:]):
        about[end] = [_sounds_like_a_fact(name) for name in names[end]]
    genes = np.flatnonzero(~about)
    for index in np.flatnonzero(about):  # some are genes too, such as the fruit fly's y and run
        name, values = names[index], numbers[:, index]
        if name in ("y", "Y"):
            about[index] = not reading.sheet_ids and are_codes(values)
        elif len(genes) and genes[0] < index < genes[-1] and not vocabulary.is_measurement(name):
            about[index] = not (values % 1 > 0).any()
    about[about] = [name not in reading.keep for name in names[about]]
    asked = {*reading.roles.fields, *reading.ignore, *vocabulary.NEVER_GENES}
    return about | np.fromiter(map(asked.__contains__, names), bool, len(names))


def _sounds_like_a_fact(name: str) -> bool:
    # Most genes' names have a digit, which is far quicker to find than that nothing matches.
    return not _DIGIT.search(name) and vocabulary.describes_samples(name)


def about_genes(cells: RawTable, reading: Reading) -> Mask:
    """Which columns of numbers are facts about the genes, and not samples."""

    def listed(name: str) -> bool:
        return loose_id(name) in reading.sheet_ids

    about = np.isin(cells.header, reading.ignore)
    about |= [n != "" and vocabulary.describes_genes(n) and not listed(n) for n in cells.header]
    # The first column holds ids, such as Entrez's, unless it is plainly a sample.
    corner = cells.header[0]
    is_sample = listed(corner) or bool((np.modf(cells.numbers[:, 0])[0] > 0).any())
    is_sample |= vocabulary.gene_likeness([corner]) < 0
    is_heading = vocabulary.describes_genes(corner) or vocabulary.is_sample_id(corner)
    about[0] |= is_heading or not is_sample
    return about


def find_footer(cells: RawTable, text_columns: Mask, reading: Reading) -> Mask:
    """With samples in rows: the rows at either end that describe the genes, such as their LOD."""
    footer = np.zeros(len(cells.numbers), bool)
    # Classes may be called `average` or `median`.
    if text_columns[0] and not is_categorical(names := cells.column(0)):
        for row in {*range(len(names))[:_MARGIN], *range(len(names))[-_MARGIN:]}:
            if vocabulary.is_sample_id(names[row]) or not names[row]:  # the ids' heading, or a gap
                footer[row] = np.isnan(cells.numbers[row]).all()
            elif vocabulary.is_footer(names[row]):
                footer[row] = loose_id(names[row]) not in reading.sheet_ids
    return footer


def find_totals(
    names: Strings, numbers: Matrix, samples: Mask, genes: Mask, reading: Reading
) -> Mask:
    """The first or last gene of `numbers`, samples × genes, if it is the sum of the others."""
    totals, places = np.zeros(len(genes), bool), np.flatnonzero(genes)
    if len(places) > 4 and samples.sum() > 3:
        values = numbers[np.ix_(np.flatnonzero(samples)[:8], places)]
        halves = np.nansum(values, axis=1) / 2
        for end in (0, -1):
            is_sum = halves.all() and np.allclose(values[:, end], halves, rtol=1e-4, atol=0)
            totals[places[end]] = is_sum and names[places[end]] not in reading.keep
    return totals


def find_decoys(cells: RawTable, about: Mask, names: Strings, reading: Reading) -> Mask:
    """The rows that a search engine for proteins has marked as no part of the sample."""
    decoys = np.zeros(len(names), bool)
    for column in np.flatnonzero(about).tolist():
        if vocabulary.is_decoy_flag(cells.header[column]):
            decoys |= (cells.column(column) == "+") & ~np.isin(names, reading.keep)
    return decoys


def are_codes(values: Vector) -> bool:
    values = values[~np.isnan(values)]
    return bool((values == values.round()).all()) and is_categorical(values.astype(str))


def starts_with_sample_ids(cells: RawTable, reading: Reading) -> bool:
    """Whether the first column holds the samples' ids, though they are numbers."""
    name, values = cells.header[0], cells.numbers[:, 0]
    if name.lower().endswith(("_id", " id", ".id")):
        return True
    if name in reading.known_genes or not np.isfinite(values).all():
        return False
    if len(np.unique(values)) < len(values):
        return False
    if reading.sheet_ids and reading.sheet_ids.issuperset(map(loose_id, cells.column(0))):
        return True
    if len(values) < 5 or (values % 1).any():
        return False
    genes = [i for i, name in enumerate(cells.header[:100]) if not _sounds_like_a_fact(name)]
    others = cells.numbers[:100, genes[1:]]
    others = others[np.isfinite(others)]
    return bool(np.count_nonzero(others % 1) > 0.95 * len(others))


def numbers_the_rows(cells: RawTable, column: int, reading: Reading) -> bool:
    """Whether a column holds row numbers, as pandas and R add when they save a table."""
    name, values = cells.header[column], cells.numbers[:, column]
    if name in reading.known_genes or len(values) < (10 if column else 5):
        return False
    return bool(values[0] % 1 == 0 and (np.diff(values) == 1).all())


def sample_ids(sheet: Fields, reading: Reading) -> Strings | None:
    """The field that best names the samples, if any does."""

    def could_be(name: str) -> bool:
        if name in reading.roles.outcome_fields or vocabulary.is_phenotype(name):
            return False
        if vocabulary.is_sample_id(name) or vocabulary.is_index(name):
            return True
        unique = len(set(sheet[name])) == len(sheet[name])
        return unique and (vocabulary.is_patient(name) or not vocabulary.is_incidental(name))

    def merit(name: str) -> tuple[int, bool, bool]:
        listed = reading.count_listed(sheet[name])
        return listed, vocabulary.is_sample_id(name), not is_counter(sheet[name])

    best = max(filter(could_be, sheet), key=merit, default=None)
    return None if best is None else sheet[best]


def listed_ids(header: Strings, sheet: Fields, reading: Reading) -> Strings:
    """The header, unless a row of ids below it has more of the sample sheet's."""
    options = [header, *(sheet[name] for name in sheet if vocabulary.is_id(name))]
    distinct = [ids for ids in options if ids is header or len(set(ids)) == len(ids)]
    return max(distinct, key=reading.count_listed)


def with_second_id(names: Strings, facts: Fields) -> tuple[str, ...]:
    """The names that have an accession or the like beside them, and so are plainly of genes."""
    found = []
    for ids in (
        facts[n] for n in facts if vocabulary.is_gene_id(n) and not vocabulary.is_symbol(n)
    ):
        found += [
            names[row] for row in np.flatnonzero(ids != names) if vocabulary.has_digit(ids[row])
        ]
    return tuple(found)


def gene_ids(facts: Fields, reading: Reading) -> Strings:
    """The column that best names the genes: the first, unless it describes or counts them."""

    has_probe_classes = any(map(vocabulary.is_probe_class, facts))

    def merit(name: str) -> tuple[int, bool, bool, bool]:
        known, is_name = reading.count_known(facts[name]), name.lower() == "name"
        first = name == next(iter(facts))
        first &= vocabulary.is_index(name) or not vocabulary.describes_genes(name)
        named = vocabulary.names_assays(name) or is_name
        counts_rows = vocabulary.is_index(name) and is_counter(facts[name])
        is_kind = not named and 2 * len(set(facts[name])) < len(facts[name])
        is_usable = any(facts[name]) and not counts_rows and not is_kind
        # Among classes of probes, the controls have names but no accessions of their own.
        return known, is_usable, is_name and has_probe_classes, first or named

    return facts[max(facts, key=merit)]
