"""Dealing samples into folds, for the grid's splits and for those inside a method."""

from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Vector


class Fold(NamedTuple):
    key: int  # a hash of all that sets this fold apart within a data set
    repeat: int
    test: Indices  # every other sample is for training

    @property
    def seed(self) -> int:
        return self.key % 2**31


def stratified_folds(
    y: Indices, n_folds: int, random: np.random.RandomState, groups: Indices | None = None
) -> Indices:
    """Each sample's fold, with the classes spread evenly and any groups kept whole.

    Without groups these are the folds of scikit-learn's shuffled `StratifiedKFold`, which
    fails if every class is smaller than `n_folds`, and which every worker would have to import.
    """
    if groups is not None:
        return deal_groups(y, groups, np.full(n_folds, 1 / n_folds), random)
    folds = np.empty(len(y), np.int64)
    dealt = 0
    for first_row in np.sort(np.unique(y, return_index=True)[1]):
        members = np.flatnonzero(y == y[first_row])
        seats = np.sort(np.arange(dealt, dealt + len(members)) % n_folds)
        folds[members] = random.permutation(seats)
        dealt += len(members)
    return folds


def deal_groups(
    y: Indices, groups: Indices, shares: Vector, random: np.random.RandomState
) -> Indices:
    """Each sample's part, keeping groups whole and giving each part its share of every class."""
    group_of = np.unique(groups, return_inverse=True)[1]
    members = np.zeros((group_of.max() + 1, y.max() + 1))
    np.add.at(members, (group_of, y), 1)
    class_sizes = np.maximum(members.sum(axis=0), 1)
    order = random.permutation(len(members))
    # Large groups go first, while small ones can still even out what they leave.
    order = order[np.argsort(-members.sum(axis=1)[order], kind="stable")]

    held = np.zeros((len(shares), len(class_sizes)))
    part_of = np.empty(len(members), np.int64)
    for group in order:
        crowding = (2 * held + members[group]) @ (members[group] / class_sizes) / shares
        part_of[group] = part = np.lexsort((held.sum(axis=1), crowding.round(9)))[0]
        held[part] += members[group]
    return part_of[group_of]
