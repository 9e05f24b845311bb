"""The ways in which fields, sample names and barcodes sort samples into possible patients."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Strings
from gridrun.data.dataset import Dataset
from gridrun.data.tables import vocabulary
from gridrun.data.tables.raw import strings

# A part of a name ends at punctuation or after a number, but `patient 7` and `24h` are one each.
_PART = re.compile(
    rf"(?:{vocabulary.PATIENT_WORD}|{vocabulary.CONDITION_WORD})[-_. #]+\d+"
    rf"|\d+{vocabulary.DOSE_UNIT}(?![a-z])|[^\W\d_]+\d*|\d+",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"([^\W\d_]*)[-_. #]*\d+")
_REPLICATE = re.compile(r"(tech|rep)[a-z_. -]*\d*", re.IGNORECASE)
FEW = 5  # fewer sets of samples than this are more often conditions than patients


class Partition(NamedTuple):
    """A way to sort the samples into sets, which may be patients."""

    option: str  # the value of dataset.group that asks for it
    values: Strings  # empty for a sample that stands alone
    certain: bool = False  # its name or its values say that these are patients
    like_ids: bool = False  # the values look like ids, such as AB12


def stems(names: Strings, which: str) -> Strings:
    """Of each name, the parts at a place (`2`, `1-2`), or the number after a word (`Pt`)."""
    if which.upper() == "TCGA":
        return strings(vocabulary.barcode(name)[:12] for name in names)
    return _picked(list(map(_PART.findall, names)), which)


def _picked(parts: list[list[str]], which: str) -> Strings:
    if places := re.fullmatch(r"(\d+)(?:-(\d+))?", which):
        chosen = slice(int(places[1]) - 1, int(places[2] or places[1]))
        return strings("_".join(own[chosen]) for own in parts)
    return strings(next((p for p in own if _word(p) == which.lower()), "") for own in parts)


def _word(part: str) -> str | None:
    """The letters of a part like `Pt7`, empty for a bare number, and None for anything else."""
    match = _NUMBERED.fullmatch(part)
    return match[1].lower() if match else None


def numbered(values: Iterable[str]) -> Indices:
    """Number the distinct values, ignoring case and spaces. Each empty value gets a new number."""
    seen: dict[str | int, int] = {}
    keys = ("".join(value.casefold().split()) or row for row, value in enumerate(values))
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.int64)


def partitions(dataset: Dataset) -> Iterator[Partition]:
    """Those by each field of the sheet, by parts of its values, and by parts of sample names."""
    conditions = []  # the partitions by batch or phenotype, which a name may only repeat
    for name, given in dataset.sheet.items():
        if any("." in value and vocabulary.is_number(value) for value in given[:20]):
            continue  # a measurement
        distinct = {value for value in set(given) if not vocabulary.is_unknown(value)} - {""}
        values = strings(value if value in distinct else "" for value in given)
        words = set(map(_word, distinct))
        if vocabulary.is_batch(name) or vocabulary.is_phenotype(name):
            conditions.append(numbered(values))
        # In SDRF, assays of one `Source Name` are replicates of one specimen.
        is_source = name.lower() == "source name" and len(distinct) < (values != "").sum()
        if vocabulary.is_patient(name) or is_source:
            yield Partition(name, values, certain=True)
        elif not vocabulary.is_setting(name) and not _are_conditions(distinct, late=True):
            certain = _spell_patients(list(filter(None, values)))
            yield Partition(name, values, certain, like_ids=not words & {None, ""})
        if words != {""} and not vocabulary.is_batch(name) and any(values != dataset.samples):
            found_in = _in_names(name, values) if 8 * len(distinct) > len(values) else ()
            yield from (found for found in found_in if found.certain or vocabulary.is_id(name))
    for found in _in_names("sample", dataset.samples):
        sets = numbered(found.values)
        if found.certain or not any(np.array_equal(sets, other) for other in conditions):
            yield found


def _in_names(field: str, names: Strings) -> Iterator[Partition]:
    """Partitions by TCGA barcode, by whole name, by the number after a word, and by position."""
    if any(barcodes := stems(names, "TCGA")):
        yield Partition(f"{field}:TCGA", np.where(barcodes == "", names, barcodes), certain=True)
        if all(barcodes):  # their other parts are sites and plates
            return
    parts = list(map(_PART.findall, names))
    if len(set(names)) < len(names) and not _are_conditions(set(names), late=False):
        certain = field == "sample" and not set(map(_word, names)) & {None, ""}
        yield Partition(field, names, certain, like_ids=not any(map(str.isalpha, names)))
    if max(map(len, parts)) < 2:
        return

    by_word = defaultdict(list)
    for own in parts:
        for part in own:
            by_word[_word(part)].append(part)
    for word, found in by_word.items():
        if word and 2 * len(found) > len(names) and not _are_conditions(set(found), late=True):
            yield Partition(f"{field}:{word}", _picked(parts, word), _spell_patients(found))
    yield from _by_position(field, parts, by_word)


def _by_position(
    field: str, parts: list[list[str]], by_word: dict[str | None, list[str]]
) -> Iterator[Partition]:
    """Partitions by one part of each name, and by all the parts up to that one."""
    longest = max(map(len, parts))
    columns = [{own[at] for own in parts if at < len(own)} for at in range(min(longest, 6))]
    conditions = [_are_conditions(column, late=at > 0) for at, column in enumerate(columns)]
    for at, column in enumerate(columns):
        by_its_word = any(w and len(by_word[w]) == len(parts) for w in set(map(_word, column)))
        if at and not (conditions[at] or by_its_word) and all(at < len(own) for own in parts):
            yield Partition(f"{field}:{at + 1}", _picked(parts, str(at + 1)))
        if any(conditions[: at + 1]):
            continue
        which = f"1-{at + 1}" if at else "1"
        values = _picked(parts, which)
        # A bare number first is often a replicate's, shared by the classes.
        like_ids = all(
            part[-1].isdigit() and (at or len(part) > 2 or _word(part)) for part in column
        )
        marked = (_REPLICATE.fullmatch("_".join(own[at + 1 :])) for own in parts)
        certain = like_ids and len(set(values)) >= FEW and any(marked)
        if like_ids or not at or all(len(part) == 1 or part.isdigit() for part in column):
            yield Partition(f"{field}:{which}", values, certain, like_ids)


def _spell_patients(values: list[str]) -> bool:
    """Whether values are like `donor3`. A few large sets like `P7` are plates, passages or ages."""
    words, count = set(map(_word, values)), len(set(values))
    if not words or not all(word and vocabulary.is_patient_word(word) for word in words):
        return False
    return not words & {"p", "pt"} or count >= 2 * FEW or len(values) <= 6 * count


def _are_conditions(parts: set[str], late: bool) -> bool:
    """Whether these are days, doses, batches or the like.

    A letter and a number, such as `D1`, count only if `late`: first in a name, it may be a donor.
    """
    if late and len(parts) <= 8 and all(_word(part) in set("bdhlrtvw") for part in parts):
        return True
    return 2 * sum(map(vocabulary.is_condition, parts)) > len(parts)
