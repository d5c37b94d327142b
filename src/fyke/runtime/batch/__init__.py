"""The batch runtime: runs the DRESS network on micro-batches of columns, with no Python per row."""

from fyke.runtime.batch.kernels.blake2b import hex_digests
from fyke.runtime.batch.kernels.jit import is_cached, seconds_compiling
from fyke.runtime.batch.runtime import BatchRuntime

__all__ = ["BatchRuntime", "is_compiled", "seconds_compiling"]


def is_compiled() -> bool:
    """Whether an earlier run compiled the kernels, going by the one that every result needs."""
    return is_cached(hex_digests)
