"""Options as values that JSON can hold, for the cube to keep and `gridrun panel` to rebuild."""

import inspect
import math
import os
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import numpy as np

from gridrun.core.estimators import LIBRARIES
from gridrun.core.method import Method
from gridrun.core.options import by_option
from gridrun.data.dataset import Dataset


def plain(group: str, value: Any) -> Any:
    """The value as a spec if that can rebuild it, and otherwise `{"_object_": description}`.

    gridrun's own code goes by the name of its option, so that it can move between releases.
    """
    if isinstance(value, Mapping):
        if str(value.get("_target_")).startswith("gridrun."):
            value = by_option(group, value)
        if all(isinstance(key, str) for key in value):
            return {key: plain(group, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(group, item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if spec := _as_spec(value):
        return plain(group, spec)
    is_data = isinstance(value, Dataset) or hasattr(value, "iloc")
    return {"_object_": "data" if is_data else repr(value)}


def _as_spec(value: Any) -> dict[str, Any] | None:
    """scikit-learn's estimators and functions, and gridrun's own methods, by their names."""
    if isinstance(value, type):
        return None
    if isinstance(value, Method) and not value.foreign:
        return {"_target_": f"{type(value).__module__}.{type(value).__name__}"} | vars(value)
    if hasattr(value, "as_selector"):
        parameters = value.get_params(deep=False)
        del parameters["k"], parameters["random_state"]
        return value.spec | parameters
    named = value if inspect.isfunction(value) else type(value)
    public = ".".join(takewhile(lambda part: part[0] != "_", named.__module__.split(".")))
    if not public.startswith(LIBRARIES) or not (named is value or hasattr(value, "get_params")):
        return None
    parameters = {} if named is value else value.get_params(deep=False)
    defaults = inspect.signature(named).parameters
    changed = {name: v for name, v in parameters.items() if repr(v) != repr(defaults[name].default)}
    return {"_target_": f"{public}.{named.__name__}"} | changed
