"""Lists, sets and queues, and the classes Arrays and Collections."""

from collections.abc import Callable, Collection, Iterable, Sequence, Set
from functools import cmp_to_key
from typing import Any

from fyke.languages.drl.java.library.shelves import ANYTHING, Shelf, shelved
from fyke.languages.drl.java.library.system import equals
from fyke.languages.drl.java.types import BOOLEAN, INT, OBJECT, STRING, VOID
from fyke.languages.drl.java.values.comparison import compare
from fyke.languages.drl.java.values.containers import (
    NATURAL,
    HashSet,
    LinkedHashSet,
    TreeSet,
    checked,
    elements,
)
from fyke.languages.drl.java.values.exceptions import Thrown, sized
from fyke.languages.drl.java.values.text import text
from fyke.languages.drl.java.values.views import SubList


@shelved("java.util.Iterator", new=False)
class Cursor:
    def __init__(self, collection: Any) -> None:
        self._collection = collection
        self._values = elements(collection)
        self._taken = self._removed = 0

    def has_next(self) -> bool:
        return self._taken < len(self._values)

    def next(self) -> object:
        self._taken += 1
        return _end(self._values[self._taken - 1 : self._taken], 0)

    def remove(self) -> None:
        if isinstance(self._collection, Set):
            _remove(self._collection, self._values[self._taken - 1])
        else:
            self._removed += 1
            del self._collection[self._taken - self._removed]


def _end(values: Iterable[Any], index: int) -> Any:
    if not values:
        raise Thrown("NoSuchElementException")
    return (values if isinstance(values, list) else elements(values))[index]


def _index(values: Iterable[Any], value: object) -> int:
    if type(value) is str and type(values) is list and value in values:
        return values.index(value)
    return next((at for at, each in enumerate(values) if equals(each, value)), -1)


def _last_index(values: Sequence[Any], value: object) -> int:
    found = _index(values[::-1], value)
    return found if found < 0 else len(values) - 1 - found


def _contains(values: Collection[Any], value: object) -> bool:
    return value in values if isinstance(values, Set) else _index(values, value) >= 0


def _add(values: Any, first: Any, *second: object) -> bool:
    """`add(value)`, or `add(index, value)`."""
    before = len(values)
    if second:
        values.insert(checked(first, before + 1), *second)
    elif type(values) is not list and isinstance(values, Set):
        values.add(first)  # type: ignore[attr-defined]
    else:
        values.append(first)
    return len(values) > before


def _add_all(values: Any, first: Any, *second: Any) -> bool:
    before, added = len(values), elements(second[0] if second else first)
    sized(before + len(added))
    if second:
        values[checked(first, before + 1) : first] = added
    else:
        for each in added:
            _add(values, each)
    return len(values) > before


def _remove(values: Any, value: object) -> bool:
    before = len(values)
    if isinstance(values, Set):
        values.discard(value)  # type: ignore[attr-defined]
    elif (at := _index(values, value)) >= 0:
        del values[at]
    return len(values) < before


def _remove_either(values: Any, *given: Any) -> object:
    """With no static type to go by, a whole number is an index unless the list holds such."""
    if not given:
        return _take(values, 0)
    by_index = type(given[0]) is int and not all(type(each) is int for each in values)
    return _remove_at(values, *given) if by_index else _remove(values, *given)


def _remove_at(values: Any, index: int) -> object:
    return values.pop(checked(index, len(values)))


def _keep(values: Any, wanted: Callable[[Any], bool]) -> bool:
    before, cursor = len(values), Cursor(values)
    for stays in [wanted(each) for each in elements(values)]:
        cursor.next()
        if not stays:
            cursor.remove()
    return len(values) < before


def _set(values: Any, index: int, value: object) -> object:
    old, values[index] = values[checked(index, len(values))], value
    return old


def _take(values: Any, index: int) -> object:
    _end(values, index)
    return values.pop(index)


def _order(comparator: Any) -> Any:
    return NATURAL if comparator is None else cmp_to_key(getattr(comparator, "compare", comparator))


def _sort(values: Any, comparator: Any = None) -> None:
    values.sort(key=_order(comparator))


def _sub_list(values: Any, start: int, end: int) -> Any:
    return SubList(values, start, values[checked(start, end + 1) : checked(end, len(values) + 1)])


