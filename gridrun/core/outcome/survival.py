"""An outcome that is the time to an event, which may be censored."""

from typing import Self

import numpy as np

from gridrun.arrays import Indices, Mask, Strings, Vector
from gridrun.core.outcome.base import Outcome, Quantity, texts
from gridrun.kernels.risk_sets import RiskSets, expected_events

_FEWEST_EVENTS = 5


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
        return texts(f"{time!r}{'' if event else '+'}" for time, event in self.values.tolist())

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
        """1 for an event that came earlier than expected."""
        return (self.residuals() > 0).astype(np.int64)

    def residuals(self, cohort: Indices | None = None) -> Vector:
        """Martingale residuals, which are high for an early event."""
        return self.event - expected_events(risk_sets(self, cohort), np.zeros(len(self.values)))[0]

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


def risk_sets(outcome: Outcome, blocks: Indices | None) -> RiskSets:
    """Of survival. Times are compared only within a block."""
    time, event = outcome.values.T
    return RiskSets.of(time, event > 0, blocks)
