"""Java's sets and maps, which iterate in Java's order, and the elements of any collection."""

import struct
from collections.abc import Hashable, Iterable, Iterator, Mapping, MutableSet
from functools import cmp_to_key
from typing import Any

from fyke.languages.drl.java.values.comparison import compare, key
from fyke.languages.drl.java.values.exceptions import Thrown, null_pointer, sized
from fyke.languages.drl.java.values.numbers import narrow
from fyke.languages.drl.java.values.objects import Constant, Instance, key_values
from fyke.languages.drl.java.values.text import shown

NATURAL = cmp_to_key(compare)


def hash_code(value: object) -> int:
    """Java's, for the classes that specify one. For all others 0, so that runs do not differ."""
    match value:
        case bool():
            return 1231 if value else 1237
        case int():
            return value if narrow(value, 32) == value else narrow(value ^ (value >> 32), 32)
        case float():
            bits = int.from_bytes(struct.pack(">d", value))
            return narrow(bits ^ (bits >> 32), 32)
        case str():
            return _polynomial(0, map(ord, value))
        case list():
            return _polynomial(1, map(hash_code, value))
        case Instance() if value._class.keys and not isinstance(value, Constant):
            return hash_code(key_values(value))
    return 0


def _polynomial(total: int, terms: Iterable[int]) -> int:
    for term in terms:
        total = (31 * total + term) & 0xFFFFFFFF
    return narrow(total, 32)


def _by_bucket(values: list[Any]) -> Iterator[Any]:
    size = 16
    while len(values) > size * 0.75:
        size *= 2

    def bucket(value: object) -> int:
        code = hash_code(value) & 0xFFFFFFFF
        return (code ^ (code >> 16)) % size

    return iter(sorted(values, key=bucket))


class LinkedHashSet(MutableSet[Any]):
    def __init__(self, values: Iterable[Any] = ()) -> None:
        self._values: dict[Hashable, Any] = {}
        for value in values:
            self.add(value)

    def __contains__(self, value: object) -> bool:
        return key(value) in self._values

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values.values())

    def __len__(self) -> int:
        return len(self._values)

    def add(self, value: Any) -> None:
        self._values.setdefault(key(value), value)

    def discard(self, value: Any) -> None:
        self._values.pop(key(value), None)

    def clear(self) -> None:
        self._values.clear()


class HashSet(LinkedHashSet):
    def __iter__(self) -> Iterator[Any]:
        return _by_bucket(list(self._values.values()))


class TreeSet(LinkedHashSet):
    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(self._values.values(), key=NATURAL))


class HashMap(dict[Any, Any]):
    """Iterating it gives Java's order; `keys` and `items` do not."""

    def __iter__(self) -> Iterator[Any]:
        return _by_bucket(list(self.keys()))


class TreeMap(dict[Any, Any]):
    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(self.keys(), key=NATURAL))


def elements(collection: object) -> list[Any]:
    """A copy, so that a loop may change what it walks, and always ends."""
    if collection is None:
        raise null_pointer("go through")
    if isinstance(collection, set | frozenset):
        return list(HashSet(sorted(collection, key=str)))
    if isinstance(collection, Iterable):
        return [*iter(collection)]
    raise Thrown("ClassCastException", f"{shown(collection)} is not a collection")


def checked(index: int, size: int, kind: str = "IndexOutOfBoundsException") -> int:
    if not 0 <= index < size:
        raise Thrown(kind, f"Index {index} out of bounds for length {size}")
    return index


def item(container: Any, index: Any) -> Any:
    """`container[index]`, of an array, a list, a map or a string."""
    if isinstance(container, list | tuple | str):
        return container[checked(index, len(container), "ArrayIndexOutOfBoundsException")]
    if isinstance(container, Mapping):
        return container.get(index)
    return item(elements(container), index)


def set_item(container: Any, index: Any, value: object) -> object:
    if isinstance(container, list):
        checked(index, len(container), "ArrayIndexOutOfBoundsException")
    container[index] = value
    return value


def new_array(zero: object, *sizes: int) -> list[Any]:
    total = 1
    for size in sizes:
        if size < 0:
            raise Thrown("NegativeArraySizeException", str(size))
        total = sized(total * size)
    first, *others = sizes
    return [new_array(zero, *others) for _ in range(first)] if others else [zero] * first
