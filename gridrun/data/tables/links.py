"""Finding which column of a sheet names a table's samples, or their patients, and in what way."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Strings
from gridrun.core.errors import InputError
from gridrun.data.tables import vocabulary
from gridrun.data.tables.table import Fields, Table, is_counter
from gridrun.data.tables.vocabulary import barcode, is_id, is_patient, loose_id

_FILE = re.compile(
    r"(?:.*[/\\])?([^./\\]+)\.(?:.*\.)?(?:tsv|txt|csv|sf|counts|results|gz|fastq|fq|raw|mzml|rcc)",
    re.IGNORECASE,
)
# In a loose id, a part ends before punctuation, and before last letters that follow a digit.
_PART_END = re.compile(r"(?=\.)|(?<=\d)(?=[a-z]+$)")
_DIGIT = re.compile(r"\d")

Spelling = Callable[[str], str]  # empty for a name that has none


def _file_stem(name: str) -> str:
    return loose_id(match[1] if (match := _FILE.fullmatch(name)) else name)


def _beginnings(name: str) -> list[str]:
    """An id and its first parts, as loose ids: `p1.b.2`, `p1.b` and `p1`."""
    whole = loose_id(name)
    ends = [end.start() for end in _PART_END.finditer(whole)]
    return [whole, *(loose_id(whole[:end]) for end in reversed(ends))]


def _cut(length: int) -> Spelling:
    """A TCGA barcode cut to `length`, or empty if it is shorter or is a list of barcodes."""
    return lambda name: "" if len(code := barcode(name)) < length or "," in name else code[:length]


def _bare_patient(name: str) -> str:
    return code if len(code := barcode(name)) == 12 else ""


class Way(NamedTuple):
    """A way in which a sheet's ids may stand for a table's."""

    note: str
    of_sheet: Spelling
    of_table: Spelling | None  # None for any of an id's `_beginnings`
    by_patient: bool = False

    def spellings(self, name: str) -> list[str]:
        return _beginnings(name) if self.of_table is None else [self.of_table(name)]


_WHOLE = (
    Way("", str, str),
    Way("Sample ids are matched despite case, punctuation or file endings.", loose_id, loose_id),
    Way("Samples are matched to the names of their files.", _file_stem, _file_stem),
)
_BY_BARCODE = "TCGA barcodes are matched on their first {} characters, which name the {}."
_PARTIAL = (
    Way(_BY_BARCODE.format(16, "vial"), _cut(16), _cut(16)),
    Way(_BY_BARCODE.format(15, "sample"), _cut(15), _cut(15)),
    Way(_BY_BARCODE.format(12, "patient"), _bare_patient, _cut(12), by_patient=True),
    Way(_BY_BARCODE.format(12, "patient"), _cut(12), _bare_patient, by_patient=True),
    Way("Samples are matched to the ids that begin their names.", loose_id, None, by_patient=True),
)


def sheet_ids(cells: Iterable[str]) -> frozenset[str]:
    """The loose ids that a sheet's cells may stand for."""
    spellings = (str, _cut(12), lambda cell: match[1] if (match := _FILE.fullmatch(cell)) else "")
    distinct = set(cells)
    return frozenset(map(loose_id, {spell(c) for spell in spellings for c in distinct})) - {""}


def table_ids(names: Iterable[str]) -> set[str]:
    """The loose ids under which a sheet may list these samples or their patients."""
    found = map(_beginnings, names)
    return {id for whole, *parts in found for id in (whole, *filter(_DIGIT.search, parts))} - {""}


class Link(NamedTuple):
    """A column of a sheet, and the table's ids or field that it matches."""

    fields: Fields
    key: str
    source: str | None  # the table's field, or None for the samples' ids
    way: Way
    matches: list[str]  # for each sample, the spelling that the column has of it, if any

    @property
    def by_patient(self) -> bool:
        return self.way.by_patient or is_patient(self.source or "")

    @property
    def n_samples(self) -> int:
        return len(self.matches) - self.matches.count("")

    @property
    def score(self) -> float:
        """How many ids match. A patient counts half, so that a sample's own row is preferred."""
        return len(set(self.matches) - {""}) * (0.5 if self.by_patient else 1)

    @property
    def is_numeric(self) -> bool:
        return all(map(vocabulary.is_number, filter(None, self.matches)))

    def rows(self) -> list[list[int]]:
        """Each sample's rows in the sheet."""
        rows = defaultdict(list)
        for row, value in enumerate(self.fields[self.key]):
            rows[self.way.of_sheet(value)].append(row)
        return [rows[match] if match else [] for match in self.matches]


