"""Limiting the code that a cube or a model file can name, as either may be a stranger's."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from sklearn.base import BaseEstimator

from gridrun.core.errors import InputError
from gridrun.core.estimators import LIBRARIES
from gridrun.core.options import option_names, read_option, target_of


def trusted(group: str, spec: Any) -> Any:
    """Return `spec`, or refuse it if it names more than installed options and scikit-learn."""
    for part in _mappings(spec):
        if "_object_" in part:
            raise InputError(
                f"The {group} holds a Python object, {part['_object_']}, which cannot be rebuilt "
                "from a file. Give it a YAML option, and run the grid with that."
            )
        if "_target_" in part and not (_is_installed(group, part) or _is_scikit_learn(part)):
            raise InputError(
                f"The {group} {part['_target_']} is not one of the installed options. "
                "If it is your plug-in, name its folder with --config-dir."
            )
    return spec


def _mappings(value: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, Mapping):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _mappings(item)


def _is_installed(group: str, spec: Mapping[str, Any]) -> bool:
    for name in option_names(group):
        with suppress(InputError):  # skip another option's broken file
            targets = [part.get("_target_") for part in _mappings(read_option(group, name))]
            if spec["_target_"] in targets:
                return True
    return False


def _is_scikit_learn(spec: Mapping[str, Any]) -> bool:
    # A pipeline's `memory` is a folder of pickles.
    if not str(spec["_target_"]).startswith(LIBRARIES) or spec.get("memory") or "_args_" in spec:
        return False
    target = target_of(spec)
    if inspect.isclass(target):
        return issubclass(target, BaseEstimator)
    return getattr(target, "__module__", "").startswith("sklearn.feature_selection")
