"""Sorts the constraints of one pattern into what the engine can hash, index, or only test."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.operands import Operands
from fyke.languages.drl.rows import ITEM, ROW, Rows, Subject, item_source, slots_of
from fyke.languages.drl.sifting import Sifter, only_reads
from fyke.languages.drl.syntax.conditions import Binding
from fyke.languages.drl.syntax.expressions import (
    Binary,
    Call,
    Expression,
    Literal,
    Member,
    Name,
    Temporal,
)
from fyke.languages.drl.syntax.source import Node
from fyke.languages.drl.timing import TemporalTests
from fyke.model.productions import Check, Code, Constant, Key, Match, Threshold, TimeBound

THIS = Name("this")

_ABOVE = {">": True, ">=": True, "<": False, "<=": False}


class Constraints:
    """Takes constraints in the order written. A guard is tested before what it guards."""

    def __init__(
        self,
        rows: Rows,
        subject: Subject | None,
        kind: java.JavaType,
        source: str,
        searched: bool = True,
    ) -> None:
        """Unless a memory is `searched` for the object, every constraint is a plain test."""
        self._searched = subject if searched else None
        self._rows, self._java, self._subject = rows, rows.java, subject
        self._kind, self._source = kind, source
        self._temporal = TemporalTests(rows, subject)
        self._constants: list[Constant] = []
        self._filters: list[Code[Any, object]] = []
        self._thresholds: list[Threshold] = []
        self._keys: list[tuple[str, str, Node]] = []
        self._bounds: list[TimeBound] = []
        self.tests: list[Code[Any, object]] = []
        self._sources: list[tuple[str, Node]] = []
        """Of the tests."""
        self.written: list[Check] = []
        self.before_window = True
        """Whether a test of the object alone may still be a filter."""

    def add(self, constraints: Iterable[Binding | Expression]) -> None:
        for constraint in constraints:
            if isinstance(constraint, Binding):
                self._bind(constraint)
            else:
                for conjunct in conjuncts(constraint):
                    self._test(conjunct)

    def fill(self, match: Match) -> Match:
        return replace(
            match,
            constants=tuple(self._constants),
            filters=tuple(self._filters),
            thresholds=tuple(self._thresholds),
            key=self._key(),
            bounds=tuple(self._bounds),
            tests=tuple(self.tests),
            sift=self._sifter(match),
            written=tuple(self.written),
        )

    def _scope(self) -> java.Scope:
        scope = self._rows.scope.within(self._kind, source=self._source)
        scope.operator = self._temporal.hook
        return scope

    def _bind(self, binding: Binding) -> None:
        rows, name, value = self._rows, binding.variable, binding.value
        if name in rows.variables and (binding.unify or name in rows.parameters):
            if isinstance(value, Name) and value != THIS and not value.name.startswith("$"):
                value = Member(THIS, value.name, place=value.place)
            self._test(Binary("==", value, Name(name, place=binding.place), place=binding.place))
            return
        code = self._java.binding(value, self._scope())
        rows.bind(name, code.type, rows.listen(code, self._subject))
        if code.guard:
            self._keep(code.guard, binding)
            self.written.append(Check(rows.code(code.guard, binding)))
        if value == THIS and self._subject:
            rows.subjects[name] = self._subject

    def _test(self, node: Expression) -> None:
        rows, subject = self._rows, self._searched
        bounds = self._temporal.bounds(node) if subject and isinstance(node, Temporal) else []
        self._bounds += bounds
        if not (bounds or (subject and isinstance(node, Binary) and self._hashed(node))):
            if isinstance(node, Call) and node.target is None and node.name == "eval":
                node = node.arguments[0] if len(node.arguments) == 1 else node
            if self._keep(rows.listen(self._java.test(node, self._scope()), self._subject), node):
                self._note_threshold(node)
        operands = Operands(self._java, ROW, node, self._scope())
        test = Code(operands.holds, _text_of(node), node.span)
        self.written.append(Check(test, operands, tuple(bounds)))

    def _keep(self, source: str, node: Node) -> bool:
        """Adds a test, and says whether it is a filter."""
        subject = self._searched
        if subject and self.before_window and slots_of(source) <= {subject.slot}:
            self._filters.append(self._rows.item_code(source, node))
            return True
        self.tests.append(self._rows.code(source, node))
        self._sources.append((source, node))
        return False

    def _sifter(self, match: Match) -> Sifter | None:
        tests, subject = self._sources, self._subject
        if subject and tests and not match.timed and all(only_reads(node) for _, node in tests):
            return Sifter(self._java, subject.slot, [source for source, _ in tests])
        return None

    def _hashed(self, node: Binary) -> bool:
        """Takes an equality as a constant or as a key, if it can be one."""
        rows, subject = self._rows, self._subject
        assert subject
        if (sides := self._java.equality(node, self._scope())) is None:
            return False
        pairs = list(zip(sides, (node.left, node.right), strict=True))
        if subject.slot not in slots_of(sides[0].source):
            pairs.reverse()
        (own, own_node), (other, other_node) = pairs
        earlier = slots_of(other.source)
        if slots_of(own.source) != {subject.slot} or max(earlier, default=-1) >= subject.slot:
            return False
        if isinstance(other_node, Literal) and self.before_window and _is_field(own_node):
            value = self._java.function("", other.source)()
            read = rows.item_code(own.source, own_node)
            self._constants.append(Constant(item_source(own.source), read, frozenset([value])))
        elif earlier and (not self.tests or self._cannot_fail(own_node, other_node)):
            self._keys.append((own.source, other.source, node))
        else:
            return False
        rows.listen(own, subject)
        rows.listen(other, subject)
        return True

    def _cannot_fail(self, own: Expression, other: Expression) -> bool:
        if isinstance(other, Member | Call) and isinstance(other.target, Name):
            return _is_field(own) and other.target.name in self._rows.subjects
        return _is_field(own) and isinstance(other, Name)

    def _note_threshold(self, node: Expression) -> None:
        if not isinstance(node, Binary) or node.operator not in _ABOVE or not _is_field(node.left):
            return
        bound = node.right.value if isinstance(node.right, Literal) else None
        if isinstance(bound, int | float) and not isinstance(bound, bool):
            field = self._java.expression(node.left, self._scope())
            if field.type.primitive and field.type.zero == 0:
                read = self._rows.item_code(field.source, node.left)
                name = item_source(field.source)
                self._thresholds.append(Threshold(name, read, bound, _ABOVE[node.operator]))

    def _key(self) -> Key | None:
        if not self._keys:
            return None
        # In one order however they were written, so that patterns share their indexes.
        owns, others, nodes = zip(*sorted(self._keys, key=lambda each: each[0]), strict=True)
        own, other = (f"({', '.join(sources)})" for sources in (owns, others))
        text, span = ", ".join(node.text for node in nodes), nodes[0].span
        return Key(
            Code(self._java.function(ITEM, item_source(own)), text, span),
            Code(self._java.function(ROW, other), text, span),
        )


def conjuncts(node: Expression) -> Iterator[Expression]:
    if isinstance(node, Binary) and node.operator == "&&":
        yield from conjuncts(node.left)
        yield from conjuncts(node.right)
    else:
        yield node


def _text_of(node: Expression) -> str:
    """A positional argument is written with no field."""
    if isinstance(node, Binary) and isinstance(node.left, Member) and node.place == node.left.place:
        return f"{node.left.name} == {node.text}"
    return node.text


def _is_field(node: Expression) -> bool:
    return isinstance(node, Name) or (isinstance(node, Member) and node.target == THIS)
