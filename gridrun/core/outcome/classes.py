"""An outcome that is one of a few classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gridrun.arrays import Indices, Matrix, Strings, Vector
from gridrun.core.errors import some
from gridrun.core.outcome.base import Outcome, texts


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
        return texts(self.names)[self.values]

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
