"""Finds the names under which patterns listen to the fields that a `modify` has changed.

Without a declaration one field has several: `setEMail` changes what `eMail` and `e_mail` read. Only
the object can tell whether `manager` and `isManager` are one field or two.
"""

from collections.abc import Set
from functools import cached_property

from fyke.languages.drl.java.reflection import MISSING, attribute
from fyke.languages.drl.java.values.names import may_be_one_field, spellings
from fyke.languages.drl.java.values.objects import Instance, Record, spelled


class Namesakes:
    def __init__(self, changed: frozenset[str], listened: Set[str]) -> None:
        """`listened` need be complete only when a rule fires."""
        self._changed, self._listened = changed, listened

    def of(self, item: object) -> frozenset[str]:
        """The changed fields, under their own names and under all others that reach them."""
        if not self._pairs:
            return self._changed
        return self._changed | {b for a, b in self._pairs if _is_one_field(item, a, b)}

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        others = self._listened - self._changed
        return [(a, b) for a in self._changed for b in others if may_be_one_field(a, b)]


def _is_one_field(item: object, one: str, other: str) -> bool:
    if isinstance(item, Instance):
        return item._class.find(one) is item._class.find(other)
    if isinstance(fields := item._fields if isinstance(item, Record) else item, dict):
        return spelled(fields, one) == spelled(fields, other)
    first, second = _attribute_name(item, one), _attribute_name(item, other)
    return first == second or None in (first, second)  # A method may stand for any of them.


def _attribute_name(item: object, name: str) -> str | None:
    return next((each for each in spellings(name) if attribute(item, each) is not MISSING), None)
