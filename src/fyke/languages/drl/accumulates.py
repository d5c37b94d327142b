"""Lowers `accumulate` and `collect`, given the lowered branches of what they range over."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from functools import partial
from typing import Any, NamedTuple

from fyke.languages.drl import java
from fyke.languages.drl.accumulators import (
    Average,
    Count,
    Distinct,
    Extreme,
    Gathered,
    Scripted,
    Several,
    Sum,
    Variance,
)
from fyke.languages.drl.constraints import conjuncts
from fyke.languages.drl.java.values.comparison import DRL_ORDERS
from fyke.languages.drl.rows import ROW, Rows, slot_source
from fyke.languages.drl.syntax import conditions as syntax
from fyke.languages.drl.syntax.expressions import Name
from fyke.languages.drl.syntax.source import Node
from fyke.model.errors import suggestion
from fyke.model.productions import Accumulate, Accumulator, Branch, Code

_VALUES = "values_"
_FUNCTIONS = (
    *("count", "sum", "average", "min", "max", "variance", "standardDeviation"),
    *("collectList", "collectSet"),
)
_TYPED_SPELLINGS = {
    f"{name}{suffix}": name
    for name in ("sum", "average", "min", "max")
    for suffix in ("I", "L", "D", "N", "BI", "BD")
}


class _Function(NamedTuple):
    start: Callable[[], Accumulator]
    type: java.JavaType
    partial: bool = False
    """Whether it is null over nothing."""
    ordered: bool = False


def lower_accumulate(rows: Rows, node: syntax.Accumulate, inner: Sequence[Rows]) -> None:
    """Appends one slot: the result, or a tuple of them if there are several functions."""
    arguments = [[_argument(each, call) for call in node.aggregates] for each in inner]
    functions = [
        _function(rows, call, code.type)
        for call, code in zip(node.aggregates, arguments[0], strict=True)
    ]
    lone = len(functions) == 1
    start = functions[0].start if lone else partial(Several, [each.start for each in functions])
    values = [f"({', '.join(code.source for code in codes)})" for codes in arguments]
    result = slot_source(rows.width)
    _add(rows, node, inner, values, lambda _: start(), any(each.ordered for each in functions))
    if lone and functions[0].partial:
        rows.check(f"{result} is not None", node)
    for place, (call, function) in enumerate(zip(node.aggregates, functions, strict=True)):
        source = result if lone else f"{result}[{place}]"
        if call.unify and call.variable in rows.variables:
            rows.check(
                f"{rows.java.constant(java.equal)}({source}, {rows.variables[call.variable][1]})",
                call,
            )
        elif call.variable:
            rows.bind(call.variable, function.type, source)
    for constraint in node.constraints:
        if isinstance(constraint, syntax.Binding):
            code = rows.java.expression(constraint.value, rows.scope, mvel=True)
            rows.bind(constraint.variable, code.type, rows.listen(code))
            continue
        for test in conjuncts(constraint):
            scope = rows.scope.within(java.OBJECT, source=result)
            rows.check(rows.listen(rows.java.test(test, scope)), test, test, scope)


def lower_result(
    rows: Rows,
    pattern: syntax.Pattern,
    node: syntax.Accumulate | syntax.InlineAccumulate | syntax.Collect,
    inner: Sequence[Rows],
) -> str:
    """After `from`. Gives the source of the result, as the type that the pattern names."""
    kind = rows.java.pattern_type(pattern)
    if isinstance(node, syntax.Collect):
        finish = java.HashSet if kind.name.endswith("Set") else list
        _add(rows, node, inner, [slot_source(rows.width)], lambda _: Gathered(finish), True)
        return slot_source(rows.width - 1)
    if isinstance(node, syntax.InlineAccumulate):
        _inline(rows, node, inner)
    else:
        if len(node.aggregates) > 1:
            rows.base.error("after `from`, an accumulate has one function", node.aggregates[1])
        lower_accumulate(rows, node, inner)
    source = slot_source(rows.width - 1)
    if kind.name in _WIDER:
        source = f"{rows.java.constant(_WIDER[kind.name])}({source})"
    rows.check(f"{rows.java.constant(rows.java.instance_test(kind))}({source})", pattern.type)
    return source


def _widened(to: Callable[[int], object], result: object) -> object:
    return to(result) if type(result) is int else result


_WIDER = {
    name: partial(_widened, Decimal if name == "BigDecimal" else float)
    for name in ("Double", "Float", "BigDecimal")
}
"""Drools picks the function by the pattern's type, so `Double()` takes a sum of ints too."""


