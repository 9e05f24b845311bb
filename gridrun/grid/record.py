"""Options as values that JSON can hold, for the cube to keep and `gridrun panel` to rebuild."""

import inspect
import math
import os
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import numpy as np

from gridrun.core.options import parameters_of
from gridrun.data.dataset import Dataset


def plain(value: Any) -> Any:
    """A spec where one can say the same, and otherwise `{"_object_": description}`."""
    if isinstance(value, Mapping):
        if str(value.get("_target_")).startswith("gridrun."):  # spell out the defaults
            value = {"_target_": None} | parameters_of(value) | dict(value)
        if all(isinstance(key, str) for key in value):
            return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return _as_spec(value) or {"_object_": "data" if isinstance(value, Dataset) else repr(value)}


def _as_spec(value: Any) -> dict[str, Any] | None:
    """scikit-learn's estimators and functions, and gridrun's transformers, by their names."""
    if isinstance(value, type):
        return None
    if hasattr(value, "as_selector"):
        parameters = value.get_params(deep=False)
        del parameters["k"], parameters["random_state"]
        return plain(value.spec | parameters)
    named = value if inspect.isfunction(value) else type(value)
    public = ".".join(takewhile(lambda part: part[0] != "_", named.__module__.split(".")))
    if not public.startswith("sklearn.") or not (named is value or hasattr(value, "get_params")):
        return None
    parameters = {} if named is value else value.get_params(deep=False)
    defaults = inspect.signature(named).parameters
    changed = {
        name: item for name, item in parameters.items() if item is not defaults[name].default
    }
    return plain({"_target_": f"{public}.{named.__name__}"} | changed)
