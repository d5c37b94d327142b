"""Static types. Generics are erased, and a value always is what its expression's type says."""

from dataclasses import dataclass
from enum import Enum, auto


class Kind(Enum):
    """How the values of a type are held."""

    WHOLE = auto()  # int, within int64
    REAL = auto()  # float
    DECIMAL = auto()  # Decimal, with its scale
    BOOLEAN = auto()
    CHAR = auto()  # a str of length one
    TEXT = auto()
    ARRAY = auto()  # list
    LIBRARY = auto()  # as the library's shelf of that name says
    CLASS = auto()  # a declared type, an open record or a host's object
    UNKNOWN = auto()
    NULL = auto()


@dataclass(frozen=True, slots=True)
class JavaType:
    name: str
    kind: Kind
    primitive: bool = False
    """Whether it is never null."""
    element: "JavaType | None" = None

    def __str__(self) -> str:
        return self.name

    def array(self) -> "JavaType":
        return JavaType(f"{self.name}[]", Kind.ARRAY, element=self)

    def boxed(self) -> "JavaType":
        return SCALARS[_BOXES[self.name][0]] if self.primitive else self

    @property
    def zero(self) -> object:
        """What a field or an array's element holds at first."""
        return _BOXES[self.name][2] if self.primitive else None


_BOXES: dict[str, tuple[str, Kind, object]] = {
    "byte": ("Byte", Kind.WHOLE, 0),
    "short": ("Short", Kind.WHOLE, 0),
    "int": ("Integer", Kind.WHOLE, 0),
    "long": ("Long", Kind.WHOLE, 0),
    "float": ("Float", Kind.REAL, 0.0),
    "double": ("Double", Kind.REAL, 0.0),
    "boolean": ("Boolean", Kind.BOOLEAN, False),
    "char": ("Character", Kind.CHAR, "\0"),
}

OBJECT = JavaType("Object", Kind.UNKNOWN)
"""Also the type of whatever is known only at run time."""
VOID = JavaType("void", Kind.UNKNOWN)
NULL = JavaType("null", Kind.NULL)
STRING = JavaType("String", Kind.TEXT)
BIG_DECIMAL = JavaType("BigDecimal", Kind.DECIMAL)

SCALARS = {
    **{name: JavaType(name, kind, primitive=True) for name, (_, kind, _) in _BOXES.items()},
    **{box: JavaType(box, kind) for box, kind, _ in _BOXES.values()},
    **{each.name: each for each in (OBJECT, VOID, STRING, BIG_DECIMAL)},
    **{name: JavaType(name, Kind.UNKNOWN) for name in ("Comparable", "Serializable")},
}
INT, LONG, DOUBLE = SCALARS["int"], SCALARS["long"], SCALARS["double"]
BOOLEAN, CHAR = SCALARS["boolean"], SCALARS["char"]


def named(name: str) -> JavaType:
    """A primitive, boxed or library type."""
    return SCALARS.get(name) or JavaType(name, Kind.LIBRARY)
