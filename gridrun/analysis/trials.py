"""Out-of-fold predictions as trials, each right or wrong, and which trials are independent."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Indices, Mask, Matrix, Vector

N_DRAWS = 1000
_ENOUGH_REDRAWS = 20  # to resample whole data sets
_PICKS_AT_ONCE = 2**16


class Trials:
    """A trial is a tested sample with all its repeats, and a unit is its patient.

    Where every repeat drew fresh data, a sample in another repeat is another trial. With enough
    such repeats a trial is one class of one repeat, and the repeat is the unit.
    """

    def __init__(
        self, y: Indices, groups: Indices | None, test_fold: Indices, redrawn: bool
    ) -> None:
        """`test_fold` is repeats × samples, and negative where a sample is not tested."""
        tested = test_fold >= 0
        self._y, self._tested = y, tested
        repeat, sample = np.nonzero(tested)
        patient = sample if groups is None else groups[sample]
        trial = sample
        if redrawn:
            trial, patient = sample + repeat * len(y), patient + repeat * len(y)
        unit = patient
        if redrawn and len(tested) >= _ENOUGH_REDRAWS:
            trial, unit = y[sample] + repeat * len(y), repeat

        self._order = np.argsort(trial, kind="stable")
        _, self._starts, self._counts = np.unique(
            trial[self._order], return_index=True, return_counts=True
        )
        self._folds = test_fold[tested][self._order]
        first = self._order[self._starts]
        # Classes that are never tested are left out.
        self.labels: Indices = np.unique(y[sample[first]], return_inverse=True)[1]
        self.units: Indices = np.unique(unit[first], return_inverse=True)[1]
        self.class_sizes = np.bincount(self.labels)
        self.weights: Vector = 1 / (len(self.class_sizes) * self.class_sizes[self.labels])

        # As many independent coin tosses would give the balanced accuracy its variance.
        patients = np.bincount(np.unique(patient * len(y) + y[sample]) % len(y))
        self.n_effective = float(np.count_nonzero(patients) ** 2 / sum(1 / patients[patients > 0]))

        # The share of the other units that are held out along with a trial, over the number of
        # times it is tested: 0 for leave-one-out. Infinite where no trial trains another's model.
        n_folds = len(np.unique(test_fold[tested]))
        n_units = len(y) if groups is None else len(np.unique(groups))
        held_out = len(sample) / n_folds / len(y) - 1 / n_units
        n_tests = 1 if redrawn else float(self._counts.mean())
        reciprocal = n_folds > (len(tested) if redrawn else 1)
        self.split_noise = max(held_out, 0) / n_tests if reciprocal else np.inf

    @property
    def chance(self) -> float:
        return 1 / len(self.class_sizes)

    def hits(self, predicted: np.ndarray) -> Matrix:
        """... × trials, the share of each that is right, from ... × repeats × samples."""
        right = self._right(predicted)
        return np.add.reduceat(right, self._starts, axis=-1, dtype=np.int32) / self._counts

    def fold_scores(self, predicted: np.ndarray) -> Vector:
        """Each fold's part in the score of repeats × samples, scaled so that the mean is the score.

        A fold's own balanced accuracy would not do: it weights only the classes in that fold.
        """
        weights = np.repeat(self.weights / self._counts, self._counts)
        parts = np.bincount(self._folds, self._right(predicted) * weights)
        return parts.astype(float) * len(parts)

    def _right(self, predicted: np.ndarray) -> Mask:
        """... × tests, in the order of their trials."""
        return (predicted == self._y)[..., self._tested][..., self._order]

    def score(self, hits: Matrix) -> Vector:
        """Balanced accuracy, rounded so that equal scores compare equal."""
        return (hits @ self.weights).round(12)

    def standard_error(self, hits: Matrix) -> Vector:
        """Of `score`, for configurations × trials. A unit's trials count as one cluster."""
        sizes = self.class_sizes
        recall = hits @ (np.eye(len(sizes))[self.labels] / sizes)
        unbiased = np.sqrt(sizes / np.maximum(sizes - 1, 1))[self.labels]
        residuals = (hits - recall[:, self.labels]) * (self.weights * unbiased)
        order = np.argsort(self.units, kind="stable")
        starts = np.unique(self.units[order], return_index=True)[1]
        by_unit = np.add.reduceat(residuals[:, order], starts, axis=1)
        return np.linalg.norm(by_unit, axis=1).round(12)

    @cached_property
    def resamples(self) -> NDArray[np.uint8]:
        """Draws × units: how often each unit was drawn, the same for every estimate.

        Units are drawn within their rarest class, and each class leaves at least one out.
        """
        random = np.random.default_rng(0)
        rarity = np.argsort(np.argsort(self.class_sizes, kind="stable"))[self.labels]
        stratum = np.full(self.units.max() + 1, rarity.max())
        np.minimum.at(stratum, self.units, rarity)
        counts = np.zeros((N_DRAWS, len(stratum)), np.uint8)
        for members in (np.flatnonzero(stratum == value) for value in np.unique(stratum)):
            if len(members) > 1:  # a lone unit is only ever left out
                step = max(1, _PICKS_AT_ONCE // len(members))
                for part in np.split(counts, range(step, N_DRAWS, step)):
                    part[:, members] = _draw(random, len(part), len(members))
        return counts


def _draw(random: np.random.Generator, n_draws: int, n_units: int) -> NDArray[np.uint8]:
    picks = random.integers(n_units, size=(n_draws, n_units))
    picks += n_units * np.arange(n_draws)[:, None]
    counts = np.bincount(picks.ravel(), minlength=picks.size).astype(np.uint8).reshape(picks.shape)
    if (none_left := counts.all(axis=1)).any():
        counts[none_left] = _draw(random, int(none_left.sum()), n_units)
    return counts
