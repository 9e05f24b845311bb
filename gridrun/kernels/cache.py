"""Numba's disk cache, made safe for many writers, read-only installs and full disks.

Numba numbers a function's compiled files in the order of its index. Two processes that compile
different signatures, or for different CPUs, at the same moment both take number 1, and the index of
one can end up naming the machine code of the other. Here a file is named after what it holds.
Numba has no public way to do that, so this sets two private attributes: `_cache` and `_cache_file`.
"""

import hashlib
import pickle
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize


class _Cache(caching.FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        source, line = Path(function.__code__.co_filename), function.__code__.co_firstlineno
        self.stem = f"{self.cache_path}/{source.stem}.{function.__qualname__}-{line}"
        self.origin = hashlib.sha256(source.read_bytes()).digest(), numba.__version__
        self._cache_file: Any = self  # so Numba calls `save` and `load` below

    def path(self, key: Any) -> Path:
        digest = hashlib.sha256(repr((key, self.origin, sys.hexversion)).encode()).hexdigest()
        return Path(f"{self.stem}.{digest[:16]}.nbc")

    def save(self, key: Any, data: Any) -> None:
        draft = Path(f"{self.stem}.{uuid.uuid4().hex}.tmp")
        with suppress(OSError):  # the kernel is compiled, and works without being kept
            try:
                draft.write_bytes(serialize.dumps(data))
                draft.replace(self.path(key))
            finally:
                draft.unlink(missing_ok=True)

    def load(self, key: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return pickle.loads(self.path(key).read_bytes())
        return None


def keep_on_disk(dispatcher: Any) -> Any:
    """What `cache=True` does. Where no folder can be written, each process compiles for itself."""
    with suppress(OSError, RuntimeError, AttributeError):  # the last under NUMBA_DISABLE_JIT
        dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher
