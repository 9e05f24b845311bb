"""Steps in sequence: what one option on the `preprocess` axis stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from gridrun.arrays import Indices, Matrix
from gridrun.errors import InputError
from gridrun.method import Method
from gridrun.options import Spec, as_spec, instantiate
from gridrun.preprocess.base import State, Step
from gridrun.preprocess.imputation import ImputeMean


@dataclass(frozen=True, kw_only=True)
class Pipeline(Method):
    steps: tuple[Step, ...] = ()

    def filling_gaps(self) -> "Pipeline":
        """This pipeline for data with missing values: gene means fill them unless a step does."""
        tolerant = tuple(takewhile(lambda step: step.takes_missing, self.steps))
        if any(step.imputes for step in tolerant):
            return self
        rest = self.steps[len(tolerant) :]
        if any(step.imputes for step in rest):
            raise InputError(f"{type(rest[0]).__name__} takes no missing values: impute before it.")
        return Pipeline(steps=(*tolerant, ImputeMean(), *rest))

    def fit_apply(self, X: Matrix, n_train: int) -> list[State]:
        """Change all of `X` in place, learning from its first `n_train` rows alone."""
        states = []
        for step in self.steps:
            states.append(step.fit(X[:n_train]))
            step.apply(X, states[-1])
        return states

    def fit_into(self, X: Matrix, order: Indices, n_train: int, out: Matrix) -> Matrix:
        """As `Step.fit_into`. Returns `out`."""
        if not self.steps:
            return X.take(order, axis=0, out=out, mode="clip")
        self.steps[0].fit_into(X, order, n_train, out)
        for step in self.steps[1:]:
            step.apply(out, step.fit(out[:n_train]))
        return out

    def apply(self, X: Matrix, states: Sequence[State]) -> None:
        for step, state in zip(self.steps, states, strict=True):
            step.apply(X, state)


def step_names(chain: str) -> list[str]:
    return chain.split("+")


def as_pipeline(option: str | Spec | Method | Sequence[str | Spec | Method]) -> Pipeline:
    """The pipeline for a name, names joined by `+`, a spec, a step, or a list of these."""
    if isinstance(option, str):
        option = [{"option": name} for name in step_names(option)]
    if isinstance(option, list | tuple):
        return Pipeline(steps=tuple(step for part in option for step in as_pipeline(part).steps))
    built = instantiate(as_spec("preprocess", option)) if isinstance(option, dict) else option
    if isinstance(built, Pipeline):
        return built
    if not isinstance(built, Step):
        raise InputError(f"{built!r} is not a gridrun preprocessing step.")
    return Pipeline(steps=(built,))
