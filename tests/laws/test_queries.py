"""Law 1 for queries: between any two steps, every runtime gives the reference's answers."""

from collections import Counter
from contextlib import closing
from unittest.mock import patch

from fyke.analysis.description.queries import describe_queries
from fyke.columns.arrays import to_array, to_values
from fyke.model.errors import RunError
from fyke.model.values import value_key
from fyke.planner import plan
from fyke.runtime.batch import BatchRuntime
from fyke.runtime.queries.magic import plan_call
from fyke.runtime.queries.order import row_order
from fyke.runtime.reference import ReferenceRuntime
from fyke.runtime.rete import ReteRuntime
from tests.effort import of_the_full_search
from tests.laws.cases import for_all
from tests.laws.outcomes import FIRING_LIMIT, by_reference
from tests.laws.query_sets import may_raise, query_case


def calls(world, program, steps):
    """Some steps at a time, each with calls to make after them."""
    steps = steps[: sum(each.pending is not None for each in by_reference(program, steps))]
    for first in range(0, len(steps), 6):
        asked = []
        for query in program.queries * 2:
            bound = [f for f in query.columns if f.name in query.inputs or world.chance(0.35)]
            count = world.rng.choice([1, 1, 4]) if bound else 1
            rows = [tuple(world.palette.value(f.type) for f in bound) for _ in range(count)]
            asked.append((query, bound, rows))
        yield steps[first : first + 6], asked


def or_none(ask, *arguments):
    try:
        return ask(*arguments)
    except RunError:
        return None


def by_definition(reference, query, bound, rows):
    names = [each.name for each in bound]
    found = [
        a for row in rows for a in reference.answers(query.name, dict(zip(names, row, strict=True)))
    ]
    return set(map(keyed, found))


def as_rows(runtime, query, bound, rows):
    return runtime.queries.rows(query.name, tuple(each.name for each in bound), rows)


def as_columns(runtime, query, bound, rows):
    given = [to_array([row[at] for row in rows], each.type) for at, each in enumerate(bound)]
    arrays = runtime.queries.columns(query.name, tuple(each.name for each in bound), given)
    return list(zip(*map(to_values, arrays, (f.type for f in query.columns)), strict=True))


def keyed(row):
    return tuple(map(value_key, row))


def show_call(program, query, bound, rows):
    call = f"{query.name}({', '.join(each.name for each in bound)}) for {rows}"
    return "\n".join([*describe_queries(program, "rete"), call])


def check_answers(number):
    world, program, steps = query_case(number)
    reference = ReferenceRuntime(program, FIRING_LIMIT)
    on_rows, on_columns = ReteRuntime(network := plan(program)), BatchRuntime(network)
    with closing(on_columns):
        for part, asked in calls(world, program, steps):
            for runtime in (reference, on_rows, on_columns):
                runtime.apply(part)
            for call in asked:
                shown = show_call(program, *call)
                ask = as_columns if call[1] and world.chance(0.5) else as_rows
                got, wanted = or_none(ask, on_rows, *call), or_none(by_definition, reference, *call)
                assert repr(or_none(ask, on_columns, *call)) == repr(got), shown
                if got is None:
                    assert wanted is None or may_raise(program.queries), shown
                elif wanted is not None:  # The reference also tries what no call leads to.
                    assert Counter(map(keyed, got)) == Counter(wanted), shown
                    assert list(map(row_order, got)) == sorted(map(row_order, got))


@for_all(int, examples=80)
def test_queries_on_every_runtime(number):
    check_answers(number)


@for_all(int, examples=40)
def test_queries_when_memories_forget_at_once_and_work_is_cut_up(number):
    with (
        patch("fyke.runtime.batch.memory.COMPACT_FROM", 1),
        patch("fyke.runtime.batch.index.CHUNK", 3),
    ):
        check_answers(number)


@of_the_full_search
def test_the_calls_have_answers_of_every_kind():
    census = Counter()
    for number in range(120):
        world, program, steps = query_case(number)
        reference, traits = ReferenceRuntime(program, FIRING_LIMIT), set()
        for part, asked in calls(world, program, steps):
            reference.apply(part)
            for query, bound, rows in asked:
                if (answers := or_none(by_definition, reference, query, bound, rows)) is None:
                    traits.add("error")
                elif answers:
                    traits |= {"answers", *traits_of_call(program, query, bound, rows)}
        census.update(traits)
    assert census["answers"] > 70
    wanted = ["error", "input", "table", "open", "recursive", "tail call", "unless", "quantifier"]
    assert {name: census[name] for name in [*wanted, "rules"] if census[name] < 4} == {}


def traits_of_call(program, query, bound, rows):
    steps = plan_call(program, query.name, tuple(each.name for each in bound)).derivations
    traits = {
        "input": query.inputs,
        "table": len(rows) > 1,
        "open": not bound,
        "recursive": any(goal.query == query.name for goal in query.goals()),
        "tail call": any(f.name == "@first u" for d in steps for f in d.target.fields),
        "unless": any(goal.negated for goal in query.goals()),
        "quantifier": any(clause.quantifiers for clause in query.clauses),
        "rules": program.rules,
    }
    return [name for name, present in traits.items() if present]
