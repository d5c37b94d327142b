"""The catalogue of the library. A rule reaches a built-in Python value only through its shelf."""

import inspect
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, TypeVar

from fyke.languages.drl.java.types import (
    BOOLEAN,
    DOUBLE,
    LONG,
    OBJECT,
    STRING,
    VOID,
    JavaType,
    named,
)
from fyke.languages.drl.java.values.names import capitalised
from fyke.languages.drl.java.values.objects import Constant

Run = Callable[..., Any]
_Class = TypeVar("_Class", bound=type)

_RESULTS = {"bool": BOOLEAN, "int": LONG, "float": DOUBLE, "str": STRING, "None": VOID}


@dataclass(frozen=True)
class Method:
    """Unless it is static, `run` takes the object first."""

    run: Run
    result: JavaType

    @cached_property
    def _signature(self) -> inspect.Signature | None:
        try:
            return inspect.signature(self.run)
        except ValueError:
            return None

    def takes(self, count: int) -> bool:
        try:
            return not self._signature or bool(self._signature.bind(*range(count)))
        except TypeError:
            return False


class Shelf:
    """A Java class. `held` are the Python classes of its values."""

    def __init__(self, name: str, *held: type, extends: "Shelf | None" = None) -> None:
        package, _, self.name = name.rpartition(".")
        self.package = package
        """If not empty, the name means this class only where it is imported from there."""
        self.type = named(self.name)
        self.held: tuple[type, ...] = held or (extends.held if extends else ())
        self.methods: ChainMap[str, Method] = extends.methods.new_child() if extends else ChainMap()
        self.statics: dict[str, Method] = {}
        self.constants: dict[str, Any] = {}
        self.new: Method | None = None
        self.borrows: list[tuple[Shelf, Run]] = []
        """Records hold dates and decimals as text and numbers, which so take on their methods."""
        SHELVES[self.name] = self
        _HOLDERS[:0] = [(each, self) for each in held if each not in dict(_HOLDERS)]

    def has(self, result: JavaType, /, **methods: Run) -> None:
        self.methods.update({name: Method(run, result) for name, run in methods.items()})

    def offers(self, result: JavaType, /, **statics: Run) -> None:
        self.statics.update({name: Method(run, result) for name, run in statics.items()})

    def makes(self, run: Run) -> None:
        self.new = Method(run, self.type)


SHELVES: dict[str, Shelf] = {}
_HOLDERS: list[tuple[type, Shelf]] = []


def shelf_of(kind: type) -> Shelf:
    """The shelf of the narrowest class that holds such values."""
    found = [(held, shelf) for held, shelf in _HOLDERS if issubclass(kind, held)]
    others = {held for held, _ in found}
    narrowest = (s for held, s in found if not any(issubclass(o, held) for o in others - {held}))
    return next(narrowest, ANYTHING)


ANYTHING = Shelf("Object")
ENUM = Shelf("Enum", Enum, Constant, extends=ANYTHING)


def shelved(name: str, *aliases: str, new: bool = True) -> Callable[[_Class], _Class]:
    """Shelves a class that is written for the library: `get_time` is the method `getTime`.

    Its annotations give the results' types, and an enum's members are its constants.
    """

    def shelve(kind: _Class) -> _Class:
        shelf = Shelf(name, kind, extends=shelf_of(kind))
        for member, value in vars(kind).items():
            run = getattr(value, "__func__", value)
            if inspect.isfunction(run) and not member.startswith("_"):
                first, *others = member.split("_")
                table = shelf.statics if isinstance(value, staticmethod) else shelf.methods
                table[first + "".join(map(capitalised, others))] = Method(run, _result(run, kind))
        if issubclass(kind, Enum):
            shelf.constants.update(kind.__members__)
            shelf.offers(shelf.type, valueOf=lambda given: kind[given], of=lambda n: kind(n))
            shelf.offers(shelf.type.array(), values=lambda: list(kind))
        elif new:
            shelf.makes(kind)
        for alias in aliases:
            twin = Shelf(alias, extends=shelf)
            twin.statics, twin.constants, twin.new = shelf.statics, shelf.constants, shelf.new
        return kind

    return shelve


def _result(run: Run, owner: type) -> JavaType:
    given = run.__annotations__["return"]
    if given in (owner.__name__, "Self"):
        given = owner
    if known := _RESULTS.get(getattr(given, "__name__", str(given))):
        return known
    written_here = isinstance(given, type) and given.__module__.startswith(__package__)
    return shelf_of(given).type if written_here else OBJECT
