"""The Java and mvel in DRL: its values, its library, and its translation to Python.

| Java | is held as |
| --- | --- |
| int, long; float, double | int, within int64; float |
| char, String; BigDecimal | str; Decimal, with its scale |
| List and arrays; Map; Set | list; dict; `HashSet` and its like |
| Date; LocalDateTime; LocalDate | datetime in UTC; naive datetime; date |
| a declared type; any other | an `Instance`; a `Record`, or the host's own object |
"""

from fyke.languages.drl.java.conversion import export, snapshot
from fyke.languages.drl.java.library.system import type_name
from fyke.languages.drl.java.members import get
from fyke.languages.drl.java.program import Program
from fyke.languages.drl.java.translation.code import Code, Scope
from fyke.languages.drl.java.types import BOOLEAN, DOUBLE, LONG, OBJECT, JavaType, Kind, named
from fyke.languages.drl.java.values.comparison import equal, key
from fyke.languages.drl.java.values.containers import HashSet
from fyke.languages.drl.java.values.instants import to_millis
from fyke.languages.drl.java.values.objects import Class, Field

__all__ = [
    "BOOLEAN",
    "DOUBLE",
    "LONG",
    "OBJECT",
    "Class",
    "Code",
    "Field",
    "HashSet",
    "JavaType",
    "Kind",
    "Program",
    "Scope",
    "equal",
    "export",
    "get",
    "key",
    "named",
    "snapshot",
    "to_millis",
    "type_name",
]
