"""Compiles a kernel at its first call, for the one signature that its annotations give."""

import functools
import inspect
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba import types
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
    """Whether an earlier process left this kernel compiled, for these sources, Python and Numba."""
    folder = _dispatcher(function := inspect.unwrap(function)).stats.cache_path
    name = f"*.{function.__qualname__}-*.py{sys.version_info.major}{sys.version_info.minor}*.nbi"
    indexes = Path(folder).glob(name) if folder else ()
    with suppress(OSError):
        return any(numba.__version__.encode() in each.read_bytes() for each in indexes)
    return False


def part(function: _Function) -> _Function:
    """A function that only kernels call. It makes no array, so it need count no references."""
    return cast(_Function, numba.njit(forceinline=True, error_model="numpy", _nrt=False)(function))
