"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from gridrun.kernels.cache import keep_on_disk
from gridrun.kernels.source import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    # Numba notices a change only in a kernel's own file, not in the kernels that it calls.
    # It names its cache files after the function, so the name carries the rest.
    function.__qualname__ += "_" + source_digest(function.__module__)[:8]
    compiler = numba.njit(nogil=True, error_model="numpy", **options)
    return cast(Function, keep_on_disk(compiler(function)))


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets a reduction use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def inlined(function: Function) -> Function:
    """Compile into each kernel that calls it: a real call counts references to every array."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))
