"""Fields and methods of values whose class is known only at run time.

What a name means is worked out once for each class: a declared type's field, a record's, a method
of the library, or an attribute of a host's object, whose name may be in snake case.
"""

from collections.abc import Callable, Mapping, MutableMapping
from functools import lru_cache, partial
from operator import attrgetter
from types import MethodType
from typing import Any, NoReturn

from fyke.languages.drl.java.library import shelf_of
from fyke.languages.drl.java.library.system import type_name
from fyke.languages.drl.java.reflection import MISSING, admitted, attribute, is_reachable
from fyke.languages.drl.java.values.exceptions import Thrown, null_pointer
from fyke.languages.drl.java.values.names import accessor, capitalised, snake_case, spellings
from fyke.languages.drl.java.values.objects import Instance, Record, spelled, widened

Run = Callable[..., Any]

_FUNCTIONAL = frozenset({"apply", "accept", "test", "get", "call", "run", "compare", "send"})
"""The one method of each functional interface, which any Python callable has."""
_MAP_PROPERTIES = frozenset({"size", "empty", "isEmpty", "keySet", "values", "entrySet"})


class _ByClass(dict[type, Run]):
    def __init__(self, resolve: Callable[[type], Run]) -> None:
        self.resolve = resolve

    def __missing__(self, kind: type) -> Run:
        self[kind] = self.resolve(kind)
        return self[kind]


def getter(name: str) -> Callable[[Any], Any]:
    readers = _ByClass(partial(_reader, name))

    def read(owner: Any) -> Any:
        if type(owner) is Record and name in (fields := owner._fields):
            return fields[name]
        return readers[type(owner)](owner)

    return read


def setter(name: str) -> Callable[[Any, Any], Any]:
    """It returns the value, as an assignment does."""
    writers = _ByClass(partial(_writer, name))

    def write(owner: Any, value: Any) -> Any:
        writers[type(owner)](owner, value)
        return value

    return write


def caller(name: str, count: int) -> Run:
    """It takes the object, and then so many arguments."""
    methods = _ByClass(partial(_method, name, count))
    if count == 0:
        return lambda owner: methods[type(owner)](owner)
    if count == 1:
        return lambda owner, only: methods[type(owner)](owner, only)
    return lambda owner, *arguments: methods[type(owner)](owner, *arguments)


def get(owner: object, name: str) -> Any:
    kind: type = type(owner)
    return _reader(name, kind)(owner)


def _is_host_class(kind: type) -> bool:
    module = kind.__module__
    return not issubclass(kind, Instance) and not (
        kind in (str, int, float, bool, list, dict, tuple, set)
        or module in ("decimal", "datetime")
        or module.startswith(__package__)
    )


def _refusal(what: str, name: str) -> Run:
    def refuse(owner: object, *_: object) -> NoReturn:
        if owner is None:
            raise null_pointer(f"use the {what} {name!r} of")
        kind = f"NoSuch{what.title()}Exception"
        message = f"{type_name(owner)} has no {what} {name!r} that a rule can use so"
        if isinstance(owner, Record):
            message += "; a record has only getters and setters, so bind a class to its name"
        raise Thrown(kind, message)

    return refuse


def _from_library(kind: type, count: int, *names: str) -> Run | None:
    if kind is type(None):
        return None
    shelf = shelf_of(kind)
    for name in names:
        if (method := shelf.methods.get(name)) and method.takes(1 + count):
            return method.run
        for lender, convert in shelf.borrows:
            if (method := lender.methods.get(name)) and method.takes(1 + count):
                return partial(_borrowed, method.run, convert)
    return None


def _borrowed(run: Run, convert: Run, owner: object, *arguments: object) -> Any:
    return run(convert(owner), *arguments)


def getters_of(name: str) -> tuple[str, ...]:
    """The methods that stand for a field."""
    return f"get{capitalised(name)}", f"is{capitalised(name)}", name


@lru_cache(maxsize=4096)
def _reader(name: str, kind: type) -> Run:
    if issubclass(kind, Instance) and (field := kind._class.find(name)):
        return attrgetter(field.attribute)
    method = _from_library(kind, 0, *getters_of(name))
    if kind is Record and name != "class":
        return lambda record: record._fields.get(spelled(record._fields, name))
    if issubclass(kind, Mapping):
        whole = method if name in _MAP_PROPERTIES else None
        return lambda held: (
            whole(held) if whole and name not in held else held.get(spelled(held, name))
        )
    otherwise: Run = method or (
        len if name == "length" and kind is list else _refusal("field", name)
    )
    if not _is_host_class(kind):
        return otherwise
    names = [*spellings(name), f"get{capitalised(name)}", f"get_{snake_case(name)}"]
    names = [each for each in names if is_reachable(kind, each)]

    def read(owner: object) -> Any:
        if isinstance(owner, type):
            found = attribute(owner, *names)
        else:
            for each in names:
                if (found := getattr(owner, each, MISSING)) is not MISSING:
                    break
        if not names or found is MISSING:
            return otherwise(owner)
        return admitted(found() if type(found) is MethodType else found)

    return read


def _writer(name: str, kind: type) -> Run:
    if issubclass(kind, Instance) and (field := kind._class.find(name)):
        return lambda owner, value: setattr(owner, field.attribute, field.convert(value))
    if kind is Record:
        return lambda record, value: record.__setattr__(name, value)
    if issubclass(kind, MutableMapping):
        return lambda held, value: held.__setitem__(spelled(held, name), value)
    otherwise = _from_library(kind, 1, f"set{capitalised(name)}") or _refusal("field", name)
    if not _is_host_class(kind):
        return otherwise

    def write(owner: object, value: object) -> None:
        method = attribute(owner, f"set{capitalised(name)}", f"set_{snake_case(name)}")
        if callable(method):
            method(value)
        elif found := next((n for n in spellings(name) if attribute(owner, n) is not MISSING), ""):
            setattr(owner, found, widened(value, getattr(owner, found)))
        else:
            otherwise(owner, value)

    return write


def _method(name: str, count: int, kind: type) -> Run:
    plain = name.partition("(")[0]
    method = _from_library(kind, count, name)
    field = accessor(plain, count)
    if field and not method:
        method = _writer(field, kind) if count else _reader(field, kind)
        if plain.startswith("is") and (kind is Record or kind is dict):
            return partial(_flag, method)
    elif not method and not count and kind is Record:
        method = partial(_component, plain)
    otherwise = method or _refusal("method", plain)
    if not _is_host_class(kind):
        return otherwise
    names = (plain, snake_case(plain))

    def call(owner: Any, *arguments: object) -> Any:
        found = attribute(owner, *names)
        if callable(found):
            return admitted(found(*arguments))
        if found is not MISSING and not arguments:
            return found
        if not method and plain in _FUNCTIONAL and callable(owner):
            return admitted(owner(*arguments))
        return otherwise(owner, *arguments)

    return call


def _flag(read: Run, owner: object) -> object:
    found = read(owner)
    return False if found is None else found


def _component(name: str, record: Record) -> object:
    """`name()`, as a Java record has it, or `hasName()`, if the field is there."""
    found = record._fields.get(spelled(record._fields, name), MISSING)
    return _refusal("method", name)(record) if found is MISSING else found
