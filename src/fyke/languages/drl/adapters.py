"""Lets a user's object be a fact of a declared type that it does not fit as it is.

Compiled code reads a declared type's fields as plain attributes, and trusts their types. An adapter
has those, and reads and writes the object behind it, whose names may be in snake case.
"""

from enum import Enum
from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.java.members import setter
from fyke.languages.drl.java.values.objects import Constant, Instance


class Adapters:
    def __init__(self, program: java.Program) -> None:
        self._classes = program.classes
        self._made: dict[str, type] = {}

    def fitted(self, item: Any, of: java.Class) -> Any:
        """The object itself if it can do without an adapter, so that host code gets it back."""
        if isinstance(item, Instance) or all(self._fits(item, f) for f in of.fields.values()):
            return item
        return self.adapter(item, of)

    def _fits(self, item: object, field: java.Field) -> bool:
        if not hasattr(item, field.attribute) or self._classes.closed(field.type):
            return False
        value = getattr(item, field.attribute)
        return field.convert(value) is value if value is not None else not field.type.primitive

    def adapter(self, item: object, of: java.Class) -> Any:
        if of.name not in self._made:
            body: dict[str, Any] = {f.attribute: self._property(f) for f in of.fields.values()}
            if not of.keys:
                body |= {"__eq__": _same_subject, "__hash__": lambda one: id(one._subject)}
            body |= {"__slots__": ("_subject",), "__getattr__": _of_subject}
            self._made.setdefault(of.name, type(of.name, (of.python,), body))
        adapter: Any = object.__new__(self._made[of.name])
        adapter._subject = item
        return adapter

    def _property(self, field: java.Field) -> property:
        nested, write = self._classes.closed(field.type), setter(field.name)

        def get(adapter: Any) -> Any:
            value = java.get(adapter._subject, field.name)
            if value is None:
                return field.type.zero
            if nested and not nested.constants and not isinstance(value, dict | Instance):
                return self.adapter(value, nested)
            return field.convert(value)

        def put(adapter: Any, value: Any) -> None:
            if isinstance(value, Constant):
                now = java.get(adapter._subject, field.name)
                value = type(now)[value._name] if isinstance(now, Enum) else value._name
            write(adapter._subject, value._subject if _is_adapter(value) else value)

        return property(get, put)


def _is_adapter(value: object) -> bool:
    return isinstance(value, Instance) and hasattr(type(value), "_subject")


def subject_of(value: Any) -> Any:
    """The object behind an adapter; None for any other value."""
    return value._subject if _is_adapter(value) else None


def _same_subject(one: Any, other: Any) -> bool:
    return one._subject is (other._subject if _is_adapter(other) else other)


def _of_subject(adapter: Any, name: str) -> Any:
    return getattr(adapter._subject, name)
