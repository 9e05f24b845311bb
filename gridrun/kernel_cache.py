"""Numba's disk cache, made safe for many writers, read-only installs and full disks.

Numba numbers a function's compiled files in the order of its index. Two processes that compile
different signatures, or for different CPUs, at the same moment both take number 1, and the index of
one can end up naming the machine code of the other. Here a file is named after what it holds.
"""

import hashlib
import pickle
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys


class _NamedByKey(IndexDataCacheFile):
    def _name(self, key: Any) -> str:
        digest = hashlib.sha256(repr((key, self._version, self._source_stamp)).encode())
        return f"{self._index_name.removesuffix('.nbi')}.{digest.hexdigest()[:16]}.nbc"

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):  # the kernel is compiled, and works without being kept
            self._save_data(self._name(key), data)

    def load(self, key: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return self._load_data(self._name(key))
        return None


class _Cache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _NamedByKey(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first set up its whole compiler, which is a fifth of a short command.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def keep_on_disk(dispatcher: Any) -> Any:
    """What `cache=True` does. Where no folder can be written, each process compiles for itself."""
    with suppress(RuntimeError, AttributeError):  # the latter under NUMBA_DISABLE_JIT
        dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher
