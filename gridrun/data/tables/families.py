"""Several columns for each sample, under words that are not in the vocabulary of measures.

`S1.mean` and `S1.sd` are named just as the two samples `P1_pre` and `P1_post` are. They are taken
for measures if the words are those of statistics, or the values differ too much in size.
"""

from collections import Counter, defaultdict

import numpy as np

from gridrun.arrays import Mask, Strings
from gridrun.core.errors import InputError, one_of, some
from gridrun.data.tables import measures, vocabulary
from gridrun.data.tables.measures import Measured
from gridrun.data.tables.raw import RawTable
from gridrun.data.tables.table import Reading

_FEWEST_SAMPLES = 3
_UNLIKE = 3  # times the mean value, from the largest column of one word to the smallest of another

_Families = dict[str, dict[str, int]]  # the column of each word and sample


def unfamiliar_measure(
    cells: RawTable, text_rows: Mask, text_columns: Mask, reading: Reading
) -> Measured | None:
    """With genes in rows: the columns of one measure. None if every column is a sample."""
    names = cells.header
    if text_rows[0] and len(set(names)) < len(names) - 2:
        names = names + " " + cells.row(0)
    if not (families := _families(names, ~text_columns & ~np.isin(names, reading.ignore))):
        return None
    wanted = reading.matrix or reading.known_matrix
    chosen = [word for word in families if word and measures.same_word(word, wanted)]
    if not chosen and (reading.matrix or _are_listed(names, families, reading)):
        return None
    if not (chosen := chosen or _choices(cells, families, reading)):
        return None
    if len(chosen) > 1:
        example = some((names[min(family.values())] for family in families.values()), 3)
        raise InputError(
            f"It has several columns for each sample, such as {example}. Which are the values? "
            f"{one_of('matrix', filter(None, chosen))} or, if each column is a sample, "
            "dataset.orientation=genes_in_rows"
        )
    (word,), others = chosen, [other for other in families if other not in chosen]
    note = f"The columns of {some(others)} are not read as expression."
    return Measured.of(
        cells.header,
        word,
        {column: sample for sample, column in families[word].items()},
        [column for other in others for column in families[other].values()],
        measures.choice_note(word, filter(None, families)) if word else note,
    )


def _families(names: Strings, columns: Mask) -> _Families:
    """The words that begin or end most of the names, each beside the same samples."""
    by_word: _Families = defaultdict(dict)
    for column in np.flatnonzero(columns).tolist():
        for word, sample in measures.halves(names[column]):
            by_word[word][sample] = column
    # Bare numbers are those of replicates, as in ctrl_1 and treated_1.
    by_word = {
        word: family
        for word, family in by_word.items()
        if len(family) >= _FEWEST_SAMPLES and not all(map(str.isdigit, family))
    }
    shared = Counter(map(frozenset, by_word.values()))
    by_word[""] = {  # for S1 beside S1.sd
        names[column]: column
        for column in np.flatnonzero(columns).tolist()
        if not vocabulary.describes_genes(names[column])
    }

    def words_beside(samples: frozenset[str]) -> list[str]:
        return [word for word, family in by_word.items() if samples <= family.keys()]

    def merit(samples: frozenset[str]) -> tuple[int, int, int]:
        n_columns = len(samples) * n_words if (n_words := len(words_beside(samples))) > 1 else 0
        return n_columns, len(samples), sum(map(len, samples))

    likeliest = sorted(shared, key=lambda samples: -len(samples) * shared[samples])[:20]
    best = max(likeliest, key=merit, default=frozenset())
    if 2 * merit(best)[0] <= columns.sum():
        return {}
    words = words_beside(best)
    taken = {by_word[word][sample] for word in words for sample in best}
    return {
        word: {name: c for name, c in by_word[word].items() if name in best or c not in taken}
        for word in words
    }


def _are_listed(names: Strings, families: _Families, reading: Reading) -> bool:
    """Whether the sheet has any column's whole name. A loose id lacks endings such as `.count`."""
    whole = (
        names[column]
        for word, family in families.items()
        for sample, column in family.items()
        if not word or vocabulary.loose_id(names[column]) != vocabulary.loose_id(sample)
    )
    return reading.count_listed(whole) > 0


def _choices(cells: RawTable, families: _Families, reading: Reading) -> list[str]:
    """The words that may head the values, or none if the columns seem to be samples."""
    plain = {word: word.strip("()[]") for word in families}
    errors = [word for word in families if word and vocabulary.is_statistic(plain[word])]
    others = [word for word in families if word not in errors]
    values = [word for word in others if not word or vocabulary.may_be_measure(plain[word])]
    if errors and len(values) == len(others) == 1:
        return values
    is_doubtful = len(errors) + len(list(filter(None, values))) > 1 or _differ(cells, families)
    if reading.orientation or not is_doubtful:
        return []
    return others if len(others) > 1 else list(families)


def _differ(cells: RawTable, families: _Families) -> bool:
    sizes = np.nansum(abs(cells.numbers[:: len(cells.numbers) // 1000 + 1]), axis=0)
    by_word = np.array([sizes[list(family.values())] for family in families.values()])
    return bool(by_word.min(axis=1).max() > _UNLIKE * by_word.max(axis=1).min())
