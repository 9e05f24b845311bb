"""The contract for a metric. Subclass `Metric`, or `LabelMetric` for a formula on class counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.errors import InputError, unknown
from gridrun.core.method import Checked
from gridrun.core.options import instantiate, option_names, read_option
from gridrun.core.outcome import Classes, Outcome

BLOCK_VALUES = 2**20  # weights or scores that are held at once
_NUDGE, _MOST_NUDGES = 1e-6, 499  # a prime, so that no pattern in the rows fills a pool


@dataclass(frozen=True, eq=False)
class Tests:
    """An entry for each time that a fold tested a sample. A trial's tests share one weight."""

    outcome: Outcome
    fold: Indices
    trial: Indices  # ascending from 0

    @cached_property
    def starts(self) -> Indices:
        """Each trial's first test."""
        return np.flatnonzero(np.diff(self.trial, prepend=-1))

    def by_trial(self, values: np.ndarray) -> Matrix:
        """The mean over each trial's tests, which are on the last axis."""
        if len(self.starts) == len(self.trial):
            return np.asarray(values, float)
        return np.add.reduceat(values, self.starts, axis=-1, dtype=float) / np.bincount(self.trial)


@dataclass(frozen=True, kw_only=True)
class Metric(Checked):
    name: str = ""  # of its option

    title: ClassVar[str]  # as written within a sentence
    meaning: ClassVar[str]  # completes "The <title> is ..."
    form: ClassVar[str] = ".1%"  # how a value is shown
    outcomes: ClassVar[tuple[type[Outcome], ...]] = (Classes,)
    needs: ClassVar[Literal["predicted", "score"]] = "predicted"  # the cube's variable
    sign: ClassVar[Literal[1, -1]] = 1  # -1 where lower is better
    luck: ClassVar[float] = 1.0  # multiplies the optimism that the bootstrap is taken to miss
    limits: ClassVar[tuple[float, float]] = (0, 1)  # the lowest and highest value, or infinities
    averages: ClassVar[bool] = False  # whether its summary is a mean `by_trial`, on the last axis

    @property
    def heading(self) -> str:
        return self.title[0].upper() + self.title[1:]

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.limits).all())

    def takes(self, outcome: type[Outcome]) -> bool:
        return issubclass(outcome, self.outcomes)

    def show(self, value: float) -> str:
        return format(value, self.form)

    def chance(self, outcome: Outcome) -> float:
        """The best value to be expected from predictions that ignore the samples."""
        raise NotImplementedError

    def summarise(self, tests: Tests, predictions: np.ndarray) -> np.ndarray:
        """What `score` needs of each configuration, from configurations × tests (× scores)."""
        raise NotImplementedError

    def score(self, tests: Tests, summary: np.ndarray, weights: Matrix) -> Matrix:
        """Draws × configurations, for weights of draws × trials. NaN where it is undefined."""
        raise NotImplementedError

    def obstacle(self, tests: Tests) -> str:
        """Why these tests cannot be scored, and what to do instead. Empty if they can."""
        return ""

    def n_effective(self, sizes: Indices) -> float:
        """The size of a binomial sample with the score's variance, from the strata's sizes."""
        return len(sizes) ** 2 / sum(1 / sizes)

    def least_interval(self, value: float, n: float) -> Sequence[float]:
        """Ends that the interval must reach. A metric that `is_bounded` gets binomial ones."""
        return ()

    def influence(self, tests: Tests, summary: np.ndarray, units: Indices, by: Vector) -> Matrix:
        """Configurations × units: the score's derivative as a unit's trials gain the weights `by`.

        Each takes a scoring, so very many units are pooled. As they are independent, the sum of
        the squares keeps its expectation.
        """
        pools = units % _MOST_NUDGES
        numbers, step = np.unique(pools)[:, None], max(1, BLOCK_VALUES // len(units))
        parts = np.split(numbers, range(step, len(numbers), step))
        nudged = np.vstack(
            [self.score(tests, summary, 1 + _NUDGE * by * (pools == p)) for p in parts]
        )
        return (nudged - self.score(tests, summary, np.ones((1, len(units))))).T / _NUDGE


class LabelMetric(Metric):
    averages = True

    def of_counts(self, actual: np.ndarray, claimed: np.ndarray, hits: np.ndarray) -> np.ndarray:
        """From each class's true, predicted and rightly predicted weight. Axis 0 is classes."""
        raise NotImplementedError

    def summarise(self, tests: Tests, predictions: np.ndarray) -> np.ndarray:
        labels = range(tests.outcome.n_scores)
        return np.stack([tests.by_trial(predictions == label) for label in labels], axis=1)

    def score(self, tests: Tests, summary: np.ndarray, weights: Matrix) -> Matrix:
        claimed = summary.transpose(1, 2, 0)  # classes × trials × configurations
        actual = np.eye(len(claimed))[:, tests.outcome.values[tests.starts], None]
        return self.of_counts(weights @ actual, weights @ claimed, weights @ (claimed * actual))


def as_metric(name: str) -> Metric:
    """Only an installed option is ever built, since a cube may supply the name."""
    if name not in (names := option_names("metric")):
        hint = "If it is your plug-in, name its folder with --config-dir."
        raise InputError(f"{unknown('metric', name, names)} {hint}")
    metric = instantiate(read_option("metric", name) | {"name": name})
    if not isinstance(metric, Metric):
        raise InputError(f"metric={name} must name a subclass of gridrun.metrics.base.Metric.")
    return metric
