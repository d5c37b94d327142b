"""Says a DRL query as a query of the model too, so that a table of arguments runs on columns.

The two give the same set of rows. A query that cannot be said exactly is given the reason.
"""

from collections import defaultdict
from dataclasses import replace

from fyke.languages.drl.conditions import branches
from fyke.languages.drl.flat.clauses import ClauseMaker, NeedsValue, Signature
from fyke.languages.drl.flat.obstacles import Obstacle
from fyke.languages.drl.flat.shapes import Shapes
from fyke.languages.drl.flat.usage import Usage
from fyke.languages.drl.rulebase import RuleBase
from fyke.languages.drl.syntax import declarations
from fyke.model import types as t
from fyke.model.productions import ProductionQuery
from fyke.model.queries import Query, null_flag
from fyke.model.rules import Program

_TYPES = {"String": t.STRING} | dict.fromkeys(("int", "long", "Integer", "Long"), t.INT)


def with_flat_queries(program: Program, base: RuleBase, shapes: Shapes, usage: Usage) -> Program:
    inputs: dict[str, set[str]] = defaultdict(set)
    reasons: dict[str, str] = {}
    flat: dict[str, Query] = {}

    def signature(name: str) -> Signature:
        if name in reasons:
            raise Obstacle(f"it calls {name}, which has no form on columns")
        return Signature(_parameters(base.queries[name], base), inputs[name])

    # What is learnt of one query bears on its callers, so each finding starts the work again.
    while left := [q for q in program.production_queries if q.name not in {*flat, *reasons}]:
        query = left[0]
        try:
            makers = [
                ClauseMaker(signature(query.name), branch, shapes, base.queries, signature)
                for branch in branches(base, base.queries[query.name].when)
            ]
            for name in sorted({name for each in makers for name in each.types}):
                usage.check_unchanged(name)
            flat[query.name] = _query(query, inputs[query.name], makers)
        except NeedsValue as need:
            inputs[query.name].add(need.parameter)
            flat.clear()
        except Obstacle as obstacle:
            reasons[query.name] = str(obstacle)
            flat.clear()
    kept = (replace(q, reason=reasons.get(q.name, "")) for q in program.production_queries)
    queries = (*program.queries, *flat.values())
    return replace(program, production_queries=tuple(kept), queries=queries)


def _parameters(query: declarations.Query, base: RuleBase) -> dict[str, t.Type]:
    if not query.parameters:
        raise Obstacle("it has no parameter")
    found: dict[str, t.Type] = {}
    for each in query.parameters:
        if each.type is None or each.type.dimensions or each.type.name not in _TYPES:
            raise Obstacle(f"{each.name} of {query.name} is not a String, an int or a long")
        if each.name in found or each.name in base.globals:
            raise Obstacle(f"{each.name} names two things in {query.name}")
        found[each.name] = _TYPES[each.type.name]
    return found


def _query(query: ProductionQuery, inputs: set[str], makers: list[ClauseMaker]) -> Query:
    names = (*query.parameters, *query.outputs)
    clauses = tuple(each.clause(names, query.span) for each in makers)
    kinds = {tuple(value.type for value in each.values) for each in clauses}
    if len(kinds) > 1:
        raise Obstacle("its branches bind one variable to different types")
    columns = map(t.Field, (part for n in names for part in (null_flag(n), n)), kinds.pop())
    return Query(query.name, tuple(columns), frozenset({*inputs, *map(null_flag, inputs)}), clauses)
