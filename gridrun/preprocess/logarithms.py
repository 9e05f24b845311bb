"""Putting intensities and counts on a log scale."""

from dataclasses import dataclass
from math import log2

import numpy as np

from gridrun.arrays import Mask, Matrix, row_blocks
from gridrun.core.errors import InputError
from gridrun.core.method import NonNegative, Positive
from gridrun.kernels.jit import summing_kernel
from gridrun.preprocess.base import MASK, Constants, State, Step
from gridrun.preprocess.scaling import extremes

_LEAST_TOTAL = 1e-300  # a million over less would overflow


@dataclass(frozen=True, kw_only=True)
class Log2(Step):
    """`log2(max(value, floor) + offset)`.

    With no floor, negative training values are refused: they may well be logarithms already.
    """

    takes_missing = True
    remedy = "raise raw intensities with preprocess.floor=1, or leave log2 out for logarithms"
    layout = ()

    floor: NonNegative | None = None
    offset: NonNegative = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.floor and not self.offset:
            raise InputError("log2 needs a floor or an offset above 0, as 0 has no logarithm.")

    @property
    def needs_non_negative(self) -> bool:  # type: ignore[override]
        return self.floor is None

    def fit(self, X: Matrix) -> State:
        if self.floor is None and np.fmin.reduce(X, axis=None) < 0:
            raise InputError(f"log2 met negative values: {self.remedy}.")
        return ()

    def apply(self, X: Matrix, state: State) -> None:
        for rows in row_blocks(X):
            np.log2(np.maximum(rows, self.floor or 0) + self.offset, out=rows)

    def constants(self, state: State) -> Constants:
        return {"floor": self.floor or 0, "offset": self.offset}

    def lowest(self, lowest_input: float) -> float:
        return log2(max(lowest_input, self.floor or 0) + self.offset)


@dataclass(frozen=True, kw_only=True)
class LogCpm(Step):
    """`log2(counts per million + offset)`, each sample by its own total.

    A gene that is constant in the training rows stays so, rather than mirror the totals.
    """

    needs_non_negative = True
    across_genes = True
    remedy = "these are not counts, so leave log_cpm out"
    layout = (MASK,)

    offset: Positive = 1.0

    def fit(self, X: Matrix) -> State:
        low, high = extremes(X)
        if low.min() < 0:
            raise InputError(f"log_cpm met negative values: {self.remedy}.")
        return (high > low,)

    def apply(self, X: Matrix, state: State) -> None:
        (varies,) = state
        for rows in row_blocks(X):
            _per_million(rows, varies, float(self.offset))
            np.log2(rows, out=rows)

    def constants(self, state: State) -> Constants:
        return {"offset": self.offset, "keep": dict(enumerate(state[0]))}

    def lowest(self, lowest_input: float) -> float:
        return log2(self.offset)


@summing_kernel
def _per_million(X: Matrix, varies: Mask, offset: float) -> None:
    for row in range(len(X)):
        values, total = X[row], 0.0
        for gene in range(len(values)):
            total += max(values[gene], 0.0)
        factor = 1e6 / total if total > _LEAST_TOTAL else 0.0
        for gene in range(len(values)):
            values[gene] = max(values[gene], 0.0) * varies[gene] * factor + offset
