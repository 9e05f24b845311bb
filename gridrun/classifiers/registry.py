"""Turning a name, a spec or a user's object into a classifier."""

from collections.abc import Mapping
from typing import Any

from gridrun.classifiers.base import Classifier
from gridrun.classifiers.plugin import Estimator
from gridrun.core.errors import InputError
from gridrun.core.options import as_spec, instantiate, option_names, target_of


def as_classifier(option: Any, **parameters: Any) -> Classifier:
    if isinstance(option, str | Mapping):
        option = instantiate(as_spec("classifier", option) | parameters)
    if isinstance(option, Classifier):
        return option
    if isinstance(option, type):
        raise InputError(f"Give an instance of {option.__name__}, not the class.")
    if not (hasattr(option, "fit") and hasattr(option, "predict")):
        raise InputError(f"{option!r} is not a classifier: it needs fit and predict.")
    return Estimator(plugin=option)


def prefers_largest(option: str | None) -> bool:
    """Of the option that a cube names, if it is installed. No spec from the cube is built."""
    known = option in option_names("classifier")
    target = known and target_of(as_spec("classifier", str(option)))
    return getattr(target, "prefers_largest", False)
