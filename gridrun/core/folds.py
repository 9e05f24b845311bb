"""Dealing samples into folds, for the grid's splits and for those inside a method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gridrun.arrays import Indices, Vector


class Fold(NamedTuple):
    key: int  # a hash of all that sets this fold apart within a data set
    repeat: int
    test: Indices  # every other sample is for training

    @property
    def seed(self) -> int:
        return self.key % 2**31


@dataclass(frozen=True, eq=False)
class Splits(Sequence[Fold]):
    """A data set's folds, or some of them, as arrays: half a million `Fold`s would be large."""

    numbers: Indices  # ascending, as counted through all repeats
    keys: np.ndarray
    repeats: Indices
    n_tested: Indices
    test_fold: np.ndarray  # from the first of `repeats` to the last × samples: a number, or -1

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: Any) -> Any:
        """A `Fold` for a position, and `Splits` for a slice or for ascending positions."""
        repeats = self.repeats[at]
        rows = repeats - self.repeats[0]
        if np.ndim(repeats) == 0:
            test = np.flatnonzero(self.test_fold[rows] == self.numbers[at])
            return Fold(int(self.keys[at]), int(repeats), test)
        test_fold = self.test_fold[rows[0] : rows[-1] + 1]
        return Splits(self.numbers[at], self.keys[at], repeats, self.n_tested[at], test_fold)

    def __iter__(self) -> Iterator[Fold]:
        rows = self.repeats - self.repeats[0]
        columns = (array.tolist() for array in (self.numbers, self.keys, self.repeats, rows))
        for number, key, repeat, row in zip(*columns, strict=True):
            yield Fold(key, repeat, (self.test_fold[row] == number).nonzero()[0])

    def of_repeats(self, repeats: slice) -> "Splits":
        return self[slice(*self.repeats.searchsorted([repeats.start or 0, repeats.stop]))]


def stratified_folds(
    y: Indices, n_folds: int, random: np.random.RandomState, groups: Indices | None = None
) -> Indices:
    """Each sample's fold, with the classes spread evenly and any groups kept whole.

    Without groups these are the folds of scikit-learn's shuffled `StratifiedKFold`, which
    fails if every class is smaller than `n_folds`, and which every worker would have to import.
    """
    return stratified_repeats(y, n_folds, 1, random, groups)[0]


def stratified_repeats(
    y: Indices, n_folds: int, n_repeats: int, random: np.random.RandomState, groups: Indices | None
) -> Indices:
    """Repeats × samples: `stratified_folds`, again and again."""
    if groups is not None:
        shares = np.full(n_folds, 1 / n_folds)
        return np.array([deal_groups(y, groups, shares, random) for _ in range(n_repeats)])
    _, firsts, classes = np.unique(y, return_index=True, return_inverse=True)
    order = np.argsort(firsts[classes], kind="stable")  # by class, as they first appear
    ends = np.bincount(classes)[firsts.argsort()].cumsum().tolist()
    spans = list(map(slice, [0, *ends], ends))
    seats = np.concatenate([np.sort(np.arange(len(y))[span] % n_folds) for span in spans])
    dealt = np.tile(seats, (n_repeats, 1))
    for row in dealt:
        for span in spans:
            random.shuffle(row[span])
    return dealt.take(order.argsort(), axis=1)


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
