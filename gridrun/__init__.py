"""Which genes, which classifier, and what accuracy can honestly be claimed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gridrun.api import run
    from gridrun.core.errors import InputError
    from gridrun.data.sources.xarray_io import load

__version__ = "0.2.0"
__all__ = ["InputError", "load", "run"]

_HOMES = {"InputError": "core.errors", "load": "data.sources.xarray_io", "run": "api"}


def __getattr__(name: str) -> Any:
    # Importing on first use keeps xarray and scikit-learn out of the command's start-up.
    if name in _HOMES:
        return getattr(import_module(f"gridrun.{_HOMES[name]}"), name)
    if name == "selectors":
        return import_module("gridrun.selectors")
    raise AttributeError(f"module 'gridrun' has no attribute {name!r}")
