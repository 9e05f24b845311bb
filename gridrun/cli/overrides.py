"""Reading overrides with Hydra's grammar, each as a key and the values that it sweeps."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Transformer
from hydra.errors import OverrideParseException

from gridrun.errors import InputError
from gridrun.grid.spec import tidy
from gridrun.options import option_names

MAX_VALUES = 10_000

# The values of these are names and paths. They stay as typed, where Hydra's grammar would read
# 007 as 7 and refuse an accent or a bracket.
_TEXT_KEYS = {"path", "samples", "label", "group", "annotation", "output", "cache", "address"}
_ONE_VALUE_KEYS = {"output", "cache"}


def parse(texts: Iterable[str]) -> dict[str, list[Any]]:
    """The values for each key. Of two overrides with the same key, the later counts."""
    parser = OverridesParser.create()
    values = {}
    for text in texts:
        key, equals, value = text.partition("=")
        key = key.lstrip("+")
        if not equals or key.startswith("~"):
            raise InputError(f"{text!r} is not of the form key=value. See gridrun --help.")
        if key.rpartition(".")[2] in _TEXT_KEYS and value != "null" and value[:1] not in "'\"[":
            values[key] = [value] if key in _ONE_VALUE_KEYS else value.split(",")
            continue
        try:
            values[key] = _values(key, parser.parse_overrides([text])[0])
        except OverrideParseException as error:
            raise InputError(
                f"Cannot read {text!r}. Put a value with special characters in quotes, "
                f"as in \"{key}='...'\"."
            ) from error
        if not values[key]:
            raise InputError(f"{text} gives no values. `gridrun list` shows the options.")
    return values


def _values(key: str, override: Override) -> list[Any]:
    if not override.is_sweep_override():
        return [override.value()]
    if isinstance(pattern := override._value, Glob):
        return pattern.filter(option_names(key))
    if not override.is_discrete_sweep():
        raise InputError(f"{key} takes a list or a range(), not an interval.")
    values = list(islice(override.sweep_iterator(Transformer.identity), MAX_VALUES + 1))
    if len(values) > MAX_VALUES:
        raise InputError(f"{key} has more than {MAX_VALUES:,} values.")
    plain = [Override._convert_value(value) for value in values]
    rounded = [tidy(value) if isinstance(value, float) else value for value in plain]
    return list({repr(value): value for value in rounded}.values())
