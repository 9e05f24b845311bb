"""What is to be predicted. Each kind of outcome knows how it is split, checked and described."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Strings, Vector
from gridrun.core.errors import some
from gridrun.kernels.risk_sets import RiskSets, expected_events

_FEWEST_EVENTS = 5
_MOST_RANGES, _SAMPLES_IN_A_RANGE = 4, 10


@dataclass(frozen=True, eq=False)
class Outcome:
    kind: ClassVar[str]  # its name in stored files
    noun: ClassVar[str]  # and in messages
    metric: ClassVar[str]  # the default headline
    measures: ClassVar[tuple[str, ...]]  # the cube's variables for each fold
    outputs: ClassVar[tuple[str, ...]] = ("score",)  # and for each tested sample
    coarsely: ClassVar[str]  # what `coarse` tells
    remedy: ClassVar[str] = "Use cv=stratified."  # for a fold that is `lacking`

    values: np.ndarray  # the first axis is the samples

    @classmethod
    def of(cls, labels: Strings) -> Self:
        """From each sample's outcome as text."""
        raise NotImplementedError

    @property
    def labels(self) -> Strings:
        """What `of` takes."""
        raise NotImplementedError

    def take(self, rows: Indices | Mask) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def varies(self) -> bool:
        """Whether any two samples differ in it."""
        return bool((self.values != self.values[:1]).any())

    @property
    def strata(self) -> Indices:
        """A number from 0 for each sample. Folds and resamples keep each number's share."""
        raise NotImplementedError

    @property
    def codes(self) -> Indices:
        """Each sample's class, which is 0 for all where the outcome has no classes."""
        return np.zeros(len(self.values), np.int64)

    @property
    def coarse(self) -> Indices:
        """The outcome cut into classes, for the checks of the data that need some."""
        raise NotImplementedError

    @property
    def coarse_names(self) -> tuple[str, ...]:
        return self.score_names

    def contrasts(self, cohort: Indices | None = None) -> Matrix:
        """Samples × scores: what a gene that matters is correlated with."""
        raise NotImplementedError

    @property
    def score_names(self) -> tuple[str, ...]:
        """What a model gives each sample a score for."""
        raise NotImplementedError

    @property
    def n_scores(self) -> int:
        return len(self.score_names)

    def guess(self) -> tuple[int, Vector]:
        """The class and the scores to predict where nothing is known of a sample."""
        raise NotImplementedError

    def columns(self) -> dict[str, np.ndarray]:
        """The outcome by role, as users get it back."""
        raise NotImplementedError

    def describe(self) -> str:
        """For a list such as "60 samples, 2,000 genes, 3 classes"."""
        raise NotImplementedError

    def lacking(self, units: Indices, least: int) -> str:
        """In words, the part of the outcome that fewer than `least` units have, if any."""
        return ""

    def obstacle(self, units: Indices, n_folds: int) -> str:
        """Why this cannot be learnt and tested in so many folds, as in "has only one class"."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    """`values` are class numbers from 0."""

    kind = noun = "classes"
    metric = "balanced_accuracy"
    measures = ("accuracy", "balanced_accuracy", "error", "precision", "recall", "f1", "mcc", "auc")
    outputs = ("predicted", "score")
    coarsely = "the label"
    remedy = "Use cv=stratified with more cv.folds, or leave the class out with dataset.classes."

    names: tuple[str, ...] = ()  # by class number, where the classes have any

    @classmethod
    def of(cls, labels: Strings) -> Self:
        names = np.array(sorted(set(labels.tolist())), labels.dtype)
        return cls(np.searchsorted(names, labels), tuple(names.tolist()))

    @property
    def labels(self) -> Strings:
        return _texts(self.names)[self.values]

    @property
    def strata(self) -> Indices:
        return self.values

    codes = coarse = strata

    def contrasts(self, cohort: Indices | None = None) -> Matrix:
        return np.eye(self.values.max() + 1)[self.values]

    @property
    def score_names(self) -> tuple[str, ...]:
        return self.names or tuple(map(str, range(self.values.max() + 1)))

    def guess(self) -> tuple[int, Vector]:
        counts = np.bincount(self.values)
        return int(counts.argmax()), counts / len(self.values)

    def columns(self) -> dict[str, np.ndarray]:
        return {"label": self.labels}

    def describe(self) -> str:
        return f"{self.n_scores} classes"

    def lacking(self, units: Indices, least: int) -> str:
        labels = self.values if least == 1 else np.unique([self.values, units], axis=1)[0]
        scarce = np.flatnonzero(np.bincount(labels, minlength=self.n_scores) < least)
        return f"class {some(repr(self.names[label]) for label in scarce)}" if len(scarce) else ""

    def obstacle(self, units: Indices, n_folds: int) -> str:
        if len(self.names) < 2:
            return f"has only one class, {self.names[0]!r}; it takes two or more."
        return ""


class Quantity(Outcome):
    """An outcome for which a model gives each sample one number, and no class."""

    halves: ClassVar[tuple[str, str]]

    def residuals(self, cohort: Indices | None = None) -> Vector:
        """How far each sample is above what is usual in its cohort."""
        raise NotImplementedError

    @property
    def coarse_names(self) -> tuple[str, ...]:
        return self.halves

    def contrasts(self, cohort: Indices | None = None) -> Matrix:
        residuals = self.residuals(cohort)
        return residuals[:, None] / (residuals.std() or 1)


class Survival(Quantity):
    """`values` is samples × 2: the time, and 1 if the event ended it or 0 if it is censored."""

    kind = noun = "survival"
    metric = "c_index"
    measures = ("c_index", "uno_c_index")
    score_names = ("risk",)
    coarsely, halves = "an early event", ("late or no event", "early event")

    @classmethod
    def of(cls, labels: Strings) -> Self:
        """A censored time ends in +, as in 12.5+."""
        pairs = [(float(text.rstrip("+")), not text.endswith("+")) for text in labels.tolist()]
        return cls(np.array(pairs, float).reshape(-1, 2))

    @property
    def labels(self) -> Strings:
        return _texts(f"{time!r}{'' if event else '+'}" for time, event in self.values.tolist())

    @property
    def time(self) -> Vector:
        return self.values[:, 0]

    @property
    def event(self) -> Mask:
        return self.values[:, 1] > 0

    @property
    def strata(self) -> Indices:
        """Events are 0. A lone censored sample joins them, as it could not be shared out."""
        censored = ~self.event
        return censored.astype(np.int64) * (censored.sum() > 1)

    @property
    def coarse(self) -> Indices:
        """1 for an event that came before it was due."""
        return (self.residuals() > 0).astype(np.int64)

    def risk_sets(self, blocks: Indices | None = None) -> RiskSets:
        return RiskSets.of(self.time, self.event, blocks)

    def residuals(self, cohort: Indices | None = None) -> Vector:
        """Martingale residuals, which are high for an early event."""
        return self.event - expected_events(self.risk_sets(cohort), np.zeros(len(self.values)))[0]

    def guess(self) -> tuple[int, Vector]:
        return 0, np.zeros(1)

    def columns(self) -> dict[str, np.ndarray]:
        return {"time": self.time, "event": self.event}

    def describe(self) -> str:
        return f"{self.event.sum():,} events"

    def lacking(self, units: Indices, least: int) -> str:
        return "the event" if len(np.unique(units[self.event])) < least else ""

    def obstacle(self, units: Indices, n_folds: int) -> str:
        n_events = len(np.unique(units[self.event]))
        if n_events < _FEWEST_EVENTS:
            return f"has {n_events} event(s), and it takes {_FEWEST_EVENTS} or more."
        if n_events < n_folds:
            return f"has {n_events} events, too few for {n_folds} folds. Set cv.folds={n_events}."
        return "" if np.ptp(self.time) else "has the same time for every sample."


class Number(Quantity):
    """`values` are the numbers."""

    kind, noun = "number", "a number"
    metric = "r2"
    measures = ("r2", "rmse", "spearman")
    score_names = ("predicted",)
    coarsely, halves = "a low or a high target", ("low target", "high target")

    @classmethod
    def of(cls, labels: Strings) -> Self:
        return cls(np.array(labels.tolist(), float))

    @property
    def labels(self) -> Strings:
        return _texts(map(repr, self.values.tolist()))

    @property
    def strata(self) -> Indices:
        n_ranges = np.clip(len(self.values) // _SAMPLES_IN_A_RANGE, 1, _MOST_RANGES)
        return _ranges(self.values, n_ranges)

    @property
    def coarse(self) -> Indices:
        return _ranges(self.values, 2)

    def residuals(self, cohort: Indices | None = None) -> Vector:
        return centred(self.values, cohort)

    def guess(self) -> tuple[int, Vector]:
        return 0, self.values.mean(keepdims=True)

    def columns(self) -> dict[str, np.ndarray]:
        return {"target": self.values}

    def describe(self) -> str:
        return f"a number from {self.values.min():.4g} to {self.values.max():.4g}"

    def obstacle(self, units: Indices, n_folds: int) -> str:
        return "" if np.ptp(self.values) else "has the same target for every sample."


KINDS: dict[str, type[Outcome]] = {kind.kind: kind for kind in (Classes, Survival, Number)}


def centred(values: Vector, blocks: Indices | None) -> Vector:
    """Less the mean of each one's block."""
    if blocks is None:
        return values - values.mean()
    return values - np.bincount(blocks, values)[blocks] / np.bincount(blocks)[blocks]


def _ranges(values: Vector, n_ranges: int) -> Indices:
    """Up to so many sets of about one size, lowest first. Equal values share a set."""
    ordered = np.sort(values)
    middles = (ordered.searchsorted(values) + ordered.searchsorted(values, "right") - 1) // 2
    return np.unique(middles * n_ranges // len(values), return_inverse=True)[1]


def _texts(texts: Iterable[str]) -> Strings:
    return np.array(list(texts), object)
