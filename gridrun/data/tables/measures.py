"""Tables with several columns for each sample, such as its counts, its TPM and a p-value."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from gridrun.arrays import Mask, Strings
from gridrun.core.errors import InputError, pasteable, some
from gridrun.data.tables import vocabulary
from gridrun.data.tables.raw import RawTable
from gridrun.data.tables.table import Reading

_SEPARATOR = re.compile(r"[-_.: ]+")

_Family = list[tuple[str, int]]  # the sample and the column, for each column of one measure


class Measured(NamedTuple):
    measure: str
    header: Strings  # with the samples' names over the measure's columns
    columns: Mask
    unused: Mask  # the other measures, and what goes with them
    note: str

    @classmethod
    def of(
        cls, header: Strings, measure: str, samples: dict[int, str], others: list[int], note: str
    ) -> Self:
        """From the sample in each of the measure's columns, and the other measures' columns."""
        header, places = header.copy(), np.arange(len(header))
        header[list(samples)] = list(samples.values())
        chosen = np.isin(places, list(samples))
        return cls(measure, header, chosen, np.isin(places, others) & ~chosen, note)


def same_word(one: str, other: str | None) -> bool:
    return other is not None and _plain(one) == _plain(other)


def _plain(word: str) -> str:
    return _SEPARATOR.sub("", word).casefold()


@lru_cache(4096)
def rank(word: str) -> int | None:
    """A measure's place in the order of preference, or None if the word is no measure."""
    return next((place for place, test in enumerate(vocabulary.MEASURES) if test(word)), None)


def best_measure(words: Collection[str], reading: Reading) -> str | None:
    """The word that was asked for, or else the preferred measure. None if there is none."""
    wanted = reading.matrix or reading.known_matrix
    if (found := next((word for word in words if same_word(word, wanted)), None)) or reading.matrix:
        return found
    ranks = {word: place for word in words if (place := rank(word)) is not None}
    return min(ranks, key=ranks.__getitem__, default=None)


def choice_note(chosen: str, choices: Iterable[str]) -> str:
    """What was read, and how to read something else."""
    if others := [word for word in choices if word != chosen]:
        advice = f"For another, set {pasteable('matrix', others[0])}"
        return f"The values are those of {chosen!r}, and not of {some(others)}. {advice}"
    return f"The values are those of {chosen!r}."


def find_measure(
    cells: RawTable, text_rows: Mask, text_columns: Mask, reading: Reading
) -> Measured | None:
    """The columns of one measure, if the columns are named after measures and not just samples."""
    if reading.orientation == "samples_in_rows":
        return None
    names = _with_second_row(cells) if text_rows[0] else cells.header
    glimpse = [*names[:200], *names[200 :: len(names) // 100 + 1]]
    wanted = reading.matrix or reading.known_matrix
    words = {_split(name, wanted)[0] for name in glimpse}
    if not best_measure(words, reading) or _has_fields(names, reading):
        return None

    families: dict[str, _Family] = defaultdict(list)
    for column in np.flatnonzero(~text_columns & ~np.isin(names, reading.ignore)).tolist():
        word, sample = _split(names[column], wanted)
        families[word].append((sample, column))
    plain = [names[c] for _, c in families.pop("", []) if not vocabulary.describes_genes(names[c])]
    if not (measure := _preferred(families, names, reading)):
        return None
    if not (samples := _samples(families, measure, plain, names, reading)):
        return None
    known = [column for family in families.values() for _, column in family]
    alike = (w for w, own in families.items() if len(own) >= len(samples) and rank(w) is not None)
    return Measured.of(cells.header, measure, samples, known, choice_note(measure, alike))


def _samples(
    families: dict[str, _Family], measure: str, plain: list[str], names: Strings, reading: Reading
) -> dict[int, str]:
    """The sample in each of a measure's columns. Empty if the names only sound like measures.

    `plain` are the columns that have no known word, and so may be the samples or genes instead.
    """
    short = {column: sample for sample, column in families[measure] if sample}  # less any total
    own = {sample for sample, _ in families[measure]}
    others = {sample for word in families if word != measure for sample, _ in families[word]}
    several, n_known = 2 * len(own & others) > len(own), sum(map(len, families.values()))
    if short:
        full = {column: names[column] for column in short}
        in_full, in_short, in_plain = map(
            reading.count_listed, (full.values(), short.values(), plain)
        )
        only_these = max(in_full, in_short) > 1 and not in_plain
        only_these &= not any(  # for `S1.count` may only be the n of `S1.mean`
            sample in own and vocabulary.may_be_measure(word)
            for name in plain
            for word, sample in halves(name)
        )
        mostly = len(plain) <= 4 * n_known and in_plain <= max(in_full, in_short)
        if not (reading.matrix or only_these or (several and mostly)):
            return {}
        return full if in_full >= in_short + several else short

    (_, column), *repeats = families[measure]
    if repeats and several:
        raise InputError(f"Several columns are headed {measure!r}. Add each one's sample.")
    is_one_sample = len(plain) < n_known and not any(map(vocabulary.is_phenotype, names))
    return {column: reading.sample} if (is_one_sample or reading.matrix) and not repeats else {}


def _with_second_row(cells: RawTable) -> Strings:
    """The header, with the measures added to it if they have the row below to themselves."""
    below = cells.row(0)
    if len({word for word in set(below) if is_known(word)}) < 2:
        return cells.header
    last_named = np.maximum.accumulate(np.where(cells.header == "", 0, np.arange(len(below))))
    return cells.header[last_named] + " " + below


def _has_fields(names: Strings, reading: Reading) -> bool:
    """Whether the header names a label or genes, so that the rows are samples."""
    named = not reading.sheet_ids and reading.roles.label in names
    has_genes = reading.count_known(names) > 1
    return named or has_genes or any(name.lower() in ("class", "label") for name in names)


def is_known(word: str) -> bool:
    return rank(word) is not None or vocabulary.goes_with_measure(word)


def halves(name: str) -> Iterator[tuple[str, str]]:
    """The two parts of a name on either side of each separator, in both orders."""
    for gap in _SEPARATOR.finditer(name):
        head, tail = name[: gap.start()], name[gap.end() :]
        yield from ((head, tail), (tail, head))


def _split(name: str, asked: str | None) -> tuple[str, str]:
    """The longest known word at either end of a name, or none, and the rest: the sample."""
    ways = [(name, ""), *halves(name)]
    known = (way for way in ways if is_known(way[0]) or same_word(way[0], asked))
    return max(known, key=lambda way: len(way[0]), default=("", name))


def _preferred(families: dict[str, _Family], names: Strings, reading: Reading) -> str | None:
    """Of the measures that most samples have, the best, or the one that the sheet spells out."""
    if reading.matrix or any(same_word(word, reading.known_matrix) for word in families):
        return best_measure(families, reading)
    sizes = {word: len(items) for word, items in families.items() if rank(word) is not None}
    words = [word for word in sizes if 2 * sizes[word] >= max(sizes.values())]
    spelt_out = [
        word
        for word in words
        if reading.count_listed(names[column] for sample, column in families[word] if sample)
        > reading.count_listed(sample for sample, _ in families[word])
    ]
    return best_measure(spelt_out or words, reading)
