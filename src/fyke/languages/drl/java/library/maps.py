"""Maps, which are Python's dicts."""

from collections.abc import Callable, Mapping
from typing import Any

from fyke.languages.drl.java.library.collections import COLLECTION, COLLECTIONS, SET
from fyke.languages.drl.java.library.shelves import ANYTHING, Shelf, shelved
from fyke.languages.drl.java.types import BOOLEAN, INT, OBJECT, VOID
from fyke.languages.drl.java.values.containers import HashMap, TreeMap, elements
from fyke.languages.drl.java.values.relations import contains
from fyke.languages.drl.java.values.text import text
from fyke.languages.drl.java.values.views import MapSet, MapValues


@shelved("java.util.Map.Entry", new=False)
class Entry:
    def __init__(self, held: Any, name: object) -> None:
        self._map, self._key, self._value = held, name, held[name]

    def __str__(self) -> str:
        return f"{text(self._key)}={text(self._value)}"

    def get_key(self) -> object:
        return self._key

    def get_value(self) -> object:
        return self._value

    def set_value(self, value: object) -> object:
        self._value = value
        return _put(self._map, self._key, value)


def _put(held: Any, name: object, value: object) -> object:
    old, held[name] = held.get(name), value
    return old


def _put_if_absent(held: Any, name: object, value: object) -> object:
    return _put(held, name, value) if held.get(name) is None else held[name]


def _filled(kind: Callable[[Any], Any]) -> Callable[..., Any]:
    """A constructor that takes nothing, a capacity or a map."""
    return lambda given=0: kind(() if isinstance(given, int) else ((k, given[k]) for k in given))


def paired(*values: Any) -> dict[Any, Any]:
    return dict(zip(values[::2], values[1::2], strict=True))


MAP = Shelf("Map", Mapping, extends=ANYTHING)
MAP.offers(MAP.type, of=paired, copyOf=_filled(dict))
MAP.has(INT, size=len)
MAP.has(VOID, clear=lambda held: held.clear(), putAll=lambda held, other: held.update(other))
MAP.has(COLLECTION.type, values=lambda held: MapValues(held))
MAP.has(
    SET.type,
    keySet=lambda held: MapSet(held, lambda name: name),
    entrySet=lambda held: MapSet(held, lambda name: Entry(held, name)),
)
MAP.has(
    BOOLEAN,
    isEmpty=lambda held: not held,
    containsKey=lambda held, name: name in held,
    containsValue=lambda held, value: contains(held.values(), value),
)
MAP.has(
    OBJECT,
    get=lambda held, name: held.get(name),
    getOrDefault=lambda held, name, default: held.get(name, default),
    put=_put,
    putIfAbsent=_put_if_absent,
    replace=lambda held, name, value: _put(held, name, value) if name in held else None,
    firstKey=lambda held: elements(held)[0],
    lastKey=lambda held: elements(held)[-1],
    **dict.fromkeys(
        ("remove", "remove(int)", "remove(Object)"), lambda held, name: held.pop(name, None)
    ),
)

for _name, _kind in (
    ("HashMap", HashMap),
    ("ConcurrentHashMap", HashMap),
    ("java.util.Hashtable", HashMap),
    ("LinkedHashMap", dict),
    ("TreeMap", TreeMap),
):
    Shelf(_name, extends=MAP).makes(_filled(_kind))
Shelf("SortedMap", extends=MAP)
Shelf("java.util.AbstractCollection", MapValues, extends=COLLECTION)

COLLECTIONS.offers(MAP.type, emptyMap=dict, singletonMap=paired)
