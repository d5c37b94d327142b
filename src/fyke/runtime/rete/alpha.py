"""Alpha nodes, and the index that finds those that a fact passes without testing them all."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain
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
_NUMBERS = (int, float)
"""The values of type `any` that are sorted."""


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


def selector(kind: FactType, alphas: Sequence[Alpha], known: Collection[Expr] = ()) -> Selector:
    """Among these nodes of the type. They have been found by their equalities on the `known`."""
    scope = scope_of_one(kind)
    source = scope.source
    source.line("passed = ()")
    tables, rest = _hashed(alphas, known) if len(alphas) > _FEW else ({}, alphas)
    groups = []
    for expr, table in tables.items():
        key = source.let(scope.key([expr]))
        if crowds := {each: table.pop(each) for each in list(table) if len(table[each]) > _FEW}:
            inner = source.bind(_within(kind, crowds, (*known, expr)))
            source.line(f"if {key} in {source.bind(crowds)}: passed += (*{inner}({key})(fact),)")
        groups.append(f"{source.bind(table.get)}({key}, ())")
    probed, rest = _probed(rest) if len(rest) > _FEW else ({}, rest)
    groups += [f"{source.bind(find)}({scope.value(p.subject)})" for p, find in probed.items()]
    ladders, rest = _sorted(rest) if len(rest) > _FEW else ({}, rest)
    for (expr, _), ladder in ladders.items():
        groups.append(reached := source.local())
        source.line(f"try: {reached} = {source.bind(ladder.reached)}({scope.value(expr)})")
        source.line(f"except EvaluationError: {reached} = {source.bind(ladder.alphas)}")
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


def _within(
    kind: FactType, crowds: dict[Hashable, list[Alpha]], known: Collection[Expr]
) -> Callable[[Hashable], Selector]:
    """Many nodes that share a key have an index of their own, from when a fact first has it."""
    among = cache(lambda alphas: selector(kind, alphas, known))
    return cache(lambda key: among(tuple(crowds[key])))


def scope_of_one(kind: FactType) -> Scope:
    """Most facts pass no node, so they are tested before they are given an entry."""
    scope = Scope(Source("fact"))
    scope.facts[SELF] = Access(kind, "fact", scope.source.let("fact.values"), "0")
    return scope


def _hashed(
    alphas: Sequence[Alpha], known: Collection[Expr]
) -> tuple[dict[Expr, dict[Hashable, list[Alpha]]], list[Alpha]]:
    """Files each node under the equality that tells most nodes apart. Some may have none."""
    equalities = [
        {expr: keys for expr, keys in _equalities(alpha.tests) if expr not in known}
        for alpha in alphas
    ]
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
        self.alphas = [alpha for _, alpha in rungs]
        self._above, self._is_typed = above, expr.type is not t.ANY
        others = [_threshold(alpha, expr, not above) for alpha in self.alphas]
        self._furthest: list[Value] = []
        """If each node has a threshold on the other side too: the widest of it and those before."""
        if None not in others:
            widest = accumulate(others, max) if above else accumulate(reversed(others), min)
            self._furthest = list(widest)[:: 1 if above else -1]

    def reached(self, value: Value) -> Sequence[Alpha]:
        if is_missing(value):
            return ()
        if not (self._is_typed or type(value) in _NUMBERS):
            return self.alphas
        if self._above:
            first = bisect_left(self._furthest, value)
            return self.alphas[first : bisect_right(self._thresholds, value)]
        stop = bisect_right(self._furthest, value) if self._furthest else None
        return self.alphas[bisect_left(self._thresholds, value) : stop]


def _thresholds(alpha: Alpha) -> Iterator[tuple[Expr, bool, Value]]:
    """Each with its expression, and whether that must be above it."""
    for test in alpha.tests:
        if isinstance(test, Apply) and test.function == "tolerate":
            test = test.arguments[0]
        match test:
            case Apply("lt" | "le" | "gt" | "ge" as function, (expr, Const(value))) if (
                expr.type is not t.ANY or type(value) in _NUMBERS
            ) and not is_missing(value):
                yield expr, function in ("gt", "ge"), value


def _threshold(alpha: Alpha, expr: Expr, above: bool) -> Value:
    return next((each[2] for each in _thresholds(alpha) if each[:2] == (expr, above)), None)


def _sorted(alphas: Sequence[Alpha]) -> tuple[dict[tuple[Expr, bool], _Ladder], list[Alpha]]:
    """Files each node under the comparison that fewest others make. Some may have none."""
    thresholds = [list(_thresholds(alpha)) for alpha in alphas]
    uses = Counter(chain.from_iterable(thresholds))
    rungs: dict[tuple[Expr, bool], list[tuple[Value, Alpha]]] = defaultdict(list)
    rest = []
    for alpha, own in zip(alphas, thresholds, strict=True):
        if best := min(own, key=uses.__getitem__, default=None):
            rungs[best[:2]].append((best[2], alpha))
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
