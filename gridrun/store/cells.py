"""The results of a box of cells, in memory: a task's output, which becomes a part of the cache."""

from dataclasses import dataclass
from enum import IntEnum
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
