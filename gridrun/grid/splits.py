"""The `cv` schemes, and the checks that every split passes before a run."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from gridrun.arrays import Indices, Mask
from gridrun.core.errors import InputError, some
from gridrun.core.folds import Splits, deal_groups, stratified_repeats
from gridrun.core.method import Checked, Folds, Rule, Share
from gridrun.core.samples import FEWEST_IN_COHORT, Samples
from gridrun.data.cohorts import apart, check_classes_recur, joined, strangers
from gridrun.data.dataset import Dataset
from gridrun.data.sources.cohorts import by_file
from gridrun.data.sources.file import read_part

MAX_REPEATS = 100_000
NEVER_TESTED = -1
_DISTINCT = "distinct sample"

Repeats = Annotated[
    int, Rule(f"a whole number from 1 to {MAX_REPEATS:,}", lambda value: 1 <= value <= MAX_REPEATS)
]


class Scheme(Checked):
    def assign(self, samples: Samples, seed: int) -> Indices:
        """Repeats × samples: the fold, counted within the repeat, that tests each sample."""
        raise NotImplementedError

    def extend(self, dataset: Dataset, reading: dict[str, Any]) -> Dataset:
        """The data set with any samples that the scheme brings; `reading` is how it was read."""
        check_classes_recur(dataset, strangers(dataset))
        return dataset


@dataclass(frozen=True, kw_only=True)
class Stratified(Scheme):
    """scikit-learn's `RepeatedStratifiedKFold`."""

    folds: Folds = 5
    repeats: Repeats = 1

    def assign(self, samples: Samples, seed: int) -> Indices:
        y, groups, random = samples.outcome.strata, samples.groups, np.random.RandomState(seed)
        return stratified_repeats(y, self.folds, self.repeats, random, groups)


class KFold(Stratified):
    """scikit-learn's `RepeatedKFold`. Groups are dealt as for `stratified`."""

    def assign(self, samples: Samples, seed: int) -> Indices:
        if samples.groups is not None:
            return super().assign(samples, seed)
        random, seats = np.random.RandomState(seed), np.sort(np.arange(len(samples)) % self.folds)
        folds = np.empty((self.repeats, len(seats)), np.int64)
        for row in folds:
            row[random.permutation(len(seats))] = seats
        return folds


@dataclass(frozen=True, kw_only=True)
class Holdout(Scheme):
    """scikit-learn's `StratifiedShuffleSplit`."""

    test_size: Share = 0.3
    repeats: Repeats = 1

    def assign(self, samples: Samples, seed: int) -> Indices:
        y, groups = samples.outcome.strata, samples.groups
        if groups is not None:
            shares = np.array([1 - self.test_size, self.test_size])
            random = np.random.RandomState(seed)
            parts = np.array([deal_groups(y, groups, shares, random) for _ in range(self.repeats)])
            return np.where(parts == 1, 0, NEVER_TESTED)

        from sklearn.model_selection import StratifiedShuffleSplit  # slow to import

        splitter = StratifiedShuffleSplit(self.repeats, test_size=self.test_size, random_state=seed)
        assigned = np.full((self.repeats, len(y)), NEVER_TESTED)
        try:
            for repeat, (_, test) in enumerate(splitter.split(y, y)):
                assigned[repeat, test] = 0
        except ValueError as error:
            raise InputError(
                f"has fewer samples than classes on one side of cv.test_size={self.test_size}."
            ) from error
        return assigned


class LeaveOneOut(Scheme):
    """Each sample in turn, or each group where there are groups."""

    def assign(self, samples: Samples, seed: int) -> Indices:
        return np.unique(samples.units, return_inverse=True)[1][None]


class LeaveCohortOut(Scheme):
    """Each cohort in turn. One that is too small to be aligned is only trained on."""

    @staticmethod
    def is_usual(dataset: Dataset) -> bool:
        """Whether this is the default: with three cohorts or more, two of which can be tested."""
        return len(dataset.cohort_names) >= 3 and _testable(dataset.cohort).sum() >= 2

    def extend(self, dataset: Dataset, reading: dict[str, Any]) -> Dataset:
        if dataset.cohort is None:
            raise InputError(
                f"cv=cohort needs two cohorts or more, and {dataset.name} is one. Name their field "
                "with dataset.cohort, or give a file for each with dataset=cohorts."
            )
        dataset = apart(dataset)
        names, testable = np.array(dataset.cohort_names), _testable(dataset.cohort)
        check_classes_recur(dataset, names[testable].tolist())
        if testable.all():
            return dataset
        note = (
            f"A cohort of fewer than {FEWEST_IN_COHORT} samples cannot be aligned, and so is "
            f"trained on but not predicted: {some(names[~testable])}."
        )
        return replace(dataset, notes=(*dataset.notes, note))

    def assign(self, samples: Samples, seed: int) -> Indices:
        if not (testable := _testable(samples.cohort)).any():
            raise InputError(f"has no cohort of {FEWEST_IN_COHORT} samples. Use cv=stratified.")
        return np.where(testable, testable.cumsum() - 1, NEVER_TESTED)[samples.cohort][None]


def _testable(cohort: Indices | None) -> Mask:
    assert cohort is not None
    return np.bincount(cohort) >= FEWEST_IN_COHORT


