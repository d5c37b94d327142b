"""Alpha nodes, and the index that finds those that a fact passes without testing them all."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate
from typing import TypeAlias

from fyke.model import types as t
from fyke.model.expressions import Apply, Const, Expr
from fyke.model.steps import Fact
from fyke.model.types import FactType, Value
from fyke.model.values import is_missing, value_key
from fyke.network.nodes import SELF, AlphaNode
from fyke.runtime.probes import Probe, choices_of, probe_of
from fyke.runtime.rete.entries import Sink
from fyke.runtime.rete.scope import Access, Scope
from fyke.runtime.rete.source import Source

_FEW = 8
"""Up to this many nodes of a type are tested one after the other, in a single function."""


class Alpha:
    """Tells its sinks of each fact that passes, and of each such plain fact that goes."""

    def __init__(self, node: AlphaNode, kind: FactType) -> None:
        self.tests = node.tests
        self.arrivals: list[Sink] = []
        self.departures: list[Sink] = []
        self.passes: Callable[[Fact], bool] = self._compile_and_test
        self.type = kind

    def _compile_and_test(self, fact: Fact) -> bool:
        scope = scope_of_one(self.type)
        scope.require(self.tests, "return False")
        scope.source.line("return True")
        self.passes = scope.source.build()
        return bool(self.passes(fact))


Selector: TypeAlias = Callable[[Fact], Sequence[Alpha]]
"""Gives the alpha nodes that a fact passes, in no particular order."""


def selector(kind: FactType, alphas: Sequence[Alpha]) -> Selector:
    """`alphas` are all the nodes of the type."""
    scope = scope_of_one(kind)
    source = scope.source
    source.line("passed = ()")
    tables, rest = _hashed(alphas) if len(alphas) > _FEW else ({}, alphas)
    groups = [
        f"{source.bind(table.get)}({scope.key([expr])}, ())" for expr, table in tables.items()
    ]
    probed, rest = _probed(rest) if len(rest) > _FEW else ({}, rest)
    groups += [f"{source.bind(find)}({scope.value(p.subject)})" for p, find in probed.items()]
    ladders, rest = _sorted(rest) if len(rest) > _FEW else ({}, rest)
    groups += [
        f"{source.bind(ladder.reached)}({scope.value(expr)})"
        for (expr, _), ladder in ladders.items()
    ]
    if len(rest) > _FEW:
        groups.append(source.bind(rest))
    else:
        for alpha in rest:
            test = " and ".join(map(scope.truth, alpha.tests)) or "True"
            source.line(f"if {test}: passed += {source.bind((alpha,))}")
    if groups:
        source.line("passed = [*passed]")
    for group in groups:
        with source.block(f"for alpha in {group}"):
            source.line("if alpha.passes(fact): passed.append(alpha)")
    source.line("return passed")
    return source.build()


def scope_of_one(kind: FactType) -> Scope:
    """Most facts pass no node, so they are tested before they are given an entry."""
    scope = Scope(Source("fact"))
    scope.facts[SELF] = Access(kind, "fact", scope.source.let("fact.values"), "0")
    return scope


def _hashed(alphas: Sequence[Alpha]) -> tuple[dict[Expr, dict[Hashable, list[Alpha]]], list[Alpha]]:
    """Files each node under the equality that tells most nodes apart. Some may have none."""
    equalities = [dict(_equalities(alpha.tests)) for alpha in alphas]
    constants: dict[Expr, set[Hashable]] = defaultdict(set)
    for own in equalities:
        for expr, keys in own.items():
            constants[expr] |= keys
    tables: dict[Expr, dict[Hashable, list[Alpha]]] = defaultdict(dict)
    rest = []
    for alpha, own in zip(alphas, equalities, strict=True):
        if not own:
            rest.append(alpha)
            continue
        best = max(own, key=lambda expr: len(constants[expr]) / max(len(own[expr]), 1))
        for key in own[best]:
            tables[best].setdefault(key, []).append(alpha)
    return tables, rest


def _probed(
    alphas: Sequence[Alpha],
) -> tuple[dict[Probe, Callable[[Value], list[Alpha]]], list[Alpha]]:
    """Files each node under a pattern that it seeks, where many of one text differ."""
    filed: dict[Probe, dict[Hashable, list[Alpha]]] = defaultdict(lambda: defaultdict(list))
    rest = []
    for alpha in alphas:
        if found := next(filter(None, map(probe_of, alpha.tests)), None):
            filed[found[0]][found[1]].append(alpha)
        else:
            rest.append(alpha)

    def reaching(probe: Probe) -> Callable[[Value], list[Alpha]]:
        find, nodes = probe.finder(list(filed[probe])), list(filed[probe].values())
        return lambda value: [alpha for position in find(value) for alpha in nodes[position]]

    many = {probe: reaching(probe) for probe, own in filed.items() if len(own) > _FEW}
    few = (own.values() for probe, own in filed.items() if probe not in many)
    return many, rest + [alpha for lists in few for own in lists for alpha in own]


class _Ladder:
    """Nodes that need one value to be above their thresholds, or all to be below."""

    def __init__(self, expr: Expr, rungs: list[tuple[Value, Alpha]], above: bool) -> None:
        rungs.sort(key=lambda rung: rung[0])
        self._thresholds = [threshold for threshold, _ in rungs]
        self._alphas = [alpha for _, alpha in rungs]
        self._above = above
        others = [_threshold(alpha, expr, not above) for alpha in self._alphas]
        self._furthest: list[Value] = []
        """If each node has a threshold on the other side too: the widest of it and those before."""
        if None not in others:
            widest = accumulate(others, max) if above else accumulate(reversed(others), min)
            self._furthest = list(widest)[:: 1 if above else -1]

    def reached(self, value: Value) -> Sequence[Alpha]:
        if is_missing(value):
            return ()
        if self._above:
            first = bisect_left(self._furthest, value)
            return self._alphas[first : bisect_right(self._thresholds, value)]
        stop = bisect_right(self._furthest, value) if self._furthest else None
        return self._alphas[bisect_left(self._thresholds, value) : stop]


def _thresholds(alpha: Alpha) -> Iterator[tuple[Expr, bool, Value]]:
    """Each with its expression, and whether that must be above it."""
    for test in alpha.tests:
        match test:
            case Apply("lt" | "le" | "gt" | "ge" as function, (expr, Const(value))) if (
                expr.type is not t.ANY and not is_missing(value)
            ):
                yield expr, function in ("gt", "ge"), value


def _threshold(alpha: Alpha, expr: Expr, above: bool) -> Value:
    return next((each[2] for each in _thresholds(alpha) if each[:2] == (expr, above)), None)


def _sorted(alphas: Sequence[Alpha]) -> tuple[dict[tuple[Expr, bool], _Ladder], list[Alpha]]:
    """Files each node under its first comparison with a constant. Some may have none."""
    rungs: dict[tuple[Expr, bool], list[tuple[Value, Alpha]]] = defaultdict(list)
    rest = []
    for alpha in alphas:
        if first := next(_thresholds(alpha), None):
            rungs[first[:2]].append((first[2], alpha))
        else:
            rest.append(alpha)
    return {name: _Ladder(name[0], own, name[1]) for name, own in rungs.items()}, rest


def _equalities(tests: Sequence[Expr]) -> Iterator[tuple[Expr, set[Hashable]]]:
    """Expressions, each with the keys of which it must have one."""
    for test in tests:
        match test:
            case Apply("eq", (expr, Const(value))):
                yield expr, _keys([value], expr.type)
            case Apply("one_of", (expr, Const(values))):
                yield expr, _keys(values, expr.type)
            case Apply("or") if choices := choices_of(test):
                yield choices[0], set(choices[1])


def _keys(values: Sequence[Value], kind: t.Type) -> set[Hashable]:
    as_it_is = isinstance(kind, t.Scalar) and kind is not t.ANY
    return {each if as_it_is else value_key(each) for each in values if not is_missing(each)}