def _add(
    rows: Rows,
    node: Node,
    inner: Sequence[Rows],
    values: Sequence[str],
    start: Callable[[Any], Accumulator],
    ordered: bool,
) -> None:
    branches = tuple(
        Branch(each.finish(), each.code(value, node))
        for each, value in zip(inner, values, strict=True)
    )
    rows.add(Accumulate(branches, Code(start, node.text, node.span), ordered))


def _argument(inner: Rows, call: syntax.Aggregate) -> java.Code:
    codes = [inner.java.expression(each, inner.scope, mvel=True) for each in call.arguments]
    for code in codes:
        inner.listen(code)
    inner.hand_over(each.name for each in call.arguments if isinstance(each, Name))
    if len(codes) == 1:
        return codes[0]
    if not _is_host_function(inner, call.function) and (codes or call.function != "count"):
        inner.base.error(f"{call.function} takes one argument", call)
    return java.Code(f"[{', '.join(code.source for code in codes)}]", java.OBJECT)


def _is_host_function(rows: Rows, name: str) -> bool:
    """A function can be registered outside the file, but one that is nearly built in is a slip."""
    near = get_close_matches(name.lower(), [*map(str.lower, _FUNCTIONS), "avg"], cutoff=0.8)
    return name in rows.base.accumulators or not (near or name in _TYPED_SPELLINGS)


def _function(rows: Rows, call: syntax.Aggregate, argument: java.JavaType) -> _Function:
    name = call.function
    if _is_host_function(rows, name):
        host = rows.java.hosts.need(name, call.span, [rows.base.accumulators.get(name, name)])
        return _Function(partial(Gathered, host), java.OBJECT, ordered=True)
    match _TYPED_SPELLINGS.get(name, name):
        case "count":
            return _Function(Count, java.LONG)
        case "sum":
            zero = {"Double": 0.0, "Float": 0.0, "BigDecimal": Decimal(0)}.get(
                argument.boxed().name
            )
            known = zero is not None or argument.boxed().name in ("Integer", "Long")
            start = partial(Sum, 0 if zero is None else zero)
            return _Function(start, argument.boxed() if known else java.OBJECT)
        case "average":
            return _Function(Average, java.named("Double"), partial=True)
        case "min" | "max" as which:
            beats = DRL_ORDERS["<" if which == "min" else ">"]
            return _Function(partial(Extreme, beats), argument.boxed(), partial=True)
        case "variance" | "standardDeviation":
            return _Function(partial(Variance, name != "variance"), java.DOUBLE)
        case "collectList":
            return _Function(partial(Gathered, list), java.named("List"), ordered=True)
        case "collectSet":
            return _Function(partial(Distinct, java.HashSet), java.named("Set"), ordered=True)
    hint = suggestion(name, [*_FUNCTIONS, *rows.base.accumulators])
    rows.base.error(f"there is no accumulate function {name}; {hint}", call)
    return _Function(Count, java.OBJECT)


def _inline(rows: Rows, node: syntax.InlineAccumulate, inner: Sequence[Rows]) -> None:
    """`reverse` is given the values that `action` had, so it cannot serve if those are facts."""
    blocks = [node.action, *filter(None, [node.reverse])]
    named = {each.name for block in blocks for each in block.walk() if isinstance(each, Name)}
    used = sorted(name for name in named if all(name in each.variables for each in inner))
    scope = java.Scope()
    for place, name in enumerate(used):
        kinds = {each.variables[name][0] for each in inner}
        kind = kinds.pop() if len(kinds) == 1 else java.OBJECT
        scope.declare(name, kind, source=f"{_VALUES}[{place}]")
    script = rows.java.accumulator(
        node.init,
        node.action,
        node.reverse,
        node.result,
        rows.scope,
        scope,
        ROW,
        _VALUES,
        mvel=rows.mvel,
    )
    for each in inner:
        each.listen(java.Code("", java.OBJECT, script.variables, script.reads))
    reverse = script.reverse if inner[0].subjects.keys().isdisjoint(used) else None

    def start(row: Any) -> Scripted:
        return Scripted(script.init(row), script.action, reverse, lambda s: script.result(s, row))

    values = [f"({''.join(f'{each.variables[name][1]}, ' for name in used)})" for each in inner]
    _add(rows, node, inner, values, start, True)
