"""What the tokens of both nets carry, and what the tests written on a node mean.

Which facts reach a node, and when, is not here: each net has that from its own network.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from fyke.analysis.verify.binding import Binding, Members, binding
from fyke.model.expressions import Edge, Expr, variables
from fyke.model.steps import Fact, Step
from fyke.model.types import FactType
from fyke.model.values import is_missing, value_key
from fyke.network.nodes import SELF, FilterNode, GoalNode, Lookup, TerminalNode, WindowNode, slot
from fyke.runtime.reference.memory import Entry, Memory
from fyke.runtime.reference.scope import every

Moment: TypeAlias = tuple[int, int]
"""The clock, and the number of the step; or `TIMERS`, which are the last step of their instant."""
TIMERS = 2**62
INPUT, IDLE, OUTPUT = "input", "idle", "output"


class Arrivals(NamedTuple):
    """One step."""

    moment: Moment
    come: tuple[Entry, ...] = ()
    gone: frozenset[int] = frozenset()
    """Plain facts, by their places in stream order."""


class Partial(NamedTuple):
    """Some joined facts, and when the first of them arrived."""

    now: Moment
    facts: tuple[Entry, ...]


class Held(NamedTuple):
    entry: Entry
    arrival: Moment
    departure: Moment | None = None


class Activation(NamedTuple):
    """A match at a terminal. One that a test of its windows turns down is noted too."""

    now: Moment
    rank: int
    orders: tuple[int, ...]
    holds: bool
    text: str


Partials: TypeAlias = tuple[Partial, ...]


def arrivals_of(steps: Iterable[Step], types: dict[str, FactType]) -> tuple[Arrivals, ...]:
    """Settles which plain facts each step replaces or retracts."""
    memory, found = Memory(types), []
    for number, (clock, changes) in enumerate(steps):
        come, gone, memory.step = [], [], number
        for change in changes:
            if isinstance(change, Fact):
                olds = [*filter(None, [memory.with_key_of(change)])]
                come.append(memory.add(change, None, ()))
            else:
                olds = memory.with_id(change.type or "", change.id)
            for old in olds:
                memory.remove(old)
                gone.append(old.order)
        lasting = tuple(each for each in come if each in memory)
        found.append(Arrivals((clock, number), lasting, frozenset(gone)))
    return tuple(found)


def passes(tests: Iterable[Expr], bound: Mapping[str, Entry]) -> bool:
    return every(map(binding(bound).truth, tests)) is not False


def key_of(key: Sequence[Expr], entry: Entry) -> tuple[object, ...]:
    return tuple(map(value_key, binding({SELF: entry}).values(key) or ()))


def have_equal_keys(own: Sequence[Expr], fact: Entry, others: Sequence[Expr], of: Binding) -> bool:
    """`own` is over SELF. A part that raises equals every other."""
    for parts in zip(own, others, strict=True):
        left, right = binding({SELF: fact}).values(parts[:1]), of.values(parts[1:])
        if left and right and (is_missing(left[0]) or value_key(left[0]) != value_key(right[0])):
            return False
    return True


def found_by(lookup: Lookup, token: Binding, now: Moment, facts: Iterable[Held]) -> Members:
    bound = token.bound

    def instant(edge: Edge) -> int:
        return bound[edge.var].edge(edge.side)

    def fits(entry: Entry, arrival: Moment) -> bool:
        return (
            (arrival < now or not lookup.earlier_step)
            and (
                lookup.span is None or not entry.type.is_event or arrival[0] >= now[0] - lookup.span
            )
            and all(entry.order > bound[var].order for var in lookup.after)
            and all(entry.order < bound[var].order for var in lookup.before)
            and all(entry.order <= bound[var].order for var in lookup.through)
            and all(entry.edge("end") >= instant(b.edge) + b.offset for b in lookup.earliest)
            and all(entry.edge("end") <= instant(b.edge) + b.offset for b in lookup.latest)
            and have_equal_keys(lookup.index_key, entry, lookup.token_key, token)
        )

    entries = (each.entry for each in facts if fits(each.entry, each.arrival))
    return list(token.candidates(lookup.var, entries, lookup.tests))


def in_slots(facts: Sequence[Entry]) -> Binding:
    return binding({slot(position): each for position, each in enumerate(facts)})


def joined(lookup: Lookup, left: Partial, facts: Iterable[Held]) -> Iterator[Partial]:
    for entry, _ in found_by(lookup, in_slots(left.facts), left.now, facts):
        yield Partial(left.now, (*left.facts, entry))


def activations(
    node: TerminalNode,
    inputs: Sequence[Partials],
    facts_in: Callable[[int, Moment], Iterable[Held]],
) -> tuple[Activation, ...]:
    """`inputs` has the tokens of each path. `facts_in` gives what a memory has at some moment."""
    found = (
        _judged(node, dict(zip(path.variables, facts, strict=True)), now, facts_in)
        for path, tokens in zip(node.paths, inputs, strict=True)
        for now, facts in tokens
    )
    return tuple(filter(None, found))


def _judged(
    node: TerminalNode,
    bound: dict[str, Entry],
    now: Moment,
    facts_in: Callable[[int, Moment], Iterable[Held]],
) -> Activation | None:
    rule, match, holds = node.rule, binding(bound, node.rule), True
    answers = {goal.var for goal in rule.goals}

    def known(expressions: Iterable[Expr]) -> list[Expr]:
        return [each for each in expressions if not answers or answers.isdisjoint(variables(each))]

    for stage in node.stages:
        if isinstance(stage, FilterNode):
            holds = every(map(match.truth, known(stage.tests))) is not False
        elif not isinstance(stage, GoalNode):
            lookup = stage.lookup
            if len(known(read := (*lookup.token_key, *lookup.tests))) < len(read):
                continue
            members = found_by(lookup, match, now, facts_in(lookup.memory, now))
            if isinstance(stage, WindowNode):
                newest = members if stage.count is None else members[::-1][: stage.count][::-1]
                match = match.opened(lookup.var, newest, stage.link)
            elif stage.negated:
                holds = not any(truth is True for _, truth in members)
            else:
                holds = bool(members)
        if not holds:
            break
    if not (holds or match.windows):
        return None

    facts = [bound[each.var] for each in rule.patterns]
    text = f"{rule.name} on {', '.join(each.fact.id for each in facts)}"
    for var, members in match.windows.items():
        text += f"; window {var} has [{', '.join(entry.fact.id for entry, _ in members)}]"
    if holds:
        used = [value for each in rule.consequences for value in each.values]
        used += [value for goal in rule.goals for _, value in goal.arguments]
        used += rule.throttle.key if rule.throttle else ()
        text += f"; reads {match.values(known(used))}"
    return Activation(now, node.rank, tuple(each.order for each in facts), holds, text)


def split(
    inputs: Sequence[Any], paths: int, memories: Iterable[int]
) -> tuple[Sequence[Partials], dict[int, tuple[Held, ...]]]:
    """What a terminal took: the tokens of its paths, and then what each memory holds."""
    return inputs[:paths], dict(zip(memories, inputs[paths:], strict=True))
