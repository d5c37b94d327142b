"""Makes a runtime treat a short input as it would a long one.

The runtimes forget, index, share and cut up their work only above certain sizes. Those are
constants of their modules, so while they are lowered, other runs in the process are slower.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from threading import RLock

_LOWEST = {
    "rete": {
        "memory._LEAST_ROOM": 1,
        "spendable._SHIFT": 1,
        "terminal._LEAST_ROOM": 1,
        "revision.journal._LEAST_ROOM": 0,
        "window._SMALL": 0,
        "links._SHORT": 0,
        "alpha._FEW": 0,
    },
    "batch": {
        "memory.COMPACT_FROM": 1,
        "alpha._GROUP_FROM": 1,
        "window._SHARED_ABOVE": 0,
        "index.CHUNK": 3,
        "streams.CHUNK": 3,
        "gate.GATE_FROM": 2,
        "alpha._HASHED": 1,
        "search._WIDE": 0,
    },
}
_LOWERING = RLock()


@contextmanager
def without_thresholds(runtime: str) -> Iterator[None]:
    with _LOWERING, ExitStack() as stack:
        for path, value in _LOWEST[runtime].items():
            module, _, name = f"fyke.runtime.{runtime}.{path}".rpartition(".")
            constants = vars(import_module(module))
            stack.callback(constants.update, {name: constants[name]})
            constants[name] = value
        yield
