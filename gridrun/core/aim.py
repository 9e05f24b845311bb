"""What is asked of a decision between two classes. None of it changes a cell."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from gridrun.core.method import Checked, Share


@dataclass(frozen=True, kw_only=True)
class Aim(Checked):
    specificity: Share | None = None  # that a cut-off is to reach
    sensitivity: Share | None = None
    prevalence: Share | None = None  # of the positive class, for predictive values

    @classmethod
    def within(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{key: values.get(key) for key in AIMS})

    @property
    def given(self) -> dict[str, float]:
        return {key: float(value) for key, value in vars(self).items() if value is not None}

    @property
    def targets(self) -> dict[str, float]:
        """The rates that were asked for, the specificity first."""
        return {key: value for key, value in self.given.items() if key != "prevalence"}


AIMS = tuple(field.name for field in fields(Aim))
