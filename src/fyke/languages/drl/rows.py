"""A sequence of elements while it is lowered, and the variables that it has bound so far.

All code is Python source over `ROW`, so the slots that a test needs can be read off its source.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.java.values.names import snake_case
from fyke.languages.drl.operands import Operands
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax.expressions import Expression
from fyke.languages.drl.syntax.source import Node
from fyke.model.productions import Check, Code, Element, Match

ROW, ITEM = "row_", "item_"
ALL = "*"

_SLOT = re.compile(rf"""\b{ROW}\[(\d+)\]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
"""It finds string literals too, so that what is inside one is never taken for a slot."""


def slot_source(slot: int) -> str:
    return f"{ROW}[{slot}]"


def slots_of(source: str) -> set[int]:
    return {int(slot) for slot in _SLOT.findall(source) if slot}


@dataclass(slots=True)
class Subject:
    """The object of one pattern. What it listens to grows as later elements read it."""

    slot: int
    type: str
    timed: bool = False
    reads: set[str] = field(default_factory=set)
    watched: tuple[str, ...] = ()
    """The items of its `@watch`."""


class Rows:
    def __init__(self, base: RuleBase, outer: "Rows | None" = None, mvel: bool = False) -> None:
        self.base = base
        self.java = base.java
        self.mvel: bool = outer.mvel if outer else mvel
        self.scope: java.Scope = outer.scope.child() if outer else java.Scope()
        self.width: int = outer.width if outer else 0
        self.subjects: dict[str, Subject] = dict(outer.subjects) if outer else {}
        """By the variables that name them."""
        self.variables: dict[str, tuple[java.JavaType, str]] = (
            dict(outer.variables) if outer else {}
        )
        self.parameters: frozenset[str] = outer.parameters if outer else frozenset()
        self.deadlines: list[tuple[int, int]] = []
        self._elements: list[tuple[Element, Subject | None]] = []

    def nested(self) -> "Rows":
        return Rows(self.base, self)

    def add(self, element: Element, subject: Subject | None = None) -> None:
        self._elements.append((element, subject))
        self.width += element.width

    def check(
        self,
        source: str,
        node: Node,
        test: Expression | None = None,
        scope: java.Scope | None = None,
    ) -> None:
        """`test` is the expression that the source was translated from, if there is one."""
        operands = Operands(self.java, ROW, test, scope or self.scope) if test else None
        self.add(Check(self.code(source, node), operands))

    def bind(self, name: str, kind: java.JavaType, source: str) -> None:
        """As in Drools, a second binding of a name hides the first."""
        self.subjects.pop(name, None)
        self.variables[name] = kind, source
        self.scope.declare(name, kind, source=source)

    def is_free(self, name: str) -> bool:
        """Whether an argument that is just this name would bind it."""
        return name not in self.variables and name not in self.base.globals

    @property
    def last_subject(self) -> Subject | None:
        return self._elements[-1][1] if self._elements else None

    def listen(self, code: java.Code, own: Subject | None = None) -> str:
        """Notes which fields the code reads of each pattern's object, and gives its source."""
        for variable, name in code.reads:
            if subject := own if variable == "this" else self.subjects.get(variable):
                subject.reads.add(name)
        return code.source

    def hand_over(self, variables: Iterable[str]) -> None:
        """These go to code that may read any of their fields."""
        for variable in variables:
            if subject := self.subjects.get(variable):
                subject.reads.add(ALL)

    def code(self, source: str, node: Node) -> Code[Any, Any]:
        return Code(self.java.function(ROW, source, node), node.text, node.span)

    def item_code(self, source: str, node: Node) -> Code[Any, Any]:
        """For source that reads one slot only: it is given the object there."""
        return Code(self.java.function(ITEM, item_source(source), node), node.text, node.span)

    def finish(self) -> tuple[Element, ...]:
        """Call it once nothing more will read the variables."""
        return tuple(
            replace(element, listens=self._listens(subject))
            if subject and isinstance(element, Match)
            else element
            for element, subject in self._elements
        )

    def _listens(self, subject: Subject) -> frozenset[str] | None:
        self.base.fields[subject.type] |= subject.reads - {ALL}
        names = set() if f"!{ALL}" in subject.watched else set(subject.reads)
        names.update(each for each in subject.watched if not each.startswith("!"))
        deaf = {each[1:] for each in subject.watched if each.startswith("!")} - {ALL}
        if ALL in names:
            if not deaf:
                return None
            names |= self.base.settable(subject.type)
        if deaf and self.java.classes[subject.type].open:
            in_snake_case = set(map(snake_case, deaf))
            deaf |= {each for each in names if snake_case(each) in in_snake_case}
        listens = frozenset(names - deaf - {ALL})
        self.java.listened |= listens
        return listens


def item_source(source: str, slot: int | None = None) -> str:
    """With `ITEM` for this slot, or for the only one that it reads."""

    def replaced(found: re.Match[str]) -> str:
        return ITEM if found[1] and slot in (None, int(found[1])) else found[0]

    return _SLOT.sub(replaced, source)