def _filled(kind: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    """A constructor that takes nothing, a capacity or a collection."""
    return lambda given=0: kind([] if isinstance(given, int) else elements(given))


def _listed(*values: Any) -> list[Any]:
    """Java spreads an array that is the only argument."""
    return list(values[0] if len(values) == 1 and isinstance(values[0], list) else values)


COLLECTION = Shelf("Collection", extends=ANYTHING)
COLLECTION.held = (list, tuple, Set)
COLLECTION.has(INT, size=len)
COLLECTION.has(VOID, clear=lambda values: values.clear())
COLLECTION.has(OBJECT.array(), toArray=lambda values, array=None: elements(values))
COLLECTION.has(OBJECT, iterator=Cursor)
COLLECTION.has(
    BOOLEAN,
    isEmpty=lambda values: not values,
    contains=_contains,
    containsAll=lambda values, others: all(_contains(values, each) for each in others),
    add=_add,
    addAll=_add_all,
    remove=_remove,
    removeAll=lambda values, others: _keep(values, lambda each: not _contains(others, each)),
    retainAll=lambda values, others: _keep(values, lambda each: _contains(others, each)),
)
Shelf("Iterable", extends=COLLECTION)

LIST = Shelf("List", Sequence, extends=COLLECTION)
LIST.held = (list, tuple)
LIST.has(INT, indexOf=_index, lastIndexOf=_last_index)
LIST.has(LIST.type, subList=_sub_list)
LIST.has(BOOLEAN, offer=_add, offerLast=_add, offerFirst=lambda values, v: _add(values, 0, v))
LIST.has(VOID, sort=_sort, addLast=_add, addFirst=lambda values, value: values.insert(0, value))
LIST.has(
    OBJECT,
    get=lambda values, index: values[checked(index, len(values))],
    set=_set,
    remove=_remove_either,
    getFirst=lambda values: _end(values, 0),
    getLast=lambda values: _end(values, -1),
    removeFirst=lambda values: _take(values, 0),
    removeLast=lambda values: _take(values, -1),
    **dict.fromkeys(("peek", "peekFirst"), lambda values: values[0] if values else None),
    **dict.fromkeys(("poll", "pollFirst"), lambda values: values.pop(0) if values else None),
    peekLast=lambda values: values[-1] if values else None,
    pollLast=lambda values: values.pop() if values else None,
    push=lambda values, value: values.insert(0, value),
    pop=lambda values: _take(values, 0),
    send=_add,  # A list may be bound as a channel.
)
# The translator picks these overloads where it knows the argument's type. No rule can name them.
LIST.has(OBJECT, **{"remove(int)": _remove_at})
LIST.has(BOOLEAN, **{"remove(Object)": _remove})
COLLECTION.has(BOOLEAN, **{"remove(int)": _remove, "remove(Object)": _remove})
LIST.offers(LIST.type, of=_listed, copyOf=elements)

for _name in ("ArrayList", "LinkedList", "java.util.Vector", "java.util.ArrayDeque"):
    Shelf(_name, extends=LIST).makes(_filled(list))
for _name in ("java.util.Queue", "java.util.Deque"):
    Shelf(_name, extends=LIST)


class Stack(list[Any]):
    """A list whose top is its end."""


def _push(stack: Stack, value: object) -> object:
    stack.append(value)
    return value


_stack = Shelf("java.util.Stack", Stack, extends=LIST)
_stack.makes(lambda: Stack())
_stack.has(OBJECT, push=_push, pop=lambda s: _take(s, -1), peek=lambda s: _end(s, -1))
_stack.has(BOOLEAN, empty=lambda values: not values)

SET = Shelf("Set", Set, extends=COLLECTION)
SET.has(OBJECT, first=lambda values: _end(values, 0), last=lambda values: _end(values, -1))
SET.offers(SET.type, of=lambda *values: LinkedHashSet(_listed(*values)), copyOf=LinkedHashSet)
for _kind in (HashSet, LinkedHashSet, TreeSet):
    Shelf(_kind.__name__, extends=SET).makes(_filled(_kind))
Shelf("SortedSet", extends=SET)
Shelf("java.util.EnumSet", extends=SET).offers(
    SET.type, of=lambda *values: TreeSet(values), noneOf=lambda kind: TreeSet()
)

_arrays = Shelf("Arrays")
_arrays.offers(LIST.type, asList=_listed)
_arrays.offers(STRING, toString=text, deepToString=text)
_arrays.offers(BOOLEAN, equals=equals)
_arrays.offers(VOID, sort=_sort)
_arrays.offers(VOID, fill=lambda array, value: array.__setitem__(slice(None), [value] * len(array)))


def _reversed_order(a: object, b: object) -> int:
    return compare(b, a)


COLLECTIONS = Shelf("Collections")
COLLECTIONS.constants.update(EMPTY_LIST=())
COLLECTIONS.offers(INT, frequency=lambda values, value: sum(equals(each, value) for each in values))
COLLECTIONS.offers(SET.type, emptySet=lambda: HashSet(), singleton=lambda value: HashSet([value]))
COLLECTIONS.offers(LIST.type, emptyList=list, singletonList=lambda value: [value])
COLLECTIONS.offers(
    BOOLEAN,
    addAll=lambda values, *added: _add_all(values, _listed(*added)),
    disjoint=lambda values, others: not any(_contains(values, each) for each in others),
)
COLLECTIONS.offers(
    VOID,
    sort=_sort,
    reverse=lambda values: values.reverse(),
    swap=lambda values, i, j: _set(values, i, _set(values, j, values[checked(i, len(values))])),
)
COLLECTIONS.offers(
    OBJECT,
    min=lambda values, order=None: _end(sorted(values, key=_order(order)), 0),
    max=lambda values, order=None: _end(sorted(values, key=_order(order), reverse=True), 0),
    reverseOrder=lambda: _reversed_order,
    **{f"unmodifiable{name}": lambda values: values for name in ("List", "Set", "Map")},
)
Shelf("java.util.Comparator", extends=ANYTHING).offers(
    OBJECT, naturalOrder=lambda: compare, reverseOrder=lambda: _reversed_order
)
