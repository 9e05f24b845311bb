"""Setting aside genes that are barely expressed or barely vary, without looking at the labels."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Mask, Matrix, Vector
from gridrun.core.errors import InputError
from gridrun.core.method import Ratio
from gridrun.kernels.jit import kernel
from gridrun.preprocess.base import MASK, Constants, State, Step
from gridrun.preprocess.summary import summarise


class GeneFilter(Step):
    """Sets the genes that do not pass to 0, in every row."""

    takes_missing = True
    layout = (MASK,)

    def passes(self, X: Matrix) -> Mask:
        raise NotImplementedError

    def fit(self, X: Matrix) -> State:
        return (self.passes(X),)

    def apply(self, X: Matrix, state: State) -> None:
        _keep(X, *state)

    def constants(self, state: State) -> Constants:
        return {"keep": state[0]}

    def lowest(self, lowest_input: float) -> float:
        return min(lowest_input, 0.0)


@dataclass(frozen=True, kw_only=True)
class FilterExpression(GeneFilter):
    """Keep the genes that reach `minimum` in at least a `share` of the training samples."""

    minimum: float = 10.0
    share: Ratio = 0.1

    def passes(self, X: Matrix) -> Mask:
        passes = count_reaching(X, float(self.minimum)) / len(X) >= self.share
        if not passes.any():
            raise InputError(
                f"No gene reaches {self.minimum:g} in {self.share:.0%} of the training samples: "
                "lower preprocess.minimum, whose default suits raw counts."
            )
        return passes


@dataclass(frozen=True, kw_only=True)
class FilterVariance(GeneFilter):
    """Of the genes that vary, `keep` this share: those with the highest training variance."""

    keep: Ratio = 0.5

    def passes(self, X: Matrix) -> Mask:
        summary = summarise(X)
        size = max(1, round(self.keep * summary.varies.sum()))
        cut = np.partition(summary.variance, -size)[-size]
        passes = summary.variance > cut
        passes[np.flatnonzero(summary.variance == cut)[: size - passes.sum()]] = True
        return passes


@kernel
def count_reaching(X: Matrix, minimum: float) -> Vector:
    counts = np.zeros(X.shape[1])
    for row in range(len(X)):
        values = X[row]
        for gene in range(len(values)):
            counts[gene] += values[gene] >= minimum
    return counts


@kernel
def _keep(X: Matrix, passes: Mask) -> None:
    for row in range(len(X)):
        values = X[row]
        for gene in range(len(values)):
            values[gene] = values[gene] if passes[gene] else 0.0
