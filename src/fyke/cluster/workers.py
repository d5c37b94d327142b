"""Spares a Python worker of Spark's the full collection that follows each of its tasks.

That walks all that Arrow, Numba and pandas have loaded, and takes longer than a small task does.
"""

import gc
import sys

_modules = 0


def settle() -> None:
    """Call it as a task starts. What is there by then is mostly modules, and is there to stay."""
    global _modules
    if _modules != (loaded := len(sys.modules)):
        _modules = loaded
        gc.collect()
        gc.freeze()
