"""Puts a meter on a RETE runtime by wrapping its nodes' methods, so that one without is as it was.

It must be done before the first step, since generated code binds what it calls when first run.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fyke.model.steps import Fact, Step
from fyke.model.views import Views
from fyke.planner.views.strata import stratify
from fyke.runtime.meter import Stopwatch
from fyke.runtime.rete.alpha import Alpha, Selector
from fyke.runtime.rete.entries import Token
from fyke.runtime.rete.join import Join, join
from fyke.runtime.rete.productions import Productions
from fyke.runtime.rete.steps import Stepper
from fyke.runtime.rete.wait import Wait
from fyke.runtime.rete.wiring import Wiring
from fyke.runtime.sizes import Place

if TYPE_CHECKING:
    from fyke.columns.batches import Inserts
    from fyke.runtime.rete.views import Knowledge
    from fyke.runtime.rete.views.circuit import Circuit
    from fyke.runtime.rete.views.nodes import Node

_LEAST_SAMPLED = 64


def _time(watch: Stopwatch, place: Place, owner: object, *methods: str) -> None:
    for name in methods:
        setattr(owner, name, watch.timed(place, getattr(owner, name)))


def measure_rules(wiring: Wiring, watch: Stopwatch, counted: Container[str]) -> None:
    """Only of the `counted` types does every fact come here."""
    context, memory = wiring.context, wiring.context.memory
    wiring.wake_all()
    for name, select in memory.selectors.items():
        memory.selectors[name] = _selector(watch, name, select, name in counted)
    for name, table in memory.tables.items():  # A query may have wrapped a table's own.
        table.select = _selector(watch, name, table.select, name in counted)
        if table.keeper and name in counted:
            _count_kept(watch, name, table.keeper)
    places = {id(index): number for number, index in context.lookups.indexes()}
    places |= {id(wait): number for number, wait in wiring.waits.items()}
    sources: dict[int, Alpha | Wait] = {**wiring.alphas, **wiring.waits}
    for number, source in sources.items():
        for at, sink in enumerate(source.arrivals):
            if (place := places.get(id(getattr(sink, "__self__", None)))) is not None:
                source.arrivals[at] = watch.timed(place, sink)
        source.arrivals.append(watch.readings[number].count)
    for number, wait in wiring.waits.items():
        _time(watch, number, wait, "expire")
    for terminal in wiring.terminals.values():
        _time(watch, terminal.node.id, terminal, "take_turn")
        for route in terminal.routes:
            route.join = lambda node, *rest: _join(watch, node.id, join(node, *rest))


def _selector(watch: Stopwatch, name: str, select: Selector, counts: bool) -> Selector:
    timed, reading = watch.timed(("type", name), select), watch.readings["type", name]

    def selected(fact: Fact) -> Sequence[Alpha]:
        reading.rows += counts
        return timed(fact)

    return selected


def _count_kept(watch: Stopwatch, name: str, keeper: Any) -> None:
    """The facts that a `Keeper` takes pass no selector."""
    reading, admit, admit_table = watch.readings["type", name], keeper.admit, keeper.admit_table

    def one(fact: Fact, order: int) -> bool:
        is_taken: bool = admit(fact, order)
        reading.rows += is_taken
        return is_taken

    def many(rows: "Inserts", orders: Iterator[int]) -> bool:
        is_taken: bool = admit_table(rows, orders)
        reading.rows += len(rows.place) if is_taken else 0
        return is_taken

    keeper.admit, keeper.admit_table = one, many


def _join(watch: Stopwatch, id: int, extend: Join) -> Join:
    timed, reading = watch.timed(id, extend), watch.readings[id]

    def joined(tokens: Sequence[Token], now: int, step: int) -> list[Token]:
        reading.rows += len(made := timed(tokens, now, step))
        return made

    return joined


def measure_productions(productions: Productions, watch: Stopwatch) -> None:
    """A production's joins run in its own turn, and so are not told apart."""
    for index, rule in productions.rules.items():
        _time(watch, ("production", index), rule, "take_turn", "catch_up")
        for number, probe in enumerate(rule.probes):
            place: Place = ("pattern", index, number)
            alpha: Any = probe.index.alpha
            alpha.add = _counting(watch, place, alpha.add, lambda: 1)
            _time(watch, place, alpha, "passes", "touch", "remove")


def _counting(
    watch: Stopwatch, place: Place, method: Callable[..., None], rows: Callable[[], int]
) -> Callable[..., None]:
    timed, reading = watch.timed(place, method), watch.readings[place]

    def counted(*arguments: object) -> None:
        reading.rows += rows()
        timed(*arguments)

    return counted


def measure_views(knowledge: "Knowledge", views: Views, watch: Stopwatch) -> None:
    """The nodes are made anew whenever the views are planned again."""
    own: Any = knowledge
    build = own._build

    def built(*arguments: Any, **keywords: Any) -> "Circuit":
        circuit: Circuit = build(*arguments, **keywords)
        for place, node in _places(circuit, views):
            _measure_node(watch, place, node)
        return circuit

    own._build = built


def _measure_node(watch: Stopwatch, place: Place, node: Any) -> None:
    node.take_turn = _counting(watch, place, node.take_turn, lambda: len(node.pending))
    if hasattr(node, "count_unheard"):
        timed, reading = watch.timed(place, node.count_unheard), watch.readings[place]

        def count_unheard(*arguments: object) -> None:
            reading.rows += timed(*arguments)

        node.count_unheard = count_unheard


def _places(circuit: "Circuit", views: Views) -> Iterator[tuple[Place, "Node"]]:
    from fyke.runtime.rete.views.nodes import Keeper
    from fyke.runtime.rete.views.recursion import Recursion

    names = {id(relation): name for name, relation in circuit.relations.items()}
    yield from ((("outlet", name), answer) for name, answer in circuit.answers.items())
    keepers = (each for each in circuit.nodes if isinstance(each, Keeper))
    yield from ((("view", names[id(each.relation)]), each) for each in keepers)
    loops = [each for each in circuit.nodes if isinstance(each, Recursion)]
    strata = [each for each in stratify(views) if each.recursive and not each.fixed]
    for stratum, node in zip(reversed(strata), reversed(loops), strict=False):
        yield ("view", stratum.members[0].name), node


def sample_steps(stepper: Stepper, nodes: int, sample: Callable[[], None]) -> None:
    """Between steps, and so seldom that it adds a constant to the cost of each."""
    take, apart = stepper.take, max(_LEAST_SAMPLED, nodes)

    def sampled(steps: Iterable[tuple[int, Step]]) -> Iterator[tuple[int, Step]]:
        for each in steps:
            yield each
            if not (each[0] + 1) % apart:
                sample()

    own: Any = stepper
    own.take = lambda steps: take(sampled(steps))
