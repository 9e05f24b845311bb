"""A labelled expression table, as every source hands it to the grid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Strings


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    name: str
    expression: Matrix  # NaN where a value is missing, and never infinite
    samples: Strings
    genes: Strings  # may repeat
    labels: Strings
    groups: Strings | None = None  # the patient, or other unit, that each sample came from
    symbols: Strings | None = None  # gene names for display
    sheet: Mapping[str, Strings] = field(default_factory=dict)  # what else is known of the samples
    notes: tuple[str, ...] = ()  # what the reader left out or took for granted, for the user
    external: Mask | None = None  # the samples of a second cohort, which are only ever tested
    informative: Indices | None = None  # the genes that carry the signal, where that is known
    # Simulated data: the expression for each repeat, drawn afresh for the same labels.
    redraw: Callable[[int], Matrix] | None = None

    @cached_property
    def classes(self) -> Strings:
        return np.array(sorted(set(self.labels)), self.labels.dtype)

    @cached_property
    def y(self) -> Indices:
        """Each sample's position in `classes`."""
        return np.searchsorted(self.classes, self.labels)
