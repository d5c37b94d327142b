"""Lets a kernel, which has one signature, read any number of arrays: it is given their addresses.

The caller has them from `columns.buffers.address_of`, and holds the arrays until the kernel
returns. The address 0 stands for no array.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from fyke.runtime.batch.kernels.jit import part


def _reader(bits: int) -> Any:
    def read(_: Any, address: Any, row: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first = builder.inttoptr(arguments[0], ir.IntType(bits).as_pointer())
            item = builder.load(builder.gep(first, [arguments[1]]), align=1)
            return builder.zext(item, ir.IntType(64))

        return types.int64(types.int64, types.int64), generate

    return intrinsic(read)


def _writer(bits: int) -> Any:
    def write(_: Any, address: Any, row: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            first = builder.inttoptr(arguments[0], ir.IntType(bits).as_pointer())
            item = builder.trunc(arguments[2], ir.IntType(bits))
            builder.store(item, builder.gep(first, [arguments[1]]), align=1)

        return types.void(types.int64, types.int64, types.int64), generate

    return intrinsic(write)


def _move(_: Any, target: Any, source: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        written, read = (builder.inttoptr(each, cgutils.voidptr_t) for each in arguments[:2])
        cgutils.raw_memcpy(builder, written, read, arguments[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


def _start(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.ptrtoint(data, ir.IntType(64))

    return types.int64(array), generate


byte_at: Callable[[int, int], int] = _reader(8)
word_at: Callable[[int, int], int] = _reader(64)
"""From an address on, the nth."""
set_byte: Callable[[int, int, int], None] = _writer(8)
set_half: Callable[[int, int, int], None] = _writer(32)
set_word: Callable[[int, int, int], None] = _writer(64)
"""From an address on, sets the nth to a value."""
move: Callable[[int, int, int], None] = intrinsic(_move)
"""To an address, from another, so many bytes. With a constant size there is no call."""
start_of: Callable[[NDArray[Any]], int] = intrinsic(_start)
"""An array's address. Numba frees an array after its last use by name, so one must follow."""


@part
def copy(target: int, source: int, size: int) -> None:
    """A short string takes two moves that overlap, and no call."""
    if 8 <= size <= 16:
        move(target, source, 8)
        move(target + size - 8, source + size - 8, 8)
    elif 4 <= size < 8:
        move(target, source, 4)
        move(target + size - 4, source + size - 4, 4)
    elif 16 < size <= 32:
        move(target, source, 16)
        move(target + size - 16, source + size - 16, 16)
    else:
        move(target, source, size)
