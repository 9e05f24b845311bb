"""Objects pickled for another process, which opens them only if their code is still the same."""

import inspect
import io
import pickle
import pkgutil
import sys
from collections import ChainMap
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple, Self

import cloudpickle
import numpy as np

from gridrun.core.errors import InputError
from gridrun.core.method import Method
from gridrun.kernels.source import numerical_versions, source_digest, sources


class Sealed(NamedTuple):
    """The cache's keys describe the sender's code, so the receiver must have the same code."""

    pickled: bytes
    sources: dict[str, str]  # a digest for each module that the object refers to

    @classmethod
    def of(cls, value: Any) -> Self:
        modules = set[Any]()

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, item: Any) -> Any:
                if isinstance(item, type) or inspect.isroutine(item):
                    modules.add(getattr(item, "__module__", None))
                reduced = super().reducer_override(item)
                if reduced is NotImplemented and (state := attributes(item)):  # sent by its name
                    return pkgutil.resolve_name, (f"{item.__module__}:{item.__qualname__}",), state
                return reduced

        Pickler(file := io.BytesIO()).dump(value)
        names = sorted(filter(_known, modules))
        return cls(file.getvalue(), {name: source_digest(name) for name in names})

    def open(self) -> Any:
        value = pickle.loads(self.pickled)
        for name, digest in sorted(self.sources.items()):
            if _known(name) and _first_digest(name) != digest:
                raise InputError(
                    f"The code of {name} is not what this run began with: it, or a library that "
                    "it uses, has changed. Run the command again."
                )
        return value


def attributes(function: Any) -> dict[str, Any]:
    """The plain values that have been set on a function, as by `score.power = 2`."""
    plain = int | float | str | list | tuple | dict | np.ndarray | np.generic | None
    found = vars(function) if isinstance(function, FunctionType) else {}
    return {name: v for name, v in found.items() if name[0] != "_" and isinstance(v, plain)}


def plugin_sources(*methods: Method) -> dict[str, str]:
    """The modules and libraries of these methods' plug-ins, less those that gridrun itself uses."""
    modules = Sealed.of([method for method in methods if method.has_plugin]).sources
    common = ("gridrun", "sklearn", "scipy", "numpy", "cloudpickle")
    found = ChainMap(*(sources(name) for name in modules if name.split(".")[0] not in common))
    return {name: found[name] for name in sorted(found.keys() - {"gridrun", *numerical_versions()})}


_first_digest = cache(source_digest)


def _known(name: str | None) -> bool:
    """Whether a module is imported from a file, and is neither Python's own nor the script."""
    if not name or name.partition(".")[0] in ("__main__", *sys.stdlib_module_names):
        return False
    return bool(getattr(sys.modules.get(name), "__file__", None))
