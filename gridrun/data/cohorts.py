"""Joining cohorts into one data set, and keeping each patient to one of them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from gridrun.arrays import Indices, Strings
from gridrun.core.errors import InputError, pasteable, some
from gridrun.data.copies import ALIKE, likeness, merged, profiles
from gridrun.data.covariates import check_covariates
from gridrun.data.dataset import Dataset
from gridrun.data.genes import match_genes
from gridrun.data.groups import find_patients, group_numbers
from gridrun.data.partitions import numbered, stems
from gridrun.preprocess.summary import summarise


def joined(parts: Sequence[Dataset], name: str) -> Dataset:
    """The parts on the genes that they share. Each is a cohort, unless it has cohorts already."""
    parts, places, notes = _matched(parts)
    first, sizes = parts[0], [len(part.samples) for part in parts]
    expression = np.empty((sum(sizes), places.shape[1]))
    for part, columns, end in zip(parts, places, np.cumsum(sizes), strict=True):
        expression[end - len(part.samples) : end] = part.expression.take(columns, axis=1)

    def field(name: str) -> Strings:
        blanks = (np.full(size, "", object) for size in sizes)
        return np.concatenate([p.sheet.get(name, b) for p, b in zip(parts, blanks, strict=True)])

    files = np.repeat(np.array([part.name for part in parts], object), sizes)
    cohorts = files.copy()
    if first.cohorts is not None:
        cohorts[: sizes[0]] = first.cohorts
    whole = replace(
        first,
        name=name,
        expression=expression,
        samples=np.concatenate([part.samples for part in parts]),
        genes=first.genes[places[0]],
        labels=np.concatenate([part.labels for part in parts]),
        groups=None,
        cohorts=cohorts,
        symbols=None if first.symbols is None else first.symbols[places[0]],
        collapse=first.collapse if all(part.collapse == first.collapse for part in parts) else None,
        sheet={name: field(name) for part in parts for name in part.sheet},
        informative=None,
        redraw=None,
    )
    told = [n if p.name == name else f"In {p.name}: {n}" for p in parts for n in p.notes]
    clash = len(set(whole.samples)) < sum(len(set(part.samples)) for part in parts)
    return replace(
        whole,
        samples=np.where(clash & (files != name), files + ":" + whole.samples, whole.samples),
        groups=_groups(parts, whole),
        notes=tuple(dict.fromkeys([*told, *notes, *check_covariates(whole)])),
    )


def by_symbol(dataset: Dataset) -> Dataset:
    """The genes named by their symbols. Of those that share one, the highest on average stays."""
    if dataset.symbols is None:
        return dataset
    order = np.argsort(-summarise(dataset.expression).mean, kind="stable")
    kept = np.sort(order[np.unique(dataset.symbols[order], return_index=True)[1]])
    note = "Genes are matched by their symbols, and each symbol by its highest row on average."
    return replace(
        dataset,
        expression=dataset.expression.take(kept, axis=1),
        genes=dataset.symbols[kept],
        symbols=None,
        notes=(*dataset.notes, note),
    )


def _matched(parts: Sequence[Dataset]) -> tuple[Sequence[Dataset], Indices, list[str]]:
    """The parts by ids or by symbols, whichever share more; the shared genes' places; notes."""
    places, notes = _places(parts)
    if places.shape[1] < len(parts[0].genes) and any(p.symbols is not None for p in parts):
        renamed = [by_symbol(part) for part in parts]
        if (found := _places(renamed))[0].shape[1] > places.shape[1]:
            parts, (places, notes) = renamed, found
    if not places.size:
        raise InputError(
            f"{some(f'{part.name} ({some(part.genes, 3)})' for part in parts)} have no gene name "
            "in common. Give each file's symbols with dataset.annotation."
        )
    if losses := [
        f"{len(lost):,} of {part.name} ({some(lost, 3)})"
        for part, columns in zip(parts, places, strict=True)
        if len(lost := np.delete(part.genes, columns))
    ]:
        notes.append(
            f"{places.shape[1]:,} genes are in every cohort. Left out {'; '.join(losses)}."
        )
    return parts, places, notes


def _places(parts: Sequence[Dataset]) -> tuple[Indices, list[str]]:
    found = [match_genes(parts[0].genes, part.genes) for part in parts]
    places = np.array([columns for columns, _ in found])
    notes = [f"In {p.name}: {n}" for p, (_, own) in zip(parts, found, strict=True) for n in own]
    return places[:, (places >= 0).all(axis=0)], notes


def _groups(parts: Sequence[Dataset], whole: Dataset) -> Strings | None:
    """Each part's own groups, merged where a patient is in several parts."""
    names = np.concatenate([f"{part.name}:" + _own_groups(part) for part in parts])
    part_of = np.repeat(np.arange(len(parts)), [len(part.samples) for part in parts])
    links = list(_shared_patients(parts, whole, part_of)) if whole.grouping != "none" else []
    if not links and all(part.groups is None for part in parts):
        return None
    numbers = merged(np.unique(names, return_inverse=True)[1], links)
    return names[np.unique(numbers, return_index=True)[1]][numbers]


