"""How the names of fields, getters and setters map to one another and to Python's."""

import keyword
import re
from functools import lru_cache

_ACCESSOR = re.compile(r"(get|is|set)([^a-z].*|[a-z][A-Z].*)")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_UNDERSCORE = re.compile(r"(?<=[a-z0-9])_([a-z])")


def capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]


def property_name(name: str) -> str:
    """As JavaBeans has it: `Age` is `age`, but `URL` stays."""
    return name if name[1:2].isupper() else name[:1].lower() + name[1:]


@lru_cache(maxsize=4096)
def accessor(method: str, arguments: int) -> str | None:
    """The field that a call reads, or with one argument sets; None if it does neither."""
    found = _ACCESSOR.fullmatch(method)
    return property_name(found[2]) if found and arguments == (found[1] == "set") else None


def field_of(name: str) -> str:
    """The field that a getter or a setter stands for; any other name as it is."""
    return accessor(name, 0) or accessor(name, 1) or name


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


@lru_cache(maxsize=4096)
def spellings(name: str) -> tuple[str, ...]:
    """The names that data may give a field, likeliest first.

    Ingress renames a record's fields to what conditions call them, which may be in camel case.
    """
    flag = f"is{capitalised(name)}"
    lowered = name[:1].lower() + name[1:]
    found = (name, lowered, snake_case(name), capitalised(name), flag, snake_case(flag))
    in_camel_case = _UNDERSCORE.sub(lambda letter: letter[1].upper(), snake_case(name))
    return tuple(dict.fromkeys((*found, in_camel_case)))


def may_be_one_field(one: str, other: str) -> bool:
    return not set(spellings(one)).isdisjoint(spellings(other))


def attribute_name(name: str) -> str:
    """A Python identifier that is safe in generated code, and is no other field's."""
    plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    if plain and not name.startswith("_") and not name.endswith("_"):
        return name
    return f"{name}_" if keyword.iskeyword(name) else f"f{name.encode().hex()}_"
