"""The options that say which of the samples' fields play which part."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

from gridrun.data.tables.raw import as_text


@dataclass(frozen=True, kw_only=True)
class Roles:
    label: str | None = None
    group: str | None = None  # a field, part of a field (`sample:1`), `none`, or None to look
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
    def fields(self) -> set[str]:
        """The fields that were named, which are never genes."""
        return {name for name in (self.label, self.group, *self.covariates) if name is not None}


def optional_text(value: Any) -> str | None:
    """An option that names something, which the command line may have taken for a number."""
    return None if value is None else as_text(value)


def text_list(values: Any) -> tuple[str, ...]:
    """An option that takes one name or several."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [] if values is None else [values]
    return tuple(map(as_text, values))
