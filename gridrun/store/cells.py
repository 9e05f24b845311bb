"""The results of a box of cells, in memory: a task's output, a cache part, or a whole data set."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Indices
from gridrun.core.outcome import Outcome

AXES = ("folds", "selections", "classifiers")  # the fields of `Cells` that hold keys

Keys = NDArray[np.uint64]
UNLISTED = -1  # the length of a selection that is not made yet, or that keeps all genes


class Status(IntEnum):
    PENDING = 0
    DONE = 1
    FAILED = 2
    SKIPPED = 3


@dataclass(eq=False)
class Cells:
    """Folds × selections × classifiers of one preprocessed data set, each axis known by its keys.

    A selection is a selector at one size. Only the results of `DONE` cells mean anything.
    """

    folds: Keys
    selections: Keys
    classifiers: Keys
    # Where each selection's genes start in a row of `genes`. A ranking's sizes share one start.
    starts: Indices
    genes: NDArray[np.int32]  # folds × columns
    n_selected: NDArray[np.int32]  # folds × selections; 0 for an empty one, or UNLISTED
    status: NDArray[np.int8]  # this and the rest: folds × selections × classifiers
    seconds: NDArray[np.float32]
    metrics: NDArray[np.float64]  # × the outcome's `measures`
    predicted: NDArray[np.int16]  # × test rows, padded to the longest fold
    scores: NDArray[np.float64]  # × test rows × classes

    @classmethod
    def blank(
        cls, keys: list[list[int]], starts: list[int], n_columns: int, n_test: int, outcome: Outcome
    ) -> Self:
        """Pending cells for the keys of the three axes. Memory is taken only as they are filled."""
        folds, selections, classifiers = (np.array(axis, np.uint64) for axis in keys)
        shape = (len(folds), len(selections), len(classifiers))
        return cls(
            folds,
            selections,
            classifiers,
            starts=np.array(starts, np.int64),
            genes=np.zeros((len(folds), n_columns), np.int32),
            n_selected=np.full(shape[:2], UNLISTED, np.int32),
            status=np.zeros(shape, np.int8),
            seconds=np.zeros(shape, np.float32),
            metrics=np.zeros((*shape, len(outcome.measures))),
            predicted=np.zeros((*shape, n_test), np.int16),
            scores=np.zeros((*shape, n_test, outcome.n_scores)),
        )

    def selected(self, fold: int, selection: int) -> NDArray[np.int32]:
        start = self.starts[selection]
        return self.genes[fold, start : start + self.n_selected[fold, selection]]

    def overlaps(self, folds: Keys, selections: Keys) -> bool:
        shares_fold = not self._fold_numbers.keys().isdisjoint(folds.tolist())
        return shares_fold and bool(np.isin(selections, self.selections).any())

    def absorb(self, other: "Cells") -> None:
        """Take in the selections and finished cells of `other` that belong here."""
        numbers = np.array([self._fold_numbers.get(key, -1) for key in other.folds.tolist()])
        their_folds = np.flatnonzero(numbers >= 0)
        folds = numbers[their_folds]
        selections, their_selections = _match(self.selections, other.selections)
        classifiers, their_classifiers = _match(self.classifiers, other.classifiers)

        for ours, theirs in zip(selections, their_selections, strict=True):
            counts = other.n_selected[their_folds, theirs]
            listed = counts != UNLISTED
            to, source, width = folds[listed], their_folds[listed], counts.max(initial=0)
            start, their_start = self.starts[ours], other.starts[theirs]
            self.genes[to, start : start + width] = other.genes[source, their_start:][:, :width]
            self.n_selected[to, ours] = counts[listed]

        box = other.status[np.ix_(their_folds, their_selections, their_classifiers)]
        f, s, c = np.nonzero(box == Status.DONE)
        here = (folds[f], selections[s], classifiers[c])
        there = (their_folds[f], their_selections[s], their_classifiers[c])
        rows = slice(min(self.predicted.shape[-1], other.predicted.shape[-1]))
        self.seconds[here] = other.seconds[there]
        self.metrics[here] = other.metrics[there]
        self.predicted[..., rows][here] = other.predicted[..., rows][there]
        self.scores[..., rows, :][here] = other.scores[..., rows, :][there]
        self.status[here] = Status.DONE

    @cached_property
    def _fold_numbers(self) -> dict[int, int]:
        return {key: number for number, key in enumerate(self.folds.tolist())}


def _match(ours: Keys, theirs: Keys) -> tuple[Indices, Indices]:
    """The positions of our keys that they have too, and where they have them."""
    where = {key: position for position, key in enumerate(theirs.tolist())}
    found = np.array([where.get(key, -1) for key in ours.tolist()], np.int64)
    return np.flatnonzero(found >= 0), found[found >= 0]
