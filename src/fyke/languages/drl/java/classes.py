"""The table of a rule set's classes: what a type's name means, and how its objects are made.

Types go by their simple names, whatever the file and the package.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from fyke.languages.drl.java import conversion
from fyke.languages.drl.java.construction import construct
from fyke.languages.drl.java.conversion import PYTHON_CLASSES, Convert
from fyke.languages.drl.java.hosts import Hosts
from fyke.languages.drl.java.library import SHELVES
from fyke.languages.drl.java.library.system import type_name
from fyke.languages.drl.java.reflection import MISSING
from fyke.languages.drl.java.types import SCALARS, JavaType, Kind
from fyke.languages.drl.java.values.exceptions import Thrown, failure, is_exception
from fyke.languages.drl.java.values.objects import Class, Field, Instance, Record
from fyke.languages.drl.syntax.declarations import Import
from fyke.languages.drl.syntax.expressions import TypeName
from fyke.model.errors import EvaluationError

_JAVAS = ("java.", "org.kie.api.", "org.drools.core.spi.")


class Classes:
    def __init__(self, hosts: Hosts) -> None:
        self.declared: dict[str, Class] = {}
        self.imported: dict[str, str] = {}
        """The full name of each class that is imported by name."""
        self.packages: set[str] = set()
        """Those that are imported whole."""
        self.shadowed: set[str] = set()
        """Names of the library's classes that have turned out to mean the user's own."""
        self._hosts = hosts
        self._all: dict[str, Class] = {}

    def __getitem__(self, name: str) -> Class:
        """A name that is not declared is that of an open type."""
        if name not in self._all:
            self._all.setdefault(name, Class(name, self._build))
        return self._all[name]

    def add_import(self, node: Import) -> None:
        if node.wildcard:
            self.packages.add(node.name)
        else:
            self.imported[node.name.rpartition(".")[2]] = node.name

    def type(self, given: TypeName | str) -> JavaType:
        name = given if isinstance(given, str) else given.name
        found = self._named(name)
        for _ in range(0 if isinstance(given, str) else given.dimensions):
            found = found.array()
        return found

    def _named(self, name: str) -> JavaType:
        first, dot, others = name.partition(".")
        full = self.imported.get(first, first) + dot + others
        package, _, simple = full.rpartition(".")
        javas = not package or full.startswith(_JAVAS) or package == "Map"
        if javas and (package or not (simple in self.declared or simple in self.shadowed)):
            if simple in SCALARS:
                return SCALARS[simple]
            shelf = SHELVES.get(simple)
            if shelf and (package or not shelf.package or shelf.package in self.packages):
                return shelf.type
        return JavaType(simple, Kind.CLASS)

    def closed(self, of: JavaType) -> Class | None:
        """The declared class, if every field of such a value is known."""
        found = self.declared.get(of.name) if of.kind is Kind.CLASS else None
        return found if found and not found.open else None

    def is_unknown(self, of: JavaType) -> bool:
        """Whether such a value could be anything. A record may hold text for an enum."""
        return of.kind is Kind.UNKNOWN or (of.kind is Kind.CLASS and not self.closed(of))

    def bound(self, name: str) -> Any:
        """What the host has bound to a class's name, if anything."""
        return self._hosts.get(name) or self._hosts.get(self.imported.get(name, name))

    def lineage(self, value: object) -> tuple[str, ...]:
        """The names of a value's class and of those above it."""
        if isinstance(value, Instance | Record):
            above = value._class.lineage
            return (*above, *self._above(self.bound(above[-1]))[1:])
        if type(value).__module__ in ("builtins", "decimal", "datetime"):
            return (type_name(value),)
        own = self._above(type(value))
        return (*own, *self[own[0]].lineage[1:])

    def _above(self, kind: object) -> list[str]:
        if not isinstance(kind, type):
            return []
        names = self._hosts.classes
        return [names.get(each, each.__name__) for each in kind.__mro__[:-1]]

    def instance_test(self, of: JavaType) -> Callable[[object], bool]:
        if of.kind is Kind.UNKNOWN:
            return lambda value: value is not None
        if of.kind is Kind.CLASS:
            return partial(self._is_instance, self[of.name])
        held = SHELVES[of.name].held if of.kind is Kind.LIBRARY else (PYTHON_CLASSES[of.kind],)
        flags = of.kind is Kind.BOOLEAN
        return lambda value: isinstance(value, held) and (type(value) is bool) == flags

    def _is_instance(self, of: Class, value: object) -> bool:
        if not of.open or (type(value) is Record and value._class is of):
            return isinstance(value, of.python)
        if isinstance(value, Thrown):
            return is_exception(of.name) and value.is_a(of.name)
        # A record's nested record that names no type could be of any.
        return type(value) is dict or (value is not None and of.name in self.lineage(value))

    def converter(self, to: JavaType, lenient: bool = False) -> Convert:
        """What makes any value into one of this type, or raises Thrown."""
        if to.element:
            return conversion.array_converter(to, self.converter(to.element))
        if to.kind is Kind.LIBRARY:
            return conversion.library_converter(to)
        if to.kind is Kind.CLASS:
            return self[to.name].convert
        return _unchanged if to.kind is Kind.UNKNOWN else conversion.scalar_converter(to, lenient)

    def received(self, value: Any) -> Any:
        """A copy of a held value, in which each record that has an `@type` is an object."""
        if type(value) is list:
            return [self.received(each) for each in value]
        if type(value) is not dict:
            return value
        if isinstance(name := value.get("@type"), str):
            return self[name.rpartition(".")[2]].build(value)
        return {name: self.received(each) for name, each in value.items()}

    def _build(self, of: Class, record: Mapping[str, Any]) -> Any:
        if of.constants:
            raise EvaluationError(f"{of.name} is an enum; give the name of one of its constants")
        values = [
            given
            if type(given := record.get(name)) is each.ready
            else self._field(of, each, record)
            for name, each in of.fields.items()
        ]
        if not of.open:
            return of.python(*values)
        fields = {name: self.received(v) for name, v in record.items() if not name.startswith("@")}
        fields.update(zip(of.fields, values, strict=True))
        if not isinstance(kind := self.bound(of.name), type):
            return Record(of, fields)
        try:
            return construct(kind, fields)
        except Exception as error:
            raise EvaluationError(f"cannot make a {of.name}: {failure(error)}") from error

    def _field(self, of: Class, field: Field, record: Mapping[str, Any]) -> Any:
        given = record.get(field.name, MISSING)
        if given is MISSING or (given is None and field.type.primitive):
            return field.default()
        try:
            return field.convert(self.received(given))
        except Thrown as error:
            raise EvaluationError(f"{of.name}.{field.name}: {error.message}") from None


def _unchanged(value: object) -> object:
    return value
