"""Hashes that change whenever a result could: with the data, a parameter or a method's code."""

import dis
import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial
from importlib import import_module
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from gridrun.grid.sealed import Sealed, attributes
from gridrun.kernels.source import source_digest


def fingerprint(*values: Any, code: bool = True) -> int:
    """A 64-bit hash. Without `code`, functions and classes count only by their names."""
    digest = hashlib.sha256()
    for piece in _Describer(code).describe(values):
        digest.update(piece.encode() if isinstance(piece, str) else piece)
        digest.update(b"\0")
    return int.from_bytes(digest.digest()[:8])


class _Describer:
    def __init__(self, code: bool) -> None:
        self.code = code
        self.seen: set[Any] = set()  # code may refer to itself

    def describe(self, value: Any) -> Iterator[Any]:
        if value is None or isinstance(value, str | bytes | int | float | complex):
            yield repr(value)
        elif isinstance(value, np.ndarray) and value.dtype.kind != "O":
            yield from (f"{value.dtype}{value.shape}", np.ascontiguousarray(value).data)
        elif isinstance(value, np.ndarray | np.generic):
            yield repr(value.tolist())
        elif isinstance(value, list | tuple):
            yield f"{len(value)} items"
            for item in value:
                yield from self.describe(item)
        elif isinstance(value, Mapping):
            yield from self.describe(list(value.items()))
        elif isinstance(value, set | frozenset):
            yield from self.describe(sorted(value, key=repr))
        elif isinstance(value, type | FunctionType | ModuleType):
            yield from self._describe_code(value)
        else:
            yield from self.describe(_parts(value, self.code))

    def _describe_code(self, value: type | FunctionType | ModuleType) -> Iterator[Any]:
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
        name = getattr(value, "__qualname__", "")
        yield f"{module}.{name}"
        if not self.code or value in self.seen:
            return
        self.seen.add(value)
        has_file = module != "__main__" and getattr(sys.modules.get(module), "__file__", None)
        if has_file:
            yield source_digest(module)
            yield from self.describe(attributes(value))
        # No file identifies a script's or notebook's code, a lambda or a closure: hash its content.
        inner = "<" in (value.__code__.co_qualname if isinstance(value, FunctionType) else name)
        if module == "__main__" or inner or (not has_file and module not in sys.modules):
            yield from self.describe(_contents(value))


def _parts(value: Any, code: bool) -> Any:
    """The parts of an object that decide its hash."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, property):
        return value.fget
    if hasattr(value, "__wrapped__"):  # static and class methods, caches, compiled functions
        return value.__wrapped__
    if hasattr(value, "as_selector"):  # one of gridrun's transformers
        return value.get_params(deep=False), value.as_selector()
    if is_dataclass(value) and hasattr(value, "__dict__"):
        return type(value), vars(value)
    if hasattr(value, "get_params"):
        return type(value), value.get_params(deep=False), getattr(value, "__dict__", None)
    return type(value), Sealed.of(value) if code else cloudpickle.dumps(value)


def _contents(value: type | FunctionType | ModuleType) -> Any:
    if not isinstance(value, FunctionType):
        members = {
            name: member
            for name, member in vars(value).items()
            if not name.startswith(("__", "_abc")) or isinstance(member, FunctionType)
        }
        return getattr(value, "__bases__", ()), members
    codes = [value.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    names = [name for code in codes for name in code.co_names]
    used = {name: value.__globals__.get(name) for name in names}
    # Modules that it imports for itself, and those that it reaches through a package.
    for step in (step for code in codes for step in dis.get_instructions(code)):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError, ValueError):
                used[step.argval] = import_module(step.argval)
    modules = [item for item in used.values() if isinstance(item, ModuleType)]
    for module in modules:
        inside = (sys.modules.get(f"{module.__name__}.{name}") for name in names)
        modules += [item for item in inside if item and item not in modules]
    enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
    defaults = value.__defaults__, value.__kwdefaults__
    return value.__code__, defaults, vars(value), enclosed, used, modules
