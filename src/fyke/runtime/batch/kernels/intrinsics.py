"""Instructions on words and arrays that Numba lacks, in LLVM's terms. None checks its bounds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from fyke.columns.arrays import Ints
from fyke.runtime.batch.kernels.jit import Bytes

SPAN = 16
"""How many values `count_below` reads."""


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, cgutils.voidptr_t), [offset])


def _load_word(_: Any, data: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], *arguments)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.int64), generate


def _store_word(_: Any, data: Any, at: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], *arguments[:2])
        builder.store(arguments[2], builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.void(data, types.int64, types.int64), generate


def _lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate


def _count_below(_: Any, values: Any, start: Any, size: Any, limit: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, first, count, bound = arguments
        word, lane = ir.IntType(64), ir.IntType(32)
        vector = ir.VectorType(word, SPAN)
        address = _address(context, builder, signature.args[0], array, builder.mul(first, word(8)))
        read = builder.load(builder.bitcast(address, vector.as_pointer()), align=8)
        one = builder.insert_element(vector(None), bound, lane(0))
        bounds = builder.shuffle_vector(one, one, ir.VectorType(lane, SPAN)(None))
        below = builder.bitcast(builder.icmp_signed("<", read, bounds), ir.IntType(SPAN))
        wanted = builder.sub(builder.shl(word(1), count), word(1))
        return builder.ctpop(builder.and_(builder.zext(below, word), wanted))

    return types.int64(values, types.int64, types.int64, types.int64), generate


def _copy_bytes(_: Any, target: Any, to: Any, source: Any, at: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        written = _address(context, builder, signature.args[0], *arguments[:2])
        read = _address(context, builder, signature.args[2], *arguments[2:4])
        cgutils.raw_memcpy(builder, written, read, arguments[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), generate


def _prefetch(_: Any, values: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        offset = builder.mul(arguments[1], arguments[1].type(8))
        address = _address(context, builder, signature.args[0], arguments[0], offset)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, word(0), word(3), word(1)])  # To read, to keep, as data.

    return types.void(values, types.int64), generate


prefetch: Callable[[NDArray[Any], int], None] = intrinsic(_prefetch)
"""Asks for the nth eight bytes to be in the cache soon."""
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
"""The number of the lowest bit that is set. There must be one."""
count_below: Callable[[Ints, int, int, int], int] = intrinsic(_count_below)
"""From a start, of at most `SPAN` values, how many are below a limit. It reads all `SPAN`."""
store_word: Callable[[Bytes, int, int], None] = intrinsic(_store_word)
"""At any offset, eight bytes."""
load_word: Callable[[Bytes, int], np.uint64] = intrinsic(_load_word)
"""The eight bytes at any offset."""
copy_bytes: Callable[[NDArray[Any], int, Bytes, int, int], None] = intrinsic(_copy_bytes)
"""To a target and its offset, from a source and its offset, so many bytes."""
