"""The batch runtime: runs the DRESS network on micro-batches of columns, with no Python per row.

To follow a batch, read `runtime` and then these, in order:

| module | job |
| --- | --- |
| `root` | gives each fact its moment in the stream; see `moments` |
| `selection`, `alpha` | find the filters that each fact passes |
| `crew`, `worker` | run each component of the network that the batch concerns |
| `memory`, `search`, `stages` | keep facts, and make `Tokens`, the partial matches, from them |
| `firing`, `report` | make results of the matches, and put them in firing order |

`compiled` has what can be worked out before any batch, and `kernels` the loops.
"""

from fyke.runtime.batch.kernels.blake2b import hex_digests
from fyke.runtime.batch.kernels.jit import is_cached, seconds_compiling
from fyke.runtime.batch.runtime import BatchRuntime

__all__ = ["BatchRuntime", "is_compiled", "seconds_compiling"]


def is_compiled() -> bool:
    """Whether an earlier run compiled the kernels, going by the one that every result needs."""
    return is_cached(hex_digests)
