"""Scoring out-of-fold predictions, and resampling them in independent units."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from gridrun.arrays import Bytes, Indices, Mask, Matrix, Vector
from gridrun.core.errors import InputError
from gridrun.core.samples import Samples
from gridrun.metrics.base import BLOCK_VALUES, Metric, Tests

N_DRAWS = 1000
_ENOUGH_REDRAWS = 20  # to resample whole data sets
_PICKS_AT_ONCE = 2**16
_MOST_LISTED = 2**17  # tests


class Trials:
    """A trial is a tested sample with all its repeats, and a unit is its patient.

    Where every repeat drew fresh data, a sample in another repeat is another trial. With enough
    such repeats a trial is one stratum of one repeat, and the repeat is the unit.

    Where several cohorts are tested, a score is the mean of their own scores. Pooling them would
    reward a model that only knows which cohort a sample is from.
    """

    def __init__(self, metric: Metric, samples: Samples, test_fold: Indices, redrawn: bool) -> None:
        """`test_fold` is repeats × samples, and negative where a sample is not tested."""
        self.metric, self.samples, self.test_fold = metric, samples, test_fold
        self.n_tests: Indices = np.count_nonzero(test_fold >= 0, axis=0)  # by sample
        self._redrawn, self._by_stratum = redrawn, redrawn and len(test_fold) >= _ENOUGH_REDRAWS
        # Of very many repeats, `tests` lists one for each trial, as scoring a mean needs no more.
        has_means = metric.averages and (
            not redrawn or (self._by_stratum and samples.groups is None)
        )
        self.abridged = has_means and len(test_fold) > 1 and test_fold.size > _MOST_LISTED
        is_fold = np.zeros(test_fold.max() + 2, bool)
        is_fold[test_fold.clip(-1)] = True
        if self.abridged:
            test_fold = self._one_test_each()
        y, groups, tested = samples.outcome.strata, samples.groups, test_fold >= 0
        repeat, sample = np.nonzero(tested)
        patient = sample if groups is None else groups[sample]
        trial = sample
        if redrawn:
            trial, patient = sample + repeat * len(y), patient + repeat * len(y)
        unit = patient
        if self._by_stratum:
            trial, unit = y[sample] + repeat * len(y), repeat

        order = np.argsort(trial, kind="stable")
        self._repeat, self._sample = repeat[order], sample[order]
        numbers = np.unique(trial[order], return_inverse=True)[1]
        self.tests = Tests(samples.outcome.take(self._sample), test_fold[tested][order], numbers)
        first = order[self.tests.starts]
        self.outcome = samples.outcome.take(sample[first])
        # Strata that are never tested are left out.
        self.strata: Indices = np.unique(y[sample[first]], return_inverse=True)[1]
        self.cohorts: dict[int, Mask] | None = None  # the trials of each cohort that has a score
        self.cohorts_are_new = False  # whether each is a fold
        self.units: Indices = np.unique(unit[first], return_inverse=True)[1]
        self.sizes = np.bincount(self.strata)
        patients = np.bincount(np.unique(patient * len(y) + y[sample]) % len(y))
        if self.abridged and redrawn:
            patients = np.bincount(y, self.n_tests).astype(np.int64)
        self.n_effective = float(metric.n_effective(patients[patients > 0]))

        self._shares: Vector | float = 1.0  # a trial's weight in the score, over its pooled weight
        if samples.cohort is not None and np.ptp(cohort := samples.cohort[sample[first]]):
            self._divide(cohort)

        # The share of the other units that are held out along with a trial, over the number of
        # times it is tested: 0 for leave-one-out. Infinite where no trial trains another's model.
        n_folds, n_all = np.count_nonzero(is_fold[:-1]), int(self.n_tests.sum())
        n_units = len(y) if groups is None else len(np.unique(groups))
        held_out = n_all / n_folds / len(y) - 1 / n_units
        n_tests = 1 if redrawn else n_all / len(first)
        reciprocal = n_folds > (len(tested) if redrawn else 1)
        self.split_noise = max(held_out, 0) / n_tests if reciprocal else np.inf

    def _one_test_each(self) -> np.ndarray:
        """`test_fold`, with one test left of each trial."""
        if not self._redrawn:
            return self.test_fold.max(axis=0, keepdims=True)
        strata, kept = self.samples.outcome.strata, np.full_like(self.test_fold, -1)
        for members in (np.flatnonzero(strata == stratum) for stratum in np.unique(strata)):
            at = np.arange(len(kept)), members[self.test_fold[:, members].argmax(axis=1)]
            kept[at] = self.test_fold[at]
        return kept

    def _divide(self, cohort: Indices) -> None:
        """Score and resample within cohorts. One whose outcome does not vary has no score."""
        members = {int(number): cohort == number for number in np.unique(cohort)}
        self.cohorts = {c: own for c, own in members.items() if self.outcome.take(own).varies}
        pairs = np.unique([self.tests.fold, cohort[self.tests.trial]], axis=1)
        self.cohorts_are_new = pairs.shape[1] == len(members) == len(set(self.tests.fold))
        pooled, independent = self.sizes[self.strata], self.n_effective
        independent /= self.metric.n_effective(self.sizes)
        self.strata = np.unique(cohort * len(self.sizes) + self.strata, return_inverse=True)[1]
        self.sizes = np.bincount(self.strata)
        if n := len(self.cohorts):
            scored = self.cohorts.values()
            each = [self.metric.n_effective(self.sizes[np.unique(self.strata[m])]) for m in scored]
            self.n_effective = independent * n**2 / sum(1 / size for size in each)
            self._shares = pooled / self.sizes[self.strata] * sum(scored) / n

    @property
    def chance(self) -> float:
        parts = map(self.outcome.take, self.cohorts.values()) if self.cohorts else [self.outcome]
        return float(np.mean([self.metric.chance(part) for part in parts]))

    def check(self, dataset: str) -> None:
        """Refuse a metric that does not suit the outcome or the folds."""
        takes, kind = self.metric.takes(type(self.outcome)), self.outcome.noun
        if why := self.metric.obstacle(self.tests) if takes else f"it does not take {kind}":
            raise InputError(f"metric={self.metric.name} cannot score {dataset}: {why}.")
        if self.cohorts == {}:
            raise InputError(
                f"In each tested cohort of {dataset} all samples have the same outcome, so it "
                "cannot be told from the cohort. It takes a cohort in which they differ."
            )

    def summarise(self, predictions: np.ndarray) -> np.ndarray:
        """The metric's summary of configurations × repeats × samples (× scores)."""
        if self.abridged:
            return self.summarise_in_parts([(0, predictions)])
        return self.metric.summarise(self.tests, predictions[:, self._repeat, self._sample])

    def summarise_in_parts(self, parts: Iterable[tuple[int, np.ndarray]]) -> np.ndarray:
        """Likewise, from stretches of repeats in order, each with the number of its first."""
        if not self.abridged:
            return self.summarise(np.concatenate([part for _, part in parts], axis=1))
        if self._redrawn:
            means = [mean for first, part in parts for _, _, mean in self._means(part, first)]
            return np.concatenate(means, axis=-1)
        return self.mean(sum(self.sums(part, first) for first, part in parts))  # type: ignore[arg-type]

    def sums(self, predictions: np.ndarray, first: int = 0) -> np.ndarray:
        """What the repeats from `first` on add to each sample, for a metric that `averages`."""
        total = np.zeros(())
        for tested, n_tests, mean in self._means(predictions, first):
            total = total if total.ndim else np.zeros((*mean.shape[:-1], len(self.samples)))
            total[..., tested] += mean * n_tests
        return total

    def _means(
        self, predictions: np.ndarray, first: int
    ) -> Iterator[tuple[Indices, Indices, np.ndarray]]:
        """For a few repeats at a time: their trials, how often each is tested, and the summary."""
        n, strata = len(self.samples), self.samples.outcome.strata
        step = max(1, min(_MOST_LISTED, BLOCK_VALUES // len(predictions)) // n)
        for start in range(0, predictions.shape[1], step):
            some = predictions[:, start : start + step]
            folds = self.test_fold[first + start :][: some.shape[1]]
            repeat, sample = np.nonzero(folds >= 0)
            trial = strata[sample] + repeat * n if self._redrawn else sample
            order = trial.argsort(kind="stable")
            repeat, sample = repeat[order], sample[order]
            trials, trial, n_tests = np.unique(
                trial[order], return_inverse=True, return_counts=True
            )
            tests = Tests(self.samples.outcome.take(sample), folds[repeat, sample], trial)
            yield trials, n_tests, self.metric.summarise(tests, some[:, repeat, sample])

    def mean(self, sums: np.ndarray) -> np.ndarray:
        """The summary, from the `sums` of all repeats."""
        return sums[..., self.n_tests > 0] / self.n_tests[self.n_tests > 0]

    def score(self, summary: np.ndarray) -> Vector:
        """Each configuration's pooled score, rounded so that equal scores compare equal."""
        return self.weighted(summary, np.ones((1, len(self.units))))[0].round(12)

    def weighted(self, summary: np.ndarray, weights: Matrix) -> Matrix:
        """Draws × configurations, for weights of draws × trials. NaN where it is undefined."""
        if self.cohorts is None:
            return self.metric.score(self.tests, summary, weights)
        scores = self.by_cohort(summary, weights)
        with np.errstate(invalid="ignore"):
            return np.nansum(scores, axis=0) / np.count_nonzero(~np.isnan(scores), axis=0)

    def by_cohort(self, summary: np.ndarray, weights: Matrix) -> np.ndarray:
        """`cohorts` × draws × configurations."""
        members = (self.cohorts or {}).values()
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = [self.metric.score(self.tests, summary, weights * own) for own in members]
        return np.reshape(scores, (len(members), len(weights), len(summary)))

    def fold_scores(self, predictions: np.ndarray) -> Matrix:
        """Configurations × folds: jackknife pseudo-values, whose mean is the pooled score.

        A fold's own score would not do, since the fold may lack a class. Each repeat is taken by
        itself, so that the time grows only linearly with the repeats.
        """
        parts = []
        for repeat, row in enumerate(self.test_fold):
            at = np.flatnonzero(row >= 0)
            tests = Tests(self.samples.outcome.take(at), row[at], np.arange(len(at)))
            folds = np.unique(tests.fold)
            left_out = np.append(-1, folds if len(folds) > 1 else -1)  # -1 leaves none out
            summary = self.metric.summarise(tests, predictions[:, repeat, at])
            scores = self.metric.score(tests, summary, 1.0 * (tests.fold != left_out[:, None]))
            parts.append(scores[0] + (len(folds) - 1) * np.nan_to_num(scores[0] - scores[1:]))
        values = np.ma.masked_invalid(np.vstack(parts))
        pooled = self.score(self.summarise(predictions))
        return ((values - values.mean(axis=0)).filled(0) + pooled).T

    def standard_error(self, summary: np.ndarray) -> Vector:
        """Of `score`, by the infinitesimal jackknife. A unit's trials count as one cluster."""
        unbiased = np.sqrt(self.sizes / np.maximum(self.sizes - 1, 1))[self.strata]
        by_unit = self.metric.influence(self.tests, summary, self.units, unbiased * self._shares)
        return np.linalg.norm(by_unit, axis=1).round(12)

    def weights(self, counts: np.ndarray) -> Matrix:
        """Draws × trials, from counts of units, scaled so that each stratum keeps its size."""
        weights = counts.take(self.units, axis=1).astype(float)
        totals = weights @ np.eye(len(self.sizes))[self.strata]
        weights *= (self.sizes / np.maximum(totals, 1)).take(self.strata, axis=1)
        return weights

    @cached_property
    def resamples(self) -> Bytes:
        """Draws × units: how often each unit was drawn, the same for every estimate.

        Units are drawn within their rarest stratum, and each stratum leaves at least one out.
        """
        random = np.random.default_rng(0)
        rarity = np.argsort(np.argsort(self.sizes, kind="stable"))[self.strata]
        stratum = np.full(self.units.max() + 1, rarity.max())
        np.minimum.at(stratum, self.units, rarity)
        counts = np.zeros((N_DRAWS, len(stratum)), np.uint8)
        for members in (np.flatnonzero(stratum == value) for value in np.unique(stratum)):
            if len(members) > 1:  # a lone unit is only ever left out
                step = max(1, _PICKS_AT_ONCE // len(members))
                for part in np.split(counts, range(step, N_DRAWS, step)):
                    part[:, members] = _draw(random, len(part), len(members))
        return counts


def _draw(random: np.random.Generator, n_draws: int, n_units: int) -> Bytes:
    picks = random.integers(n_units, size=(n_draws, n_units))
    picks += n_units * np.arange(n_draws)[:, None]
    counts = np.bincount(picks.ravel(), minlength=picks.size).astype(np.uint8).reshape(picks.shape)
    if (none_left := counts.all(axis=1)).any():
        counts[none_left] = _draw(random, int(none_left.sum()), n_units)
    return counts
