"""A cache line of floats as one value, which stays in the processor's vector registers.

Numba vectorises only innermost loops, whose running sums then go through memory. With these, a
kernel can hold a tile of sums while it walks down the genes. Indices must not be negative.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LINE = 64  # bytes
_FUSED = ("contract",)


def aligned_empty(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """An array that starts on a cache line, since a load across two lines takes twice as long."""
    n_bytes = prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(n_bytes + LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % LINE)


_intrinsic: Callable[[Any], Any] = intrinsic  # its stub counts the typing context as an argument


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * LINE // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _address(context: Any, builder: Any, signature: Any, values: Any, count: int) -> Any:
    """Where `count` values start along an array's last axis. The last one is bounds-checked."""
    (kind, index_kind, *_), (array, index, *_) = signature.args, values
    pairs = zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True)
    *leading, start = (context.cast(builder, value, its, types.intp) for value, its in pairs)
    last = [*leading, builder.add(start, start.type(count - 1))]
    array = context.make_array(kind)(context, builder, array)
    check = context.enable_boundscheck
    end = cgutils.get_item_pointer(context, builder, kind, array, last, boundscheck=check)
    first = builder.gep(end, [start.type(1 - count)])
    return builder.bitcast(first, ir.VectorType(end.type.pointee, count).as_pointer())


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The line of a C-contiguous array that starts at the tuple `index`."""
    lanes = _Lanes(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, lanes.count), align=1)

    return (lanes(array, index), emit) if array.layout == "C" else None


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, lanes.count)
        builder.store(values[2], address, align=1)

    fits = array.layout == "C" and array.dtype == lanes.dtype
    return (types.void(array, index, lanes), emit) if fits else None


@_intrinsic
def repeat(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` in every lane."""
    lanes = _Lanes(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = builder.load(_address(context, builder, signature, values, 1), align=1)
        zeros = ir.VectorType(ir.IntType(32), lanes.count)(None)
        return builder.shuffle_vector(value, value, zeros)

    return lanes(array, index), emit


@_intrinsic
def add_product(_: Any, total: Any, a: Any, b: Any) -> Any:
    """`total + a * b`, in one instruction where the processor has it."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.fadd(values[0], builder.fmul(*values[1:], flags=_FUSED), flags=_FUSED)

    return total(total, a, b), emit


@_intrinsic
def add_square(_: Any, total: Any, a: Any, b: Any) -> Any:
    """`total + (a - b) ** 2`, rounded as Python rounds it."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        difference = builder.fsub(*values[1:])
        return builder.fadd(values[0], builder.fmul(difference, difference))

    return total(total, a, b), emit


@_intrinsic
def distance(_: Any, a: Any, b: Any) -> Any:
    """`abs(a - b)`."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        name = f"llvm.fabs.v{a.count}f{a.dtype.bitwidth}"
        absolute = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(absolute, [builder.fsub(*values)])

    return a(a, b), emit
