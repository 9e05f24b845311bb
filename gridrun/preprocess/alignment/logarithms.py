"""Putting each cohort on a log scale, whatever scale it comes on."""

from math import inf

from gridrun.arrays import Matrix
from gridrun.core.outcome import Outcome
from gridrun.preprocess.auto import steps_for
from gridrun.preprocess.base import CohortStep, State, Step
from gridrun.preprocess.depth import MedianRatio, Thin
from gridrun.preprocess.logarithms import Log2


class LogByCohort(CohortStep):
    """What `auto` would do to each cohort by itself, up to the logarithm.

    No gene is filtered out, since one that is silent in a cohort may mark a class that it lacks.
    """

    cost = 40.0
    layout = ()

    def adjust(self, X: Matrix, known: Outcome | None, state: State) -> str:
        kinds: dict[str, type[Step]] = {"median_ratio": MedianRatio, "log2": Log2}
        own = X
        if known is not None:
            own, kinds = X[: len(known.values)], kinds | {"thin": Thin}
        for spec in steps_for(own):
            if kind := kinds.get(spec.pop("option")):
                step = kind(**spec)
                step.apply(X, step.fit(own))
        return ""

    def lowest(self, lowest_input: float) -> float:
        return -inf
