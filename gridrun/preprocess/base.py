"""The contract for a preprocessing step."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gridrun.arrays import Matrix
from gridrun.core.method import Method
from gridrun.core.outcome import Outcome

State = tuple[np.ndarray, ...]  # plain arrays, so that a model file can hold them


@dataclass(frozen=True, kw_only=True)
class Step(Method):
    """Learns from the training rows in `fit`, then changes any rows in `apply`.

    `apply` treats each row on its own, so no test row affects another. Genes keep their columns:
    a filter sets a gene to zero, and a constant gene ranks last. `fit` may write to its rows only
    to hide something from the methods, as `thin` hides depth.
    """

    outcomes = (Outcome,)
    imputes: ClassVar[bool] = False
    takes_missing: ClassVar[bool] = False  # otherwise gaps are filled before this step
    across_genes: ClassVar[bool] = False  # a gene's result depends on the row's other genes

    def fit(self, X: Matrix) -> State:
        return ()

    def apply(self, X: Matrix, state: State) -> None:
        """Change `X` in place."""
        raise NotImplementedError

    def lowest(self, lowest_input: float) -> float:
        """A bound below every training value that comes out, given one on those that go in."""
        return lowest_input
