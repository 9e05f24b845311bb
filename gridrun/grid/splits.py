"""The `cv` schemes, and the checks that every split passes before a run."""

import hashlib
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from gridrun.arrays import Indices, Mask
from gridrun.core.errors import InputError, some
from gridrun.core.folds import Fold, deal_groups, stratified_folds
from gridrun.core.method import Checked, Folds, Rule, Share
from gridrun.core.samples import FEWEST_IN_COHORT, Samples
from gridrun.data.cohorts import apart, check_classes_recur, joined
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
        return dataset


@dataclass(frozen=True, kw_only=True)
class Stratified(Scheme):
    """scikit-learn's `RepeatedStratifiedKFold`."""

    folds: Folds = 5
    repeats: Repeats = 1

    def assign(self, samples: Samples, seed: int) -> Indices:
        y, groups, random = samples.outcome.strata, samples.groups, np.random.RandomState(seed)
        return np.array([self.deal(y, random, groups) for _ in range(self.repeats)])

    def deal(self, y: Indices, random: np.random.RandomState, groups: Indices | None) -> Indices:
        return stratified_folds(y, self.folds, random, groups)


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
) -> list[Fold]:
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
    folds: list[Fold] = []
    sizes = np.bincount(strata := samples.outcome.strata)
    for repeat, numbers in enumerate(assigned):
        for number in range(max(numbers.max(), 0) + 1):
            test = np.flatnonzero(numbers == number)
            if len(test) == 0:
                raise InputError(f"{name} has too few {unit}s to leave any for testing.")
            if (np.bincount(strata[test], minlength=len(sizes)) == sizes).any():
                trained = samples.take(numbers != number)
                if lost := trained.outcome.lacking(trained.units, 1):
                    raise InputError(
                        f"Fold {len(folds)} of {name} has no training sample of {lost}. "
                        f"{trained.outcome.remedy}"
                    )
            identity = f"{seed} {repeat} ".encode() + test.astype("<i8").tobytes()
            key = int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest())
            folds.append(Fold(key, repeat, test))
    return folds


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
