"""Turning a name, a spec or a user's object into a selector."""

import inspect
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_args, get_origin

from gridrun.core.options import as_spec, instantiate, target_of
from gridrun.selectors.base import Selector
from gridrun.selectors.plugin import adapt


def as_selector(option: Any, **parameters: Any) -> Selector:
    """A parameter that is itself a selector, or a tuple of them, may be given by name too."""
    if not isinstance(option, str | Mapping):
        return option if isinstance(option, Selector) else adapt(option)
    spec = as_spec("selector", option) | parameters
    target = target_of(spec)
    if _is_selector(target):
        for field in fields(target):  # type: ignore[arg-type]
            if field.name in spec:
                spec[field.name] = _convert(spec[field.name], field.type)
    return as_selector(instantiate(spec))


def _convert(value: Any, annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(item, get_args(annotation)[0]) for item in items)
    return as_selector(value) if _is_selector(annotation) else value


def _is_selector(kind: Any) -> bool:
    return inspect.isclass(kind) and issubclass(kind, Selector)