@dataclass(frozen=True, kw_only=True)
class LeavePairOut(Scheme):
    """As many stratified folds as can each test every class: leave-one-out for the AUC.

    Leaving one sample out tilts the model against its class, so an AUC pooled over such folds is
    far below 0.5 on noise (Airola et al., 2011).
    """

    repeats: Repeats = 5

    def assign(self, samples: Samples, seed: int) -> Indices:
        strata = np.unique([samples.outcome.strata, samples.units], axis=1)[0]
        n_folds = max(2, int(np.bincount(strata).min()))
        return Stratified(folds=n_folds, repeats=self.repeats).assign(samples, seed)


@dataclass(frozen=True, kw_only=True)
class External(Scheme):
    """Train on the whole data set and test on a second file, with genes matched by name.

    The second file is read with the data set's options, except for those given here.
    """

    path: Any = None
    samples: Any = None
    label: Any = None

    def extend(self, dataset: Dataset, reading: dict[str, Any]) -> Dataset:
        if self.path is None:
            raise InputError("cv=external needs cv.path, the file of the cohort to test on.")
        own = {name: value for name, value in vars(self).items() if value is not None}
        shared = {name: v for name, v in reading.items() if name not in by_file(reading)}
        other = read_part(shared | own | {"cohort": None})
        if other.name in (dataset.name, *dataset.cohort_names):
            other = replace(other, name=f"{other.name} (external)")
        both = apart(joined([dataset, other], dataset.name))
        check_classes_recur(both, [other.name])
        return both

    def assign(self, samples: Samples, seed: int) -> Indices:
        assert samples.cohort is not None
        return np.where(samples.cohort == samples.cohort.max(), 0, NEVER_TESTED)[None]


def make_folds(
    scheme: Scheme, samples: Samples, seed: int, name: str, grouped: bool = True
) -> Splits:
    """The scheme's folds. A fold with no test sample, or no training sample of a class, fails.

    Unless the data set is `grouped`, the groups of `samples` are only sets of copies.
    """
    unit = _unit(samples, grouped)
    try:
        _check_divisible(samples, getattr(scheme, "folds", 1), unit)
        assigned = scheme.assign(samples, seed)
    except InputError as error:  # its message lacks the data set's name
        copies = " Identical samples and near-copies count as one, as they stay in one fold."
        raise InputError(f"{name} {error}{copies * (unit == _DISTINCT)}") from error
    n_folds = assigned.max(axis=1).clip(0) + 1
    test_fold = assigned.astype(np.int32)
    np.add(test_fold, (n_folds.cumsum() - n_folds)[:, None], test_fold, where=test_fold >= 0)
    repeats = np.repeat(np.arange(len(n_folds)), n_folds)
    sizes = np.bincount(samples.outcome.strata)
    by_stratum = (test_fold[:, samples.outcome.strata == at].ravel() for at in range(len(sizes)))
    held = np.array([np.bincount(at + 1, minlength=len(repeats) + 1)[1:] for at in by_stratum])
    if not (n_tested := held.sum(axis=0)).all():
        raise InputError(f"{name} has too few {unit}s to leave any for testing.")
    for number in np.flatnonzero((held == sizes[:, None]).any(axis=0)):
        trained = samples.take(test_fold[repeats[number]] != number)
        if lost := trained.outcome.lacking(trained.units, 1):
            raise InputError(
                f"Fold {number} of {name} has no training sample of {lost}. "
                f"{trained.outcome.remedy}"
            )
    keys = np.fromiter(_keys(test_fold, np.split(n_tested, n_folds.cumsum()[:-1]), seed), np.uint64)
    return Splits(np.arange(len(keys)), keys, repeats, n_tested, test_fold)


def _keys(test_fold: np.ndarray, n_tested: list[Indices], seed: int) -> Iterator[int]:
    """A hash of each fold's seed, repeat and test samples. `n_tested` is by repeat."""
    for repeat, (row, counts) in enumerate(zip(test_fold, n_tested, strict=True)):
        samples, name = row.argsort(kind="stable").astype("<i8").tobytes(), f"{seed} {repeat} "
        lengths = [8 * count for count in counts.tolist()]
        end = len(samples) - sum(lengths)  # those that are never tested come first
        for length in lengths:
            identity = name.encode() + samples[end : (end := end + length)]
            yield int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest())


def small_class_note(scheme: Scheme, samples: Samples, grouped: bool) -> str | None:
    """What it means when a class cannot reach every test fold."""
    if small := samples.outcome.lacking(samples.units, getattr(scheme, "folds", 0)):
        return (
            f"There are more folds than {_unit(samples, grouped)}s of {small}. Every fold still "
            "trains on it, but the scores of the folds that do not test it cover only the other "
            "classes."
        )
    return None


def _check_divisible(samples: Samples, n_folds: int, unit: str) -> None:
    outcome = samples.outcome
    if why := outcome.obstacle(samples.units, n_folds):
        raise InputError(why)
    if not samples.units.any():
        raise InputError("has samples that are all identical, or all in one group.")
    if samples.cohort is None and (lone := outcome.lacking(samples.units, 2)):
        raise InputError(
            f"has only one {unit} of {lone}, which cannot be both trained on and tested. "
            "Choose the classes to keep with dataset.classes."
        )
    if (n_units := len(np.unique(samples.units))) < n_folds:
        raise InputError(
            f"has {n_units} {unit}s, too few for {n_folds} folds. Set cv.folds={n_units} or less."
        )


def _unit(samples: Samples, grouped: bool) -> str:
    return "sample" if samples.groups is None else "group" if grouped else _DISTINCT
