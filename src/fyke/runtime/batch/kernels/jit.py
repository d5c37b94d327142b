"""Compiles a kernel at its first call, for the one signature that its annotations give."""

import functools
import inspect
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from fyke.columns.arrays import Ints, Mask
from fyke.model.garbage import CollectorPause
from fyke.runtime.batch.kernels.stamps import stamp_of

Bytes: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.float64]
Grid: TypeAlias = Annotated[Ints, "two dimensions, may be changed"]
IntsOut: TypeAlias = Annotated[Ints, "changed"]
BytesOut: TypeAlias = Annotated[Bytes, "changed"]
HalvesOut: TypeAlias = Annotated[NDArray[np.uint32], "changed"]

SPAN = 16
"""How many values `count_below` reads."""

# Arrow's buffers are read-only, and without a signature Numba would compile again for them.
_TYPES: dict[object, Any] = {
    int: types.int64,
    bool: types.boolean,
    Ints: types.Array(types.int64, 1, "C", readonly=True),
    Floats: types.Array(types.float64, 1, "C", readonly=True),
    Mask: types.Array(types.boolean, 1, "C", readonly=True),
    Bytes: types.Array(types.uint8, 1, "C", readonly=True),
    Grid: types.int64[:, ::1],
    IntsOut: types.int64[::1],
    BytesOut: types.uint8[::1],
    HalvesOut: types.uint32[::1],
}
_COMPILING = threading.Lock()
_SECONDS: list[float] = []

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _dispatcher(function: Callable[..., Any]) -> Any:
    # Numba's cache watches only a kernel's own file, so its name must tell of all the others.
    function.__qualname__ = f"v{stamp_of(function.__module__):x}.{function.__name__}"
    try:
        return numba.njit(nogil=True, cache=True, error_model="numpy")(function)
    except RuntimeError:  # There is no folder to keep compiled code in.
        return numba.njit(nogil=True, error_model="numpy")(function)


def kernel(function: _Function) -> _Function:
    compiled = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with _COMPILING:
                compiled = compiled or _compiled(function)
        try:
            return compiled(*arguments)
        except SystemError as error:
            # Ctrl-C, if it comes while Numba wraps up a result.
            cause = error.__cause__
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise (cause if isinstance(cause, KeyboardInterrupt) else error) from None

    return cast(_Function, call)


def _compiled(function: Callable[..., Any]) -> Any:
    parameters = inspect.signature(function).parameters.values()
    start, dispatcher = time.thread_time(), _dispatcher(function)
    with CollectorPause():
        dispatcher.compile(tuple(_TYPES[each.annotation] for each in parameters))
    dispatcher.disable_compile()
    _SECONDS.append(time.thread_time() - start)
    return dispatcher


def seconds_compiling() -> float:
    """The processor time that this process has spent on compiling kernels, or on loading them."""
    return sum(_SECONDS)


def is_cached(function: Callable[..., Any]) -> bool:
    """Whether an earlier process left this kernel compiled."""
    folder = _dispatcher(inspect.unwrap(function)).stats.cache_path
    return bool(folder) and any(Path(folder).glob(f"*.{function.__name__}-*.nbi"))


def part(function: _Function) -> _Function:
    """A function that only kernels call. It makes no array, so it need count no references."""
    return cast(_Function, numba.njit(forceinline=True, error_model="numpy", _nrt=False)(function))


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
