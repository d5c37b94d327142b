"""Tells which facts and firings of a `Rule` have the values that `why_not` was asked about."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from fyke.analysis.explain.journal import Firing
from fyke.analysis.explain.rules.lookups import keys_in
from fyke.analysis.explain.rules.reading import Reading
from fyke.analysis.explain.rules.scenes import Reader, Scene, reader
from fyke.analysis.explain.where import Where
from fyke.analysis.phrases import key_value
from fyke.model import expressions as e
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Expr
from fyke.model.rules import MATCH, Emit, Insert, Update
from fyke.model.types import Value
from fyke.model.values import value_key


class _Source(NamedTuple):
    expr: Expr
    variables: frozenset[str]
    read: Reader


class _Demand(NamedTuple):
    """One of its sources must have one of its values."""

    name: str
    sources: Sequence[_Source]
    equals: Sequence[_Source]
    """What the rule equates with a source."""
    values: Sequence[Value]
    keys: frozenset[Hashable]

    def is_met(self, source: _Source, scene: Scene) -> bool:
        try:
            return value_key(source.read(scene)) in self.keys
        except EvaluationError:
            return False


def fields_of(reading: Reading) -> dict[str, list[Expr]]:
    """What each name can mean. A field of the result comes before those of the facts."""
    rule, types = reading.rule, reading.program.types
    of_facts: dict[str, list[Expr]] = defaultdict(list)
    for var, kind in ((each.var, types[each.type]) for each in rule.patterns):
        of_facts["@id"].append(e.FactId(var))
        for own in kind.fields:
            for name in dict.fromkeys([own.name, *_qualified(reading, var, kind.name, own.name)]):
                of_facts[name].append(e.Attr(var, own.name, own.type))
    for lookup in (*reading.windows.values(), *(each for _, each in reading.quantifiers)):
        for key in lookup.keys:
            if isinstance(attr := key_value(key.own), e.Attr):
                for name in (attr.name, *_qualified(reading, attr.var, lookup.type, attr.name)):
                    of_facts.setdefault(name, [key_value(key.other)])
    of_results: dict[str, list[Expr]] = defaultdict(list)
    for name, value in _results(reading):
        is_direct = e.variables(value) and e.variables(value) <= set(reading.variables)
        if is_direct or name not in of_facts:
            of_results[name].append(_uncast(value))
    named = {name: [_uncast(value)] for name, value in reading.wording.names.items()}
    return {"id": of_facts["@id"], **of_facts, **named, **of_results}


class Wanted:
    """A name that this rule does not have asks nothing of it; another stage may have it."""

    def __init__(self, reading: Reading, where: Where) -> None:
        self._reading, self._demands = reading, []
        fields = fields_of(reading)
        for name in filter(fields.__contains__, where.given):
            values = where.readings(name, {each.type for each in fields[name]})
            sources, equals = _sources(fields[name]), _sources(_equals(reading, fields[name]))
            keys = frozenset(map(value_key, values))
            self._demands.append(_Demand(name, sources, equals, values, keys))

    @property
    def values(self) -> dict[str, Value]:
        return {each.name: each.values[0] for each in self._demands}

    @property
    def variables(self) -> list[str]:
        """Those whose facts it picks out."""
        own = [s.variables for d in self._demands for s in (*d.sources, *d.equals)]
        return [var for var in self._reading.variables if {var} in own]

    def fields(self, var: str) -> dict[str, Value]:
        """The values that it asks of the variable's fields."""
        return {
            source.expr.name: demand.values[0]
            for demand in self._demands
            for source in (*demand.sources, *demand.equals)
            if isinstance(source.expr, e.Attr) and source.expr.var == var
        }

    def picks(self, var: str, scene: Scene) -> bool:
        """Whether the variable's fact has one of the values, and rules out none."""
        return self.admits(scene) and any(
            demand.is_met(source, scene)
            for demand in self._demands
            for source in (*demand.sources, *demand.equals)
            if source.variables == {var}
        )

    def admits(self, scene: Scene) -> bool:
        """What the scene lacks the facts to tell is admitted."""
        known = {*scene.bound, *scene.windows}
        return all(
            any(not s.variables <= known or demand.is_met(s, scene) for s in demand.sources)
            for demand in self._demands
        )

    def admits_firing(self, firing: Firing) -> bool:
        """A result's own value is believed, and not worked out again."""
        rows, scene = [each.row for each in firing.results], self._reading.scene_of(firing)
        for demand in self._demands:
            own = [
                value_key(value) in demand.keys
                for row in rows
                for field, value in zip(row.type.fields, row.values, strict=False)
                if field.name == demand.name
            ]
            readable = (s for s in demand.sources if MATCH not in s.variables)
            if not any(own or (demand.is_met(source, scene) for source in readable)):
                return False
        return True


def _qualified(reading: Reading, var: str, type_name: str, field: str) -> Iterator[str]:
    yield f"{type_name}.{field}"
    if not reading.wording.is_positional:
        yield from (f"{var}.{field}", f"{var.lstrip('$')}.{field}")


def _results(reading: Reading) -> Iterator[tuple[str, Expr]]:
    for made in reading.rule.consequences:
        if isinstance(made, Emit | Insert):
            yield from zip((each.name for each in made.type.fields), made.values, strict=False)
        elif isinstance(made, Update):
            yield from zip(made.fields, made.values, strict=True)


def _uncast(expr: Expr) -> Expr:
    while isinstance(expr, e.Apply) and expr.function == "cast":
        expr = expr.arguments[0]
    return expr


def _sources(expressions: Iterable[Expr]) -> list[_Source]:
    return [_Source(each, e.variables(each), reader(each)) for each in expressions]


def _equals(reading: Reading, expressions: Sequence[Expr]) -> list[Expr]:
    pairs = [
        (_uncast(key_value(key.own)), _uncast(key_value(key.other)))
        for var in reading.variables
        for key in keys_in(reading.tests, var, reading.variables)
    ]
    found = list(expressions)
    for expr in found:
        found += dict.fromkeys(own for own, other in pairs if other == expr and own not in found)
    return found[len(expressions) :]
