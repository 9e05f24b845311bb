"""A labelled expression table, as every source hands it to the grid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from gridrun.arrays import Indices, Mask, Matrix, Strings
from gridrun.core.outcome import Classes, Outcome
from gridrun.data.collapse import Collapse
from gridrun.data.copies import identical_rows, near_copies
from gridrun.data.twins import twins

_BY_SAMPLE = ("expression", "samples", "labels", "groups", "cohorts")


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
    cohorts: Strings | None = None  # the study, platform or batch that each sample came from
    symbols: Strings | None = None  # gene names for display
    collapse: Collapse | None = None  # how the genes were made of probes, for a model to repeat
    sheet: Mapping[str, Strings] = field(default_factory=dict)  # what else is known of the samples
    covariates: tuple[str, ...] = ()  # the fields of `sheet` that every model gets
    categorical: tuple[str, ...] = ()  # those of them whose numbers are names of categories
    positive: str | None = None  # the class that sensitivity refers to, if one was named
    notes: tuple[str, ...] = ()  # what the reader left out or took for granted, for the user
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
    def cohort_names(self) -> list[str]:
        """In the order in which they first occur."""
        return [] if self.cohorts is None else list(dict.fromkeys(self.cohorts))

    @cached_property
    def cohort(self) -> Indices | None:
        """Each sample's position in `cohort_names`. None unless there are several."""
        if self.cohorts is None or len(self.cohort_names) < 2:
            return None
        return pd.factorize(self.cohorts)[0]

    @cached_property
    def twins(self) -> list[list[int]]:
        """The pairs of samples from two cohorts that seem to be one patient's."""
        if self.cohort is None or self.grouping == "none":
            return []
        return twins(self.expression, self.cohort)

    @cached_property
    def identical(self) -> list[list[int]]:
        """The sets of samples that are equal throughout."""
        return identical_rows(self.expression)

    @cached_property
    def near_copies(self) -> list[list[int]]:
        """The sets of samples that seem to be one sample, measured again."""
        if self.grouping == "none":
            return []
        kinds = [(k, np.bincount(k)) for k in (self.y, self.cohort) if k is not None]
        return [  # a set that holds a whole class or cohort is that, not copies
            rows
            for rows in near_copies(self.expression)
            if all((np.bincount(k[rows], minlength=len(n)) < n).all() for k, n in kinds)
        ]