def _own_groups(part: Dataset) -> Strings:
    rows = np.arange(1, len(part.samples) + 1)
    return rows.astype(str).astype(object) if part.groups is None else part.groups


def _shared_patients(
    parts: Sequence[Dataset], whole: Dataset, part_of: Indices
) -> Iterator[Indices]:
    """The rows of each patient who is in several parts.

    A TCGA barcode is proof. Ids such as P1 recur across studies, so the samples must be alike too,
    or else the ids must be those of `dataset.group`, and only a few of them recur.
    """

    def recurring(sets: Indices, a: int, b: int) -> list[Indices]:
        both = np.intersect1d(sets[part_of == a], sets[part_of == b])
        return [np.flatnonzero((sets == each) & np.isin(part_of, (a, b))) for each in both]

    pairs = list(combinations(range(len(parts)), 2))
    for values in (whole.samples, *whole.sheet.values()):
        if any(barcodes := stems(values, "TCGA")):
            sets = numbered(barcodes)
            yield from (rows for pair in pairs for rows in recurring(sets, *pair))

    if all(part.grouping == "named" for part in parts):
        names = np.concatenate([_own_groups(part) for part in parts])
        sets = numbered("" if name.startswith("(no ") else name for name in names)
        for a, b in pairs:
            shared = recurring(sets, a, b)
            if 2 * len(shared) >= min(len(set(sets[part_of == part])) for part in (a, b)):
                raise InputError(
                    f"The groups {some(names[rows[0]] for rows in shared)} are in both "
                    f"{parts[a].name} and {parts[b].name}. Remove them from one, or rename them if "
                    "they are different patients."
                )
            yield from shared
        return
    with suppress(InputError):  # doubts within a cohort were raised when it was read
        if found := find_patients(whole):
            sets = numbered(found.values)
            firsts = np.unique(sets * len(parts) + part_of, return_index=True)[1]
            for a, b in pairs:
                if shared := recurring(sets, a, b):
                    rows = firsts[np.isin(part_of[firsts], (a, b))]
                    strata = (whole.y * len(parts) + part_of)[rows]
                    if likeness(profiles(whole.expression[rows]), sets[rows], strata) > ALIKE:
                        yield from shared


def apart(dataset: Dataset) -> Dataset:
    """Without the samples whose patient, or a copy, is in an earlier cohort."""
    cohort, names = dataset.cohort, dataset.cohort_names
    assert cohort is not None
    copies = [*dataset.identical, *dataset.near_copies, *dataset.twins]
    sets = merged(group_numbers(dataset), copies)
    home = np.full(sets.max() + 1, len(names))
    np.minimum.at(home, sets, cohort)
    if (kept := home[sets] == cohort).all():
        return dataset  # the same object, which remembers the search for copies
    notes = []
    for number in np.unique(cohort[~kept]):
        repeated = ~kept & (cohort == number)
        others = some(names[other] for other in np.unique(home[sets[repeated]]))
        if not kept[cohort == number].any():
            raise InputError(
                f"Every sample of {names[number]}, or its patient, is in {others} too. Test on "
                "others, or with cv=stratified. If only the ids recur, set dataset.group=none."
            )
        notes.append(
            f"Left out {repeated.sum()} sample(s) of {names[number]} that are in {others} too, "
            f"or whose patients are: {some(dataset.samples[repeated])}."
        )
    return replace(dataset, notes=(*dataset.notes, *notes)).take(kept)


def lone_classes(dataset: Dataset) -> dict[str, list[str]]:
    """By cohort, the classes that no other cohort has."""
    found: dict[str, list[str]] = {}
    for name in dataset.classes if dataset.cohort is not None else ():
        assert dataset.cohorts is not None
        if len(cohorts := set(dataset.cohorts[dataset.labels == name])) == 1:
            found.setdefault(cohorts.pop(), []).append(name)
    return found


def strangers(dataset: Dataset) -> list[str]:
    """The cohorts that share no class with any other, so that nothing tells class from cohort."""
    lone = lone_classes(dataset)
    return [name for name in lone if set(dataset.labels[dataset.cohorts == name]) <= {*lone[name]}]


def check_classes_recur(dataset: Dataset, tested: Sequence[str]) -> None:
    """Refuse a class that no model could know when one of the `tested` cohorts is left out."""
    lone = lone_classes(dataset)
    if own := [f"{name} has classes ({some(lone[name])})" for name in tested if name in lone]:
        rest = [c for c in dataset.classes if not any(c in lone.get(name, ()) for name in tested)]
        option = pasteable("classes", rest) if len(rest) > 1 else "dataset.classes"
        raise InputError(
            f"{some(own)} that no other cohort has, so they cannot be told from the cohort. "
            f"Spell the classes alike in every cohort, or keep the shared ones with {option}"
        )
