"""The contract for a preprocessing step."""

from typing import ClassVar

import numpy as np

from gridrun.arrays import Indices, Layout, Matrix, Vector, fits
from gridrun.core.errors import InputError
from gridrun.core.method import Method
from gridrun.core.outcome import Outcome
from gridrun.core.samples import Samples

State = tuple[np.ndarray, ...]  # plain arrays, so that a model file can hold them
# By name: one number, one for every gene, or one for each gene that a dict lists by its column.
Constants = dict[str, float | Vector | dict[int, float]]
VALUES, MASK = (np.float64, "gene"), (np.bool_, "gene")
SOME_GENES, THEIR_VALUES = (np.int64, "some"), (np.float64, "some")  # integers are genes' columns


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
    layout: ClassVar[Layout | None] = None  # of the state; the axes "gene" and "sample" are known

    def fit(self, X: Matrix) -> State:
        return ()

    def apply(self, X: Matrix, state: State) -> None:
        """Change `X` in place."""
        raise NotImplementedError

    def lowest(self, lowest_input: float) -> float:
        """A bound below every training value that comes out, given one on those that go in."""
        return lowest_input

    def constants(self, state: State) -> Constants | None:
        """What the step's formula in docs/model.md needs, or None if it has no formula there."""
        return None

    def accepts(self, state: State, n_samples: int, n_genes: int) -> bool:
        """Whether a stored state has this step's `layout`, if it declares one."""
        return self.layout is None or (
            fits(state, self.layout, sample=n_samples, gene=n_genes)
            and all(np.isin(part, range(n_genes)).all() for part in state if part.dtype == int)
        )

    @property
    def goes_by_gene(self) -> bool:
        """Whether the step can be applied to a few genes, with their part of each array."""
        known = self.layout is not None and not (self.foreign or self.across_genes)
        return known and set(self.layout or ()) <= {VALUES, MASK}


class CohortStep(Step):
    """Treats a cohort as a whole. It is the declared exception to each row on its own.

    A cohort with training rows is judged by those alone. A new cohort is judged by all of its
    values, and its outcome never reaches the step.
    """

    across_genes = True
    takes_missing = True

    def learn(self, X: Matrix, samples: Samples) -> State:
        """In place of `fit`: what a new cohort is to be compared with. `X` is left as it is."""
        return ()

    def adjust(self, X: Matrix, known: Outcome | None, state: State) -> str:
        """Change one cohort's rows in place, and say why the result is not to be trusted, if so.

        `known` is the outcome of its training rows, which come first. It is None for a new cohort.
        """
        raise NotImplementedError

    def apply(self, X: Matrix, state: State) -> None:
        """Take `X` as one new cohort, and refuse one that cannot be adjusted."""
        if doubt := self.adjust(X, None, state):
            raise InputError(doubt)

    def fit_apply(self, X: Matrix, train: Samples, tested: Indices | None) -> State:
        """Change `X` in place: the rows of `train`, and then test rows of the cohorts `tested`."""
        state, cohort = self.learn(X[: len(train)], train), np.zeros(len(X), np.int64)
        if train.cohort is not None:
            cohort = train.cohort if tested is None else np.append(train.cohort, tested)
        for number in np.unique(cohort):
            rows = np.flatnonzero(cohort == number)
            known, is_view = rows[rows < len(train)], np.ptp(rows) < len(rows)
            part = X[rows[0] : rows[-1] + 1] if is_view else X[rows]
            self.adjust(part, train.outcome.take(known) if len(known) else None, state)
            if not is_view:
                X[rows] = part
        return state
