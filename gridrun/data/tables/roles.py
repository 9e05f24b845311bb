"""The options that say which of the samples' fields play which part."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

from gridrun.core.errors import InputError
from gridrun.core.outcome import Classes, Number, Outcome, Survival
from gridrun.data.tables.raw import as_text


@dataclass(frozen=True, kw_only=True)
class Roles:
    label: str | None = None
    time: str | None = None
    event: str | None = None  # a field, or a field and the values that are events (`status:2`)
    target: str | None = None
    group: str | None = None  # a field, part of a field (`sample:1`), `none`, or None to look
    cohort: str | None = None
    classes: tuple[str, ...] = ()  # the only ones to keep, if any are given
    positive: str | None = None
    covariates: tuple[str, ...] = ()

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """The roles among a reader's options, from which they are removed."""
        given: dict[str, Any] = {}
        for role in fields(cls):
            tidy = text_list if role.default == () else optional_text
            given[role.name] = tidy(options.pop(role.name, None))
        return cls(**given)

    @property
    def kind(self) -> type[Outcome]:
        """Of the outcome that these roles name."""
        if (self.time is None) != (self.event is None):
            raise InputError("Survival takes both dataset.time and dataset.event.")
        named = {Classes: self.label or self.classes, Survival: self.time, Number: self.target}
        kinds = [kind for kind, field in named.items() if field]
        if len(kinds) > 1:
            raise InputError(
                "Name one outcome: dataset.label with any dataset.classes, or dataset.time with "
                "dataset.event, or dataset.target."
            )
        return kinds[0] if kinds else Classes

    @property
    def outcome_fields(self) -> tuple[str | None, ...]:
        event = self.event and self.event.partition(":")[0]
        return self.label, self.time, self.event, event, self.target

    @property
    def fields(self) -> set[str]:
        """The fields that were named, which are never genes."""
        return {
            name
            for name in (*self.outcome_fields, self.group, self.cohort, *self.covariates)
            if name is not None
        }


def optional_text(value: Any) -> str | None:
    """An option that names something, which the command line may have taken for a number."""
    return None if value is None else as_text(value)


def text_list(values: Any) -> tuple[str, ...]:
    """An option that takes one name or several."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [] if values is None else [values]
    return tuple(map(as_text, values))
