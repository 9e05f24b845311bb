"""Steps in sequence: what one option on the `preprocess` axis stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.errors import InputError
from gridrun.core.method import Method
from gridrun.core.options import Spec, as_spec, instantiate
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.kernels.scaled import Scaled
from gridrun.preprocess.auto import Auto, Steps
from gridrun.preprocess.base import CohortStep, State, Step
from gridrun.preprocess.imputation import ImputeMean
from gridrun.preprocess.scaling import MinMax, ZScore, unit_range


@dataclass(frozen=True, kw_only=True)
class Pipeline(Method):
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        if any(isinstance(step, Auto) for step in self.steps[1:]):
            raise InputError("auto judges the values as they were read, so it must come first.")

    @property
    def is_auto(self) -> bool:
        return any(isinstance(step, Auto) for step in self.steps)

    @property
    def goes_by_cohort(self) -> bool:
        return any(isinstance(step, CohortStep) for step in self.steps)

    def with_auto(self, steps: Steps) -> "Pipeline":
        """This pipeline with `steps` in the place of `auto`."""
        return as_pipeline([*steps, *self.steps[1:]])

    def filling_gaps(self) -> "Pipeline":
        """This pipeline for data with missing values: gene means fill them unless a step does."""
        tolerant = tuple(takewhile(lambda step: step.takes_missing, self.steps))
        if any(step.imputes for step in tolerant):
            return self
        rest = self.steps[len(tolerant) :]
        if any(step.imputes for step in rest):
            raise InputError(f"{type(rest[0]).__name__} takes no missing values: impute before it.")
        return Pipeline(steps=(*tolerant, ImputeMean(), *rest))

    def fit_apply(
        self, X: Matrix, n_train: int, train: Samples | None = None, tested: Indices | None = None
    ) -> list[State]:
        """Change all of `X` in place, learning from its first `n_train` rows.

        A `CohortStep` also gets what is known of those, `train`, and the other rows' cohorts.
        """
        states = []
        for step in self.steps:
            if isinstance(step, CohortStep):
                unknown = Samples(Classes(np.zeros(n_train, np.int64)))
                states.append(step.fit_apply(X, train or unknown, tested))
            else:
                states.append(step.fit(X[:n_train]))
                step.apply(X, states[-1])
        return states

    def split(
        self,
        X: Matrix,
        order: Indices,
        n_train: int,
        out: Matrix,
        train: Samples | None = None,
        tested: Indices | None = None,
    ) -> tuple[Matrix | Scaled, Matrix, Vector | None]:
        """`X[order]` preprocessed in `out`: its first `n_train` rows, the rest, and `factors`."""
        if [type(step) for step in self.steps] == [MinMax]:  # the commonest earns a shortcut
            state = unit_range(X, order[:n_train])
            test = Scaled(X, order[n_train:], *state, out[n_train:]).whole()
            return Scaled(X, order[:n_train], *state, out[:n_train]), test, state[1]
        X.take(order, axis=0, out=out, mode="clip")  # "raise" would copy twice
        states = self.fit_apply(out, n_train, train, tested)
        return out[:n_train], out[n_train:], self.factors(states)

    def factors(self, states: Sequence[State]) -> Vector | None:
        """What the last step multiplies each gene by, if it rescales them."""
        return states[-1][1] if states and isinstance(self.steps[-1], MinMax | ZScore) else None

    def apply(self, X: Matrix, states: Sequence[State]) -> None:
        for step, state in zip(self.steps, states, strict=True):
            step.apply(X, state)


def as_pipeline(option: str | Spec | Method | Sequence[str | Spec | Method]) -> Pipeline:
    """The pipeline for a name, names joined by `+`, a spec, a step, or a list of these."""
    if isinstance(option, str):
        option = [{"option": name} for name in option.split("+")]
    if isinstance(option, list | tuple):
        return Pipeline(steps=tuple(step for part in option for step in as_pipeline(part).steps))
    built = instantiate(as_spec("preprocess", option)) if isinstance(option, dict) else option
    if isinstance(built, Pipeline):
        return built
    if not isinstance(built, Step):
        raise InputError(f"{built!r} is not a gridrun preprocessing step.")
    return Pipeline(steps=(built,))