def find_link(table: Table, options: list[Fields]) -> Link | None:
    """The best link from a table to any of the `options`, the ways to read one sheet."""
    sources: dict[str | None, Strings] = {} if table.samples is None else {None: table.samples}
    for name, values in table.sheet.items():
        if is_id(name) and not np.array_equal(values, sources.get(None, ())):
            sources[name] = values
    if not sources:
        raise InputError("A sheet is joined by sample id, and the expression table has no ids.")
    links: list[Link] = []
    for way in (*_WHOLE, *_PARTIAL):
        links += filter(_is_plausible, _links(way, sources, options))
        best = max(_strongest(links), key=_rank, default=None)
        if best and best.score == len(best.matches):
            break
    if best and best.way in _WHOLE:
        _check_rivals(best, links)
    return best


def _links(way: Way, sources: dict[str | None, Strings], options: list[Fields]) -> Iterator[Link]:
    sought = {}
    for source, ids in sources.items():
        spelt = [way.spellings(name) for name in ids]
        wanted = {spelling for own in spelt for spelling in own} - {""}
        if wanted and (way not in _WHOLE or len(wanted) == len(set(ids) - {""})):
            sought[source] = spelt, wanted
    for fields in options if sought else ():
        for key, values in fields.items():
            listed = set(map(way.of_sheet, set(values))) - {""}
            for source, (spelt, wanted) in sought.items():
                if not listed.isdisjoint(wanted):
                    matches = [next(filter(listed.__contains__, own), "") for own in spelt]
                    yield Link(fields, key, source, way, matches)


def _is_plausible(link: Link) -> bool:
    """Whether a link is more than chance, by which numbers and first parts of names can match."""
    key, values, is_start = link.key, link.fields[link.key], link.way.of_table is None
    names_rows = is_id(key) or len(set(values)) == len(values)
    if is_start and not (names_rows and 2 * link.n_samples > len(link.matches)):
        return False
    if not link.is_numeric:
        return True
    if link.source is None:
        return not is_start or is_patient(key)
    return loose_id(key) == loose_id(link.source) or (is_patient(key) and is_patient(link.source))


def _strongest(links: list[Link]) -> Iterator[Link]:
    """The links, less those by row numbers or by sample names that look like patients' ids."""
    by_name = max((link.n_samples for link in links if is_id(link.key)), default=0)
    bridges = [link for link in links if is_patient(link.key) and is_patient(link.source or "")]
    for link in links:
        if link.is_numeric and not is_id(link.key) and 2 * by_name > len(link.matches):
            counts_rows = vocabulary.is_index(link.key) and is_counter(link.fields[link.key])
            if counts_rows or link.n_samples < by_name:  # row numbers would join by position
                continue
        # Where the table names its patients, a sample that is called like a patient is not one.
        rivals = (other.n_samples for other in bridges if other.key == link.key)
        if link.by_patient or link.n_samples > max(rivals, default=0):
            yield link


def _rank(link: Link) -> tuple[float, bool, bool, bool]:
    return link.score, vocabulary.is_sample_id(link.key), is_id(link.key), link.by_patient


def _check_rivals(best: Link, links: list[Link]) -> None:
    """Refuse a sheet in which a second id column holds the same ids in another order."""
    for link in links:
        alike = link.fields is best.fields and link[2:] == best[2:] and _rank(link) == _rank(best)
        if alike and link.rows() != best.rows():
            raise InputError(
                f"Both {best.key!r} and {link.key!r} hold the sample ids, in different orders. "
                "Call the right column 'sample', and no other."
            )
