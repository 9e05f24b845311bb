"""The `cv` schemes, and the checks that every split passes before a run."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from gridrun.arrays import Indices
from gridrun.core.errors import InputError, some
from gridrun.core.folds import Fold, deal_groups, stratified_folds
from gridrun.core.method import Checked, Folds, Rule, Share
from gridrun.data.dataset import Dataset

MAX_REPEATS = 100_000
NEVER_TESTED = -1

Repeats = Annotated[
    int, Rule(f"a whole number from 1 to {MAX_REPEATS:,}", lambda value: 1 <= value <= MAX_REPEATS)
]


@dataclass(frozen=True, kw_only=True)
class Scheme(Checked):
    def assign(self, dataset: Dataset, groups: Indices | None, seed: int) -> Indices:
        """Repeats × samples: the fold, counted within the repeat, that tests each sample."""
        raise NotImplementedError

    def extend(self, dataset: Dataset, reading: dict[str, Any]) -> Dataset:
        """The data set with any samples that the scheme brings; `reading` is how it was read."""
        return dataset


@dataclass(frozen=True, kw_only=True)
class Stratified(Scheme):
    """scikit-learn's `RepeatedStratifiedKFold`."""

    folds: Folds = 5
    repeats: Repeats = 1

    def assign(self, dataset: Dataset, groups: Indices | None, seed: int) -> Indices:
        y, random = dataset.y, np.random.RandomState(seed)
        n_units = len(y) if groups is None else len(np.unique(groups))
        if n_units < self.folds:
            units = "samples" if groups is None else "groups"
            raise InputError(
                f"{dataset.name} has {n_units} {units}, too few for cv.folds={self.folds}."
            )
        return np.array([self.deal(y, random, groups) for _ in range(self.repeats)])

    def deal(self, y: Indices, random: np.random.RandomState, groups: Indices | None) -> Indices:
        return stratified_folds(y, self.folds, random, groups)


@dataclass(frozen=True, kw_only=True)
class KFold(Stratified):
    """scikit-learn's `RepeatedKFold`. Groups are dealt as for `stratified`."""

    def deal(self, y: Indices, random: np.random.RandomState, groups: Indices | None) -> Indices:
        if groups is not None:
            return super().deal(y, random, groups)
        folds = np.empty(len(y), np.int64)
        folds[random.permutation(len(y))] = np.sort(np.arange(len(y)) % self.folds)
        return folds


@dataclass(frozen=True, kw_only=True)
class Holdout(Scheme):
    """scikit-learn's `StratifiedShuffleSplit`."""

    test_size: Share = 0.3
    repeats: Repeats = 1

    def assign(self, dataset: Dataset, groups: Indices | None, seed: int) -> Indices:
        y = dataset.y
        if groups is not None:
            shares = np.array([1 - self.test_size, self.test_size])
            random = np.random.RandomState(seed)
            parts = np.array([deal_groups(y, groups, shares, random) for _ in range(self.repeats)])
            return np.where(parts == 1, 0, NEVER_TESTED)

        from sklearn.model_selection import StratifiedShuffleSplit

        splitter = StratifiedShuffleSplit(self.repeats, test_size=self.test_size, random_state=seed)
        assigned = np.full((self.repeats, len(y)), NEVER_TESTED)
        try:
            for repeat, (_, test) in enumerate(splitter.split(y, y)):
                assigned[repeat, test] = 0
        except ValueError as error:
            raise InputError(
                f"cv.test_size={self.test_size} leaves one side of {dataset.name} with fewer "
                "samples than classes."
            ) from error
        return assigned


@dataclass(frozen=True, kw_only=True)
class LeaveOneOut(Scheme):
    """Each sample in turn, or each group where there are groups."""

    def assign(self, dataset: Dataset, groups: Indices | None, seed: int) -> Indices:
        if groups is None:
            return np.arange(len(dataset.labels))[None]
        return np.unique(groups, return_inverse=True)[1][None]


@dataclass(frozen=True, kw_only=True)
class External(Scheme):
    """Train on the whole data set and test on a second file, with genes matched by name.

    The second file is read with the data set's options, except for those given here.
    """

    path: Any = None
    samples: Any = None
    label: Any = None

    def extend(self, dataset: Dataset, reading: dict[str, Any]) -> Dataset:
        from gridrun.data.cohorts import with_cohort
        from gridrun.data.sources.file import read_file

        if self.path is None:
            raise InputError("cv=external needs cv.path, the file of the cohort to test on.")
        own = {name: value for name, value in vars(self).items() if value is not None}
        return with_cohort(dataset, read_file(**reading | own))

    def assign(self, dataset: Dataset, groups: Indices | None, seed: int) -> Indices:
        assert dataset.external is not None
        return np.where(dataset.external, 0, NEVER_TESTED)[None]


def make_folds(scheme: Scheme, dataset: Dataset, groups: Indices | None, seed: int) -> list[Fold]:
    """The scheme's folds, once sure that each has test samples and trains on every class."""
    y, classes = dataset.y, dataset.classes
    _check_classes(dataset, groups)
    class_sizes = np.bincount(y)
    folds: list[Fold] = []
    for repeat, assigned in enumerate(scheme.assign(dataset, groups, seed)):
        for number in range(max(assigned.max(), 0) + 1):
            test = np.flatnonzero(assigned == number)
            if len(test) == 0:
                raise InputError(f"{dataset.name} has too few groups to leave any for testing.")
            lost = np.bincount(y[test], minlength=len(classes)) == class_sizes
            if lost.any():
                raise InputError(
                    f"Fold {len(folds)} of {dataset.name} has no training sample of class "
                    f"{some(map(repr, classes[lost]))}. Use cv=stratified with more cv.folds, "
                    "or leave the class out with dataset.classes."
                )
            identity = f"{seed} {repeat} ".encode() + test.astype("<i8").tobytes()
            key = int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest())
            folds.append(Fold(key, repeat, test))
    return folds


def small_class_note(scheme: Scheme, dataset: Dataset, groups: Indices | None) -> str | None:
    """What it means when a class cannot reach every test fold."""
    small = _class_units(dataset, groups) < getattr(scheme, "folds", 0)
    if not small.any():
        return None
    units = "samples" if groups is None else "groups"
    return (
        f"Class {some(map(repr, dataset.classes[small]))} has fewer {units} than there are folds. "
        "Every fold still trains on it, but some folds do not test it, and their scores cover "
        "only the other classes."
    )


def _check_classes(dataset: Dataset, groups: Indices | None) -> None:
    classes = dataset.classes
    if len(classes) < 2:
        raise InputError(
            f"{dataset.name} has only one class, {classes[0]!r}; it takes two or more."
        )
    if groups is not None and not groups.any():
        raise InputError(f"The samples of {dataset.name} are all identical, or all in one group.")
    lone = _class_units(dataset, groups) < 2
    if lone.any() and dataset.external is None:
        unit = "sample" if groups is None else "group (or set of identical samples)"
        raise InputError(
            f"In {dataset.name}, class {some(map(repr, classes[lone]))} has only one {unit}, which "
            "cannot be both trained on and tested. Choose the classes to keep with dataset.classes."
        )


def _class_units(dataset: Dataset, groups: Indices | None) -> Indices:
    """How many samples, or groups, each class has."""
    return np.bincount(dataset.y if groups is None else np.unique([dataset.y, groups], axis=1)[0])
