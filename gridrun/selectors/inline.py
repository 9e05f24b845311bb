"""Small functions for the inner loops of kernels."""

from typing import cast

import numba

from gridrun.jit import Function


def inlined(function: Function) -> Function:
    """Compile into each kernel that calls it: a real call counts references to every array."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))
