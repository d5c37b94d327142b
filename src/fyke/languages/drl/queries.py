"""Lowers queries, once for each choice of the parameters that a call binds."""

from typing import Any

from fyke.languages.drl import java
from fyke.languages.drl.conditions import branches, lowered
from fyke.languages.drl.declarations import ANY_OBJECT
from fyke.languages.drl.rows import Rows, slot_source
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax.declarations import Query
from fyke.languages.errors import RuleErrors
from fyke.model.productions import Branch, ProductionQuery

_Mode = tuple[str, tuple[bool, ...]]


class Queries:
    def __init__(self, base: RuleBase) -> None:
        self._base = base
        self._outputs: dict[str, tuple[str, ...]] = {}
        self._bodies: dict[_Mode, tuple[Branch, ...]] = {}

    def lower(self) -> tuple[ProductionQuery, ...]:
        """Call it after the rules, whose calls it checks."""
        base = self._base
        base.calls += [(name, (True,) * len(q.parameters)) for name, q in base.queries.items()]
        self._lower_calls()
        return tuple(map(self._query, base.queries.values()))

    def _query(self, query: Query) -> ProductionQuery:
        def body(bound: tuple[bool, ...]) -> tuple[Branch, ...]:
            with self._base.java.lock:
                errors, known = self._base.java.errors, dict(self._bodies)
                self._base.calls.append((query.name, bound))
                self._lower_calls()
                if errors:
                    found, self._bodies = RuleErrors(errors), known
                    errors.clear()
                    raise found
                return self._bodies[query.name, bound]

        def receive(place: int, value: Any) -> Any:
            program = self._base.java
            kind = program.type(query.parameters[place].type or ANY_OBJECT)
            value = program.classes.received(value)
            return None if value is None else program.classes.converter(kind, lenient=True)(value)

        names = tuple(each.name for each in query.parameters)
        outputs = self._outputs[query.name]
        return ProductionQuery(query.name, names, body, outputs, receive, query.span)

    def _lower_calls(self) -> None:
        base = self._base
        while base.calls:
            if (mode := base.calls.pop()) not in self._bodies:
                base.java.rule = mode[0]
                self._bodies[mode] = self._body(base.queries[mode[0]], mode[1])
        base.java.rule = None

    def _body(self, query: Query, bound: tuple[bool, ...]) -> tuple[Branch, ...]:
        names = [each.name for each in query.parameters]
        alternatives, earlier = [], len(self._base.java.errors)
        for branch in branches(self._base, query.when):
            rows = Rows(self._base)
            rows.width, rows.parameters = 1, frozenset(names)
            for place, parameter in enumerate(query.parameters):
                if bound[place]:
                    rows.bind(parameter.name, java.OBJECT, f"{slot_source(0)}[{place}]")
            alternatives.append(lowered(rows, branch))
        bindings = [rows.variables for rows in alternatives]
        common = (v for v in bindings[0] if v not in names and all(v in each for each in bindings))
        outputs = self._outputs.setdefault(query.name, tuple(common))
        for parameter in query.parameters:
            if not all(parameter.name in each for each in bindings):
                del self._base.java.errors[earlier:]  # They only follow from this one.
                self._base.error(
                    f"a call leaves {parameter.name} unbound, and the query does not bind it; "
                    f"give it a value, or write `{parameter.name} := field` in every branch",
                    parameter,
                )
                return ()
        sources = [
            "".join(f"{each[name][1]}, " for name in (*names, *outputs)) for each in bindings
        ]
        return tuple(
            Branch(rows.finish(), rows.code(f"({source})", query.when))
            for rows, source in zip(alternatives, sources, strict=True)
        )
