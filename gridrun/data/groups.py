"""Which samples come from one patient, by a field, by the samples' names or by barcodes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix, Strings
from gridrun.core.errors import InputError, pasteable, some
from gridrun.data.copies import ALIKE, likeness, profiles
from gridrun.data.dataset import Dataset
from gridrun.data.tables import vocabulary
from gridrun.data.tables.raw import strings

BARCODE = re.compile(r"TCGA[-._]([A-Z\d]{2})[-._]([A-Z\d]{4})(?![A-Z\d])", re.IGNORECASE)
# A part of a name ends at punctuation or after a number, but `patient 7` and `24h` are one each.
_PART = re.compile(
    rf"(?:{vocabulary.PATIENT_WORD}|{vocabulary.CONDITION_WORD})[-_. #]+\d+"
    rf"|\d+{vocabulary.DOSE_UNIT}(?![a-z])|[^\W\d_]+\d*|\d+",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"([^\W\d_]*)[-_. #]*\d+")
_REPLICATE = re.compile(r"(tech|rep)[a-z_. -]*\d*", re.IGNORECASE)
_FEW = 5  # sets of samples; so few are conditions more often than patients


class Partition(NamedTuple):
    """A way to sort the samples into sets, which may be patients."""

    option: str  # the value of dataset.group that asks for it
    values: Strings  # empty for a sample that stands alone
    plain: bool = False  # it is called a patient
    like_ids: bool = False


def stems(names: Strings, which: str) -> Strings:
    """Of each name, the parts at a place (`2`, `1-2`), or the number after a word (`Pt`)."""
    if which.upper() == "TCGA":
        found = map(BARCODE.search, names)
        return strings(f"TCGA-{m[1]}-{m[2]}".upper() if m else "" for m in found)
    return _picked(list(map(_PART.findall, names)), which)


def _picked(parts: list[list[str]], which: str) -> Strings:
    if places := re.fullmatch(r"(\d+)(?:-(\d+))?", which):
        chosen = slice(int(places[1]) - 1, int(places[2] or places[1]))
        return strings("_".join(own[chosen]) for own in parts)
    return strings(next((p for p in own if _word(p) == which.lower()), "") for own in parts)


def _word(part: str) -> str | None:
    """The letters before a number, or None for a part that is not so made."""
    match = _NUMBERED.fullmatch(part)
    return match[1].lower() if match else None


def numbered(values: Iterable[str]) -> Indices:
    """A number for each value, whatever its case and spaces. Each empty one has its own."""
    seen: dict[str | int, int] = {}
    keys = ("".join(value.casefold().split()) or row for row, value in enumerate(values))
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.int64)


def find_patients(dataset: Dataset) -> Partition | None:
    """The patients, where some have several samples. Where that is unclear, this asks."""
    y, ranks = dataset.y, cache(partial(profiles, dataset.expression))
    n_classes = len(dataset.classes)
    sure, likely, doubtful = [], [], []
    all_differ = False  # by a field of patients
    for partition in _partitions(dataset):
        sets = numbered(partition.values)
        sizes = np.bincount(sets)
        if len(sizes) == len(y) and partition.option in dataset.sheet and partition.plain:
            all_differ |= all(partition.values) and any(partition.values != dataset.samples)
        cells, firsts = np.unique(sets * n_classes + y, return_index=True)
        if not 2 < len(sizes) < len(y) or len(cells) == n_classes:  # the latter spells the class
            continue
        nested = len(cells) == len(sizes)
        if partition.plain:
            # Mice 1, 2 and 3 of one class are seldom those of another.
            afresh = not nested and _counts_animals(partition, len(cells) / len(sizes) / n_classes)
            if afresh and likeness(ranks()[firsts], sets[firsts], y[firsts]) < ALIKE:
                if len(cells) == len(y):
                    continue
                values = np.where(
                    partition.values == "", "", dataset.labels + " " + partition.values
                )
                partition = partition._replace(values=values)
            sure.append((len(sizes), partition))
            continue
        repeated = sizes[sizes > 1]
        small = len(sizes) >= _FEW and repeated.mean() <= 6
        askable = nested and len(sizes) >= 2 * n_classes and (small or partition.like_ids)
        if len(repeated) < 3 or not (small or askable):
            continue
        strength = likeness(ranks(), sets, y)
        by_name = partition.like_ids and 3 * repeated.sum() >= len(y)
        numbers = all(value[-1:].isdigit() for value in filter(None, partition.values))
        if small and (by_name or (strength >= ALIKE and (numbers or len(sizes) >= 2 * _FEW))):
            likely.append((strength, partition))
        elif askable and strength >= ALIKE:
            doubtful.append((strength, partition))
    guess = _likeliest(likely, ranks(), y) if likely and not all_differ else None
    if sure:
        count, found = min(sure, key=lambda item: item[0])
        # A field of patients that hardly repeats may hold their visits.
        if guess and count > 0.9 * len(y) and guess.option.startswith(f"{found.option}:"):
            return guess
        return found
    if doubtful and not guess and not all_differ:
        name, values, *_ = max(doubtful, key=lambda item: item[0])[1]
        raise InputError(
            f"Are {some(dict.fromkeys(filter(None, values)), 4)} patients? The samples of each are "
            f"alike and of one class. Set {pasteable('group', name)} to keep each in one fold, or "
            "dataset.group=none if the samples are independent."
        )
    return guess


def _likeliest(likely: list[tuple[float, Partition]], ranks: Matrix, y: Indices) -> Partition:
    """That whose samples are most alike, unless it only joins patients who share a number."""
    best, *others = (found for _, found in sorted(likely, key=lambda item: -item[0]))
    sets = numbered(best.values)
    for other in others:
        _, firsts, finer = np.unique(numbered(other.values), return_index=True, return_inverse=True)
        splits_best = other.like_ids and not best.like_ids and (sets[firsts][finer] == sets).all()
        if splits_best and likeness(ranks[firsts], sets[firsts], y[firsts]) < ALIKE:
            return other
    return best


def _counts_animals(partition: Partition, share_of_classes: float) -> bool:
    is_animal = vocabulary.is_animal(partition.option.rpartition(":")[2])
    return is_animal and share_of_classes > 0.75


def _partitions(dataset: Dataset) -> Iterator[Partition]:
    conditions = []
    for name, given in dataset.sheet.items():
        if any("." in value and vocabulary.is_number(value) for value in given[:20]):
            continue  # a measurement
        distinct = {value for value in set(given) if not vocabulary.is_unknown(value)} - {""}
        values = strings(value if value in distinct else "" for value in given)
        words = set(map(_word, distinct))
        if vocabulary.is_batch(name) or vocabulary.is_phenotype(name):
            conditions.append(numbered(values))
        if vocabulary.is_patient(name):
            yield Partition(name, values, plain=True)
        elif not vocabulary.is_setting(name) and not _are_conditions(distinct, late=True):
            plain = _spell_patients(list(filter(None, values)))
            yield Partition(name, values, plain, like_ids=not words & {None, ""})
        if words != {""} and not vocabulary.is_batch(name) and any(values != dataset.samples):
            found_in = _in_names(name, values) if 8 * len(distinct) > len(values) else ()
            yield from (found for found in found_in if found.plain or vocabulary.is_id(name))
    for found in _in_names("sample", dataset.samples):
        sets = numbered(found.values)
        if found.plain or not any(np.array_equal(sets, other) for other in conditions):
            yield found


def _in_names(field: str, names: Strings) -> Iterator[Partition]:
    if any(barcodes := stems(names, "TCGA")):
        yield Partition(f"{field}:TCGA", np.where(barcodes == "", names, barcodes), plain=True)
        if all(barcodes):  # their other parts are sites and plates
            return
    parts = list(map(_PART.findall, names))
    if len(set(names)) < len(names) and not _are_conditions(set(names), late=False):
        plain = field == "sample" and not set(map(_word, names)) & {None, ""}
        yield Partition(field, names, plain, like_ids=not any(map(str.isalpha, names)))
    if (longest := max(map(len, parts))) < 2:
        return

    by_word = defaultdict(list)
    for own in parts:
        for part in own:
            by_word[_word(part)].append(part)
    for word, found in by_word.items():
        if word and 2 * len(found) > len(names) and not _are_conditions(set(found), late=True):
            yield Partition(f"{field}:{word}", _picked(parts, word), _spell_patients(found))

    columns = [{own[at] for own in parts if at < len(own)} for at in range(min(longest, 6))]
    conditions = [_are_conditions(column, late=at > 0) for at, column in enumerate(columns)]
    for at, column in enumerate(columns):
        by_its_word = any(w and len(by_word[w]) == len(names) for w in set(map(_word, column)))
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
        plain = like_ids and len(set(values)) >= _FEW and any(marked)
        if like_ids or not at or all(len(part) == 1 or part.isdigit() for part in column):
            yield Partition(f"{field}:{which}", values, plain, like_ids)


def _spell_patients(values: list[str]) -> bool:
    """Whether values are like `donor3`. A few large sets like `P7` are plates, passages or ages."""
    words, count = set(map(_word, values)), len(set(values))
    if not words or not all(word and vocabulary.is_patient_word(word) for word in words):
        return False
    return not words & {"p", "pt"} or count >= 2 * _FEW or len(values) <= 6 * count


def _are_conditions(parts: set[str], late: bool) -> bool:
    """Whether these are days, doses, batches or the like. `D1` first in a name may be a donor."""
    if late and len(parts) <= 8 and all(_word(part) in set("bdhlrtvw") for part in parts):
        return True
    return 2 * sum(map(vocabulary.is_condition, parts)) > len(parts)
