"""The classes that rules name, and their objects: declared instances and open records.

All that an object holds beside its fields has a name with an underscore, out of a rule's reach.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from typing import Any, ClassVar

from fyke.languages.drl.java.types import JavaType, Kind
from fyke.languages.drl.java.values.exceptions import Thrown
from fyke.languages.drl.java.values.names import attribute_name, capitalised, spellings
from fyke.languages.drl.java.values.text import shown, text
from fyke.model import types as t
from fyke.model.errors import suggestion

_READY = {Kind.WHOLE: int, Kind.REAL: float, Kind.BOOLEAN: bool, Kind.TEXT: str}


@dataclass(slots=True)
class Field:
    name: str
    type: JavaType
    key: bool
    held: t.Type
    """The model's type for what input gives this field."""
    convert: Callable[[Any], Any]
    """Any value as one of the field's type. Raises Thrown if it is none."""
    default: Callable[[], Any]
    attribute: str = field(init=False)
    ready: object = field(init=False)
    """The class of the values that need no conversion, if that is a scalar."""

    def __post_init__(self) -> None:
        self.attribute = attribute_name(self.name)
        self.ready = _READY.get(self.type.kind)


class Class:
    """A declared type or, while it is `open`, one of which a rule may use any field."""

    def __init__(self, name: str, build: Callable[["Class", Mapping[str, Any]], Any]) -> None:
        self.name = name
        self.build = partial(build, self)
        """A new object from a record. Raises EvaluationError if a value does not fit its field."""
        self.open = True
        self.parent: Class | None = None
        self.fields: dict[str, Field] = {}
        """Inherited ones first."""
        self.positional: tuple[str, ...] = ()
        self.constants: dict[str, Constant] = {}
        self.python: type[Any] = Record
        """The class of its objects. That of a closed type takes every field, in order."""

    def __deepcopy__(self, copies: object) -> "Class":
        return self

    @property
    def lineage(self) -> tuple[str, ...]:
        return (self.name, *(self.parent.lineage if self.parent else ()))

    @property
    def keys(self) -> list[Field]:
        return [each for each in self.fields.values() if each.key]

    def find(self, name: str) -> Field | None:
        """The field of this name, or the one that has the same getter."""
        if found := self.fields.get(name):
            return found
        getter = capitalised(name)
        return next((f for f in self.fields.values() if capitalised(f.name) == getter), None)

    def convert(self, value: Any) -> Any:
        """The value as one of this class, for which a record or a constant's name may stand."""
        if type(value) is dict:
            return self.build(value)
        if self.open or value is None or isinstance(value, self.python):
            return value
        if self.constants and isinstance(value, str | Enum) and text(value) in self.constants:
            return self.constants[text(value)]
        hint = f"; {suggestion(text(value), self.constants)}" if self.constants else ""
        raise Thrown("ClassCastException", f"{shown(value)} is not of type {self.name}{hint}")

    def value_of(self, name: str) -> "Constant":
        if name not in self.constants:
            raise Thrown("IllegalArgumentException", f"No enum constant {self.name}.{name}")
        return self.constants[name]

    def close(self, *, enum: bool) -> None:
        """Gives the type its own Python class, once its fields are known."""
        base = self.parent.python if self.parent else Constant if enum else Instance
        slots = [each.attribute for each in self.fields.values()]
        body: dict[str, Any] = {}
        sets = "".join(f"\n _self.{slot} = {slot}" for slot in slots) or " pass"
        exec(f"def __init__(_self, {', '.join(slots)}):{sets}", {"__builtins__": {}}, body)
        body |= {"_class": self, "__slots__": [s for s in slots if not hasattr(base, s)]}
        if self.keys and not enum:
            body |= {"__eq__": _equal_keys, "__hash__": _hash_of_keys}
        self.python = type(self.name, (base,), body)
        self.open = False


class Instance:
    """An object of a declared type. It equals another by its `@key` fields, if it has any."""

    __slots__ = ()
    _class: ClassVar[Class]

    def __repr__(self) -> str:
        return _described(self)


class Constant(Instance):
    """A constant of a declared enum."""

    __slots__ = ("_name", "_ordinal")
    _name: str
    _ordinal: int

    def __repr__(self) -> str:
        return self._name

    def __deepcopy__(self, copies: object) -> "Constant":
        return self


class Record:
    """An object of an open type. Python code reads and sets its fields as attributes."""

    __slots__ = ("_class", "_fields")
    _class: Class
    _fields: dict[str, Any]

    def __init__(self, of: Class, fields: dict[str, Any]) -> None:
        _set_class(self, of)
        _set_fields(self, fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._fields.get(spelled(self._fields, name))

    def __setattr__(self, name: str, value: object) -> None:
        fields, known = self._fields, self._class.fields.get(name)
        name = name if name in fields else spelled(fields, name)
        fields[name] = known.convert(value) if known else widened(value, fields.get(name))

    def __repr__(self) -> str:
        return _described(self)


_set_class, _set_fields = (vars(Record)[slot].__set__ for slot in Record.__slots__)


def widened(value: object, old: object) -> object:
    """A field that holds a double is one, so a whole number that is put there becomes a double."""
    return float(value) if type(value) is int and type(old) is float else value


def spelled(fields: dict[str, Any], name: str) -> str:
    """The key under which a record has this field, or else the name itself."""
    for each in spellings(name):
        if each in fields:
            return each
    return name


def fields_of(value: Instance | Record) -> dict[str, Any]:
    if isinstance(value, Record):
        return value._fields
    return {name: getattr(value, each.attribute) for name, each in value._class.fields.items()}


def key_values(value: Instance | Record) -> list[Any]:
    held = fields_of(value)
    return [held.get(each.name) for each in value._class.keys]


def _equal_keys(one: Instance, other: Any) -> bool:
    return type(one) is type(other) and key_values(one) == key_values(other)


def _hash_of_keys(value: Instance) -> int:
    return hash(tuple(each for each in key_values(value) if isinstance(each, Hashable)))


def _described(value: Instance | Record) -> str:
    """As in Drools, the text of a declared subtype leaves out what it inherits."""
    parent = value._class.parent
    inherited = parent.fields if parent and isinstance(value, Instance) else ()
    own = ((name, each) for name, each in fields_of(value).items() if name not in inherited)
    inside = ", ".join(f"{name}={text(each)}" for name, each in own)
    return f"{value._class.name}( {inside} )"
