"""A labelled expression table, as every source hands it to the grid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Strings
from gridrun.core.outcome import Classes, Outcome
from gridrun.data.collapse import Collapse
from gridrun.data.copies import identical_rows, near_copies

_BY_SAMPLE = ("expression", "samples", "labels", "groups", "external")


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    name: str
    expression: Matrix  # NaN where a value is missing, and never infinite
    samples: Strings
    genes: Strings  # may repeat
    labels: Strings  # each sample's outcome, as text
    kind: type[Outcome] = Classes
    groups: Strings | None = None  # the patient, or other unit, that each sample came from
    # Whether the groups were looked for or named, or the samples are known to be independent.
    grouping: Literal["found", "named", "none"] = "found"
    symbols: Strings | None = None  # gene names for display
    collapse: Collapse | None = None  # how the genes were made of probes, for a model to repeat
    sheet: Mapping[str, Strings] = field(default_factory=dict)  # what else is known of the samples
    covariates: tuple[str, ...] = ()  # the fields of `sheet` that every model gets
    categorical: tuple[str, ...] = ()  # those of them whose numbers are names of categories
    positive: str | None = None  # the class that sensitivity refers to, if one was named
    notes: tuple[str, ...] = ()  # what the reader left out or took for granted, for the user
    external: Mask | None = None  # the samples of a second cohort, which are only ever tested
    informative: Indices | None = None  # the genes that carry the signal, where that is known
    # Simulated data: the expression for each repeat, drawn afresh for the same labels.
    redraw: Callable[[int], Matrix] | None = None

    def take(self, rows: Mask) -> Self:
        """Only these samples. A simulated data set is no longer redrawn."""
        if rows.all():
            return self
        own = {name: getattr(self, name) for name in _BY_SAMPLE}
        taken = {name: values[rows] for name, values in own.items() if values is not None}
        sheet = {name: values[rows] for name, values in self.sheet.items()}
        return replace(self, sheet=sheet, redraw=None, **taken)

    @property
    def covariate_fields(self) -> dict[str, Strings]:
        return {name: self.sheet[name] for name in self.covariates}

    @cached_property
    def outcome(self) -> Outcome:
        return self.kind.of(self.labels)

    @cached_property
    def classes(self) -> Strings:
        """Empty for an outcome that has none."""
        return np.array(getattr(self.outcome, "names", ()), self.labels.dtype)

    @cached_property
    def y(self) -> Indices:
        """Each sample's position in `classes`, or else its half of the outcome."""
        return self.outcome.coarse

    @cached_property
    def identical(self) -> list[list[int]]:
        """The sets of samples that are equal throughout."""
        return identical_rows(self.expression)

    @cached_property
    def near_copies(self) -> list[list[int]]:
        """The sets of samples that seem to be one sample, measured again."""
        if self.grouping == "none":
            return []
        sizes = np.bincount(self.y)
        return [  # a set that holds a whole class is that class, not copies
            rows
            for rows in near_copies(self.expression)
            if (np.bincount(self.y[rows], minlength=len(sizes)) < sizes).all()
        ]
