"""A second cohort, to be tested on by what is trained on the first."""

from collections import defaultdict, deque
from collections.abc import Iterable

import numpy as np

from gridrun.arrays import Indices, Mask, Strings
from gridrun.data.audit import apparent_scale, identical_rows
from gridrun.data.dataset import Dataset
from gridrun.errors import InputError, some


def match_genes(wanted: Iterable[str], available: Iterable[str]) -> Indices:
    """Where each wanted gene is among the available ones, or -1.

    The second gene of a name is matched to the second of that name, and so on.
    """
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for place, name in enumerate(available):
        places[name].append(place)
    return np.array([places[name].popleft() if places[name] else -1 for name in wanted], np.int64)


def with_cohort(train: Dataset, other: Dataset) -> Dataset:
    """Both cohorts on the genes that they share, with the second marked as `external`."""
    notes = [*train.notes, *(f"In {other.name}: {note}" for note in other.notes)]
    places = match_genes(train.genes, other.genes)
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

    copies = [row for rows in identical_rows(expression) if rows[0] < n_train for row in rows]
    seen = np.isin(np.arange(len(other.labels)) + n_train, copies)
    unlabelled = other.labels == ""
    for left_out, reason in ((seen, f"are in {train.name} too"), (unlabelled, "have no label")):
        if left_out.any():
            names = some(other.samples[left_out])
            notes.append(
                f"Left out {left_out.sum()} sample(s) of {other.name} that {reason}: {names}."
            )
    tested: Mask = ~(seen | unlabelled)
    if not tested.any():
        raise InputError(f"Every sample of {other.name} is in {train.name} too. Test on others.")

    def joined(first: Strings | None, second: Strings | None) -> Strings:
        first = np.full(n_train, "", object) if first is None else first
        second = np.full(len(tested), "", object) if second is None else second
        return np.concatenate([first, second[tested]])

    ids = f"{other.name}:" + other.samples
    groups = ids if other.groups is None else other.groups
    return Dataset(
        name=train.name,
        expression=np.ascontiguousarray(expression[np.append(np.ones(n_train, bool), tested)]),
        samples=joined(
            train.samples, ids if set(train.samples) & set(other.samples) else other.samples
        ),
        genes=train.genes[shared],
        labels=joined(train.labels, other.labels),
        groups=None if train.groups is None else joined(train.groups, groups),
        symbols=None if train.symbols is None else train.symbols[shared],
        sheet={name: joined(values, other.sheet.get(name)) for name, values in train.sheet.items()},
        notes=tuple(notes),
        external=np.arange(n_train + tested.sum()) >= n_train,
    )


def _check_classes_and_groups(train: Dataset, other: Dataset) -> None:
    classes = set(other.labels) - {""}
    if not classes:
        raise InputError(f"{other.name} has no labels to test against.")
    if new := sorted(classes.difference(train.labels)):
        raise InputError(
            f"{other.name} has classes ({some(new)}) that {train.name} ({some(train.classes)}) "
            "lacks. Spell them alike, or leave them out with dataset.classes."
        )
    if train.groups is None or other.groups is None:
        return
    if both := sorted(g for g in set(train.groups) & set(other.groups) if not g.startswith("(no ")):
        raise InputError(
            f"The groups {some(both)} are in both {train.name} and {other.name}. "
            "Remove them from one, or rename them if they are different patients."
        )
