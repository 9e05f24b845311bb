"""Objects pickled for another process, which opens them only if their code is still the same."""

import io
import pickle
import sys
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple, Self

import cloudpickle

from gridrun.core.errors import InputError
from gridrun.core.method import Method
from gridrun.kernels.source import source_digest


class Sealed(NamedTuple):
    """Results are cached under the sender's code, so no other code may compute them."""

    pickled: bytes
    sources: dict[str, str]  # a digest for each module that the object refers to

    @classmethod
    def of(cls, value: Any) -> Self:
        modules = set()

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, item: Any) -> Any:
                if isinstance(item, type | FunctionType):
                    modules.add(item.__module__)
                return super().reducer_override(item)

        Pickler(file := io.BytesIO()).dump(value)
        return cls(file.getvalue(), {name: source_digest(name) for name in filter(_known, modules)})

    def open(self) -> Any:
        value = pickle.loads(self.pickled)
        for name, digest in sorted(self.sources.items()):
            if _known(name) and _first_digest(name) != digest:
                raise InputError(
                    f"The code of {name} is not what this run began with. Run the command again."
                )
        return value


def plugin_sources(*methods: Method) -> dict[str, str]:
    """A digest for each module of the user's own that these methods refer to."""
    sources = Sealed.of([method for method in methods if method.has_plugin]).sources
    libraries = ("gridrun", "sklearn", "scipy", "numpy", "cloudpickle")
    return {name: sources[name] for name in sorted(sources) if name.split(".")[0] not in libraries}


_first_digest = cache(source_digest)


def _known(name: str | None) -> bool:
    """Whether a module is imported from a file, and is neither Python's own nor the script."""
    if not name or name.partition(".")[0] in ("__main__", *sys.stdlib_module_names):
        return False
    return bool(getattr(sys.modules.get(name), "__file__", None))
