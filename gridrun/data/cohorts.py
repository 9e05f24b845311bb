"""Joining a second cohort to a data set, as external test samples."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from gridrun.arrays import Mask, Strings
from gridrun.core.errors import InputError, some
from gridrun.data.copies import ALIKE, likeness, profiles
from gridrun.data.dataset import Dataset
from gridrun.data.genes import match_genes
from gridrun.data.groups import find_patients
from gridrun.data.partitions import numbered, stems
from gridrun.preprocess.auto import apparent_scale


def with_cohort(train: Dataset, other: Dataset) -> Dataset:
    """Both cohorts on the genes that they share, with the second marked as `external`."""
    notes = [*train.notes, *(f"In {other.name}: {note}" for note in other.notes)]
    places, respelt = match_genes(train.genes, other.genes)
    notes += respelt
    shared = places >= 0
    if not shared.any():
        raise InputError(
            f"{train.name} ({some(train.genes, 3)}) and {other.name} ({some(other.genes, 3)}) "
            "have no gene name in common."
        )
    if not shared.all():
        lacking = train.genes[~shared]
        notes.append(f"Left out {len(lacking)} gene(s) that {other.name} lacks: {some(lacking)}.")
    _check_classes_and_groups(train, other)

    n_train = len(train.labels)
    expression = np.vstack([train.expression[:, shared], other.expression[:, places[shared]]])
    scales = [apparent_scale(part) for part in np.split(expression, [n_train])]
    if scales[0] != scales[1]:
        notes.append(f"The cohorts seem to be on different scales: {scales[0]}, and {scales[1]}.")

    def joined(first: Strings, second: Strings | None) -> Strings:
        blank = np.full(len(other.labels), "", object)
        return np.concatenate([first, blank if second is None else second])

    both = replace(
        train,
        expression=np.ascontiguousarray(expression),
        samples=joined(train.samples, other.samples),
        genes=train.genes[shared],
        labels=joined(train.labels, other.labels),
        groups=None,
        symbols=None if train.symbols is None else train.symbols[shared],
        sheet={name: joined(values, other.sheet.get(name)) for name, values in train.sheet.items()},
        external=np.arange(len(expression)) >= n_train,
        informative=None,
        redraw=None,
    )
    sets = both.identical + both.near_copies
    copies = [row for rows in sets if rows[0] < n_train for row in rows]
    seen = np.isin(np.arange(n_train, len(expression)), copies)
    reasons = {
        f"are in {train.name} too": seen,
        f"come from patients of {train.name}": _known_patients(both, n_train) & ~seen,
        "have no label": other.labels == "",
    }
    for reason, left_out in reasons.items():
        if left_out.any():
            names = some(other.samples[left_out])
            notes.append(
                f"Left out {left_out.sum()} sample(s) of {other.name} that {reason}: {names}."
            )
    kept = np.append(np.ones(n_train, bool), ~np.any(list(reasons.values()), axis=0))
    if not kept[n_train:].any():
        raise InputError(
            f"Every sample of {other.name}, or its patient, is in {train.name} too. Test on others."
        )

    ids = f"{other.name}:" + other.samples
    groups = ids if other.groups is None else f"{other.name}:" + other.groups
    clash = set(train.samples) & set(other.samples)
    return replace(
        both,
        expression=both.expression if kept.all() else both.expression[kept],
        samples=joined(train.samples, ids if clash else other.samples)[kept],
        labels=both.labels[kept],
        groups=None if train.groups is None else joined(train.groups, groups)[kept],
        sheet={name: values[kept] for name, values in both.sheet.items()},
        notes=tuple(notes),
        external=np.arange(kept.sum()) >= n_train,
    )


def _known_patients(both: Dataset, n_train: int) -> Mask:
    """Which samples of the second cohort come from a patient of the first.

    A TCGA barcode is proof. Ids such as P1 recur across studies, so the samples must be alike too.
    """
    is_new = np.arange(len(both.labels)) >= n_train
    known = np.zeros(len(both.labels) - n_train, bool)
    if both.grouping == "none":
        return known
    for values in (both.samples, *both.sheet.values()):
        barcodes = numbered(stems(values, "TCGA"))
        known |= np.isin(barcodes[n_train:], barcodes[:n_train])
    with suppress(InputError):  # doubts within a cohort were raised when it was read
        if found := find_patients(both):
            sets = numbered(found.values)
            recur = np.isin(sets[n_train:], sets[:n_train])
            rows = np.unique(2 * sets + is_new, return_index=True)[1]  # one from each cohort
            strata = (2 * both.y + is_new)[rows]
            if recur.any():
                ranks = profiles(both.expression[rows])
                known |= recur & (likeness(ranks, sets[rows], strata) > ALIKE)
    return known


def _check_classes_and_groups(train: Dataset, other: Dataset) -> None:
    if not any(other.labels):
        raise InputError(f"{other.name} has no labels to test against.")
    if new := sorted(set(other.classes) - {*train.classes, ""}):
        raise InputError(
            f"{other.name} has classes ({some(new)}) that {train.name} ({some(train.classes)}) "
            "lacks. Spell them alike, or leave them out with dataset.classes."
        )
    if train.groups is None or other.groups is None or "found" in (train.grouping, other.grouping):
        return
    if both := sorted(g for g in set(train.groups) & set(other.groups) if not g.startswith("(no ")):
        raise InputError(
            f"The groups {some(both)} are in both {train.name} and {other.name}. "
            "Remove them from one, or rename them if they are different patients."
        )
