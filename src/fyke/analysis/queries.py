"""The queries in the text of `fyke plan`: their columns, and what each clause reads."""

from collections.abc import Iterator

from fyke.analysis.phrases import phrase, phrases
from fyke.model.expressions import Expr, rename
from fyke.model.queries import GIVEN, Clause, Goal, Query, reach
from fyke.model.rules import Program
from fyke.network.nodes import SELF
from fyke.runtime.queries.closures import closure_of


def describe_queries(program: Program, runtime: str) -> list[str]:
    """`runtime` is the one asked for: auto, batch or rete."""
    queries, lines = {each.name: each for each in program.queries}, []
    objects = {each.name: each for each in program.production_queries}
    for name, each in objects.items():
        if name not in queries:
            how = f"a row at a time{f', since {each.reason}' * bool(each.reason)}"
        elif runtime == "rete":
            how = "a row at a time; on the batch runtime it would run on columns"
        else:
            needed = " and ".join(p for p in each.parameters if p in queries[name].inputs)
            how = f"on columns{f', if it binds {needed}' * bool(needed)}"
        lines.append(f"query {name}: a table of arguments runs {how}")
    asked = {goal.query for rule in program.rules for goal in rule.goals}
    indexed = {name for each in asked for name in reach(queries, each)}
    for query in (each for each in program.queries if each.name not in objects):
        columns = (
            f"{f.name}: {f.type}{' (input)' * (f.name in query.inputs)}" for f in query.columns
        )
        recursive = any(query.name in reach(queries, each.query) for each in query.goals())
        where = "rete" if runtime == "rete" else "batch"
        lines.append(
            f"query {query.name}({', '.join(columns)}): {where} runtime{', recursive' * recursive}"
        )
        if query.name in indexed and (closure := closure_of(queries, query.name)):
            upkeep = "follows each change" if closure.by_fact else "is made again after a change"
            lines.append(
                f"  a transitive closure: a goal that gives both ends uses an index, which {upkeep}"
            )
        for clause in query.clauses:
            lines.append(f"  clause ({clause.span})" if clause.span.file else "  clause")
            lines += (f"    {line}" for line in _clause(query, clause))
    return lines


def goal_phrase(goal: Goal) -> str:
    call = f"{goal.query}({_assigned(goal.arguments)})"
    return f"unless {call}" if goal.negated else f"ask {goal.var}: {call}"


def _clause(query: Query, clause: Clause) -> Iterator[str]:
    yield from (f"join {each.var}: {each.type}" for each in clause.patterns)
    yield from map(goal_phrase, clause.goals)
    if clause.conditions:
        yield f"where {phrases(map(_bare, clause.conditions))}"
    for each in clause.quantifiers:
        tests = f" where {phrases(map(_bare, each.conditions))}" * bool(each.conditions)
        word = "absent" if each.negated else "exists"
        yield f"{word} {each.pattern.var}: {each.pattern.type}{tests}"
    results = tuple(
        p for p in zip(query.names, clause.values, strict=True) if p[0] not in query.inputs
    )
    if results:
        yield f"answer {_assigned(results)}"


def _assigned(values: tuple[tuple[str, Expr], ...]) -> str:
    return ", ".join(f"{name}={phrase(_bare(value))}" for name, value in values)


def _bare(expr: Expr) -> Expr:
    return rename(expr, {GIVEN: SELF})
