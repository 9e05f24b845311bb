"""Deciding which samples must stay in one fold: those of one patient, and copies."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.core.errors import InputError, pasteable, some
from gridrun.data.copies import ALIKE, likeness, merged, profiles
from gridrun.data.dataset import Dataset
from gridrun.data.partitions import FEW, Partition, numbered, partitions
from gridrun.data.tables import vocabulary

_FEW_COPIES = 0.03  # of the samples


def inseparable(dataset: Dataset) -> Indices | None:
    """A number for each sample, shared within a group and among copies. None if all differ."""
    near = dataset.near_copies if has_many_copies(dataset) else []
    numbers = merged(group_numbers(dataset), [*dataset.identical, *near, *dataset.twins])
    return numbers if numbers.max() + 1 < len(numbers) else None


def has_many_copies(dataset: Dataset) -> bool:
    """Whether near-copies could move a score. A stray pair does not change a study's folds."""
    return sum(len(rows) - 1 for rows in dataset.near_copies) > _FEW_COPIES * len(dataset.labels)


def group_numbers(dataset: Dataset) -> Indices:
    groups = np.arange(len(dataset.labels)) if dataset.groups is None else dataset.groups
    return np.unique(groups, return_inverse=True)[1]


def find_patients(dataset: Dataset) -> Partition | None:
    """The partition into patients, or None if no patient seems to have several samples.

    The coarsest certain partition wins, or else the best likely one. If there are only doubtful
    ones, an `InputError` asks the user.
    """
    y, n_classes = dataset.y, dataset.y.max() + 1
    ranks = cache(partial(profiles, dataset.expression))
    certain, likely, doubtful = [], [], []
    all_differ = False  # whether a field of patients says that each has one sample
    for partition in partitions(dataset):
        sets = numbered(partition.values)
        sizes = np.bincount(sets)
        if len(sizes) == len(y) and partition.option in dataset.sheet and partition.certain:
            all_differ |= all(partition.values) and any(partition.values != dataset.samples)
        n_pairs = len(np.unique(sets * n_classes + y))  # of a set and a class in it
        if not 2 < len(sizes) < len(y) or n_pairs == n_classes:  # the latter repeats the label
            continue
        if partition.certain:
            if patients := _animals_by_class(partition, dataset, ranks):
                certain.append((len(sizes), patients))
            continue

        repeated = sizes[sizes > 1]
        small = len(sizes) >= FEW and repeated.mean() <= 6  # many sets, of a patient's size
        within_classes = n_pairs == len(sizes) >= 2 * n_classes
        askable = within_classes and (small or partition.like_ids)
        if len(repeated) < 3 or not (small or askable):
            continue
        strength = likeness(ranks(), sets, y)
        by_name = partition.like_ids and 3 * repeated.sum() >= len(y)
        numbers = all(value[-1:].isdigit() for value in filter(None, partition.values))
        by_values = strength >= ALIKE and (numbers or len(sizes) >= 2 * FEW)
        if small and (by_name or by_values):
            likely.append((strength, partition))
        elif askable and strength >= ALIKE:
            doubtful.append((strength, partition))

    guess = _likeliest(likely, ranks(), y) if likely and not all_differ else None
    if certain:
        count, found = min(certain, key=lambda item: item[0])
        # If a field of patients hardly repeats, its values may name visits too, as in P1_day2.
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


def _animals_by_class(
    partition: Partition, dataset: Dataset, ranks: Callable[[], Matrix]
) -> Partition | None:
    """The partition, split by class if its animals are numbered from 1 again in each class.

    That is so if most numbers occur in most classes and their samples are not alike.
    Returns None if each animal then has one sample.
    """
    y, n_classes, sets = dataset.y, dataset.y.max() + 1, numbered(partition.values)
    firsts = np.unique(sets * n_classes + y, return_index=True)[1]  # of each set in each class
    n_sets = sets.max() + 1
    recur = len(firsts) > n_sets and len(firsts) / n_sets / n_classes > 0.75
    is_animal = vocabulary.is_animal(partition.option.rpartition(":")[2])
    if is_animal and recur and likeness(ranks()[firsts], sets[firsts], y[firsts]) < ALIKE:
        values = np.where(partition.values == "", "", dataset.labels + " " + partition.values)
        return partition._replace(values=values) if len(firsts) < len(y) else None
    return partition


def _likeliest(likely: list[tuple[float, Partition]], ranks: Matrix, y: Indices) -> Partition:
    """The partition whose samples are most alike, or a finer one by ids.

    The finer one wins if the ids that the other puts together are no more alike than by chance.
    """
    best, *others = (found for _, found in sorted(likely, key=lambda item: -item[0]))
    sets = numbered(best.values)
    for other in others:
        _, firsts, finer = np.unique(numbered(other.values), return_index=True, return_inverse=True)
        splits_best = other.like_ids and not best.like_ids and (sets[firsts][finer] == sets).all()
        if splits_best and likeness(ranks[firsts], sets[firsts], y[firsts]) < ALIKE:
            return other
    return best
