"""The Petri net of a RETE network. It takes one step at a time, and forgets no event."""

from collections.abc import Hashable, Sequence
from functools import partial
from math import inf

from fyke.analysis.verify.binding import binding
from fyke.analysis.verify.nets import colours as c
from fyke.analysis.verify.nets.colours import Arrivals, Held, Partial, Partials
from fyke.analysis.verify.nets.petri import Net
from fyke.network.nodes import (
    SELF,
    AlphaNode,
    JoinNode,
    Memory,
    Node,
    Partner,
    QuantifierNode,
    TerminalNode,
    WaitNode,
    WindowNode,
    slot,
)
from fyke.runtime.reference.memory import Entry

_STEP = "step"


def rete_net(name: str, nodes: Sequence[Node], steps: tuple[Arrivals, ...] = ()) -> Net:
    net = Net(name)
    net.initial |= {c.INPUT: steps, c.IDLE: (), c.OUTPUT: ()}
    names = {node.id: _name(node) for node in nodes}
    deadlines = [f"{names[n.id]}: next deadline" for n in nodes if isinstance(n, WaitNode)]
    net.add("next step", [c.IDLE, c.INPUT, *deadlines], [c.INPUT, _STEP], _next, chooses=True)
    for node in nodes:
        own, state = names[node.id], f"{names[node.id]}: held"
        match node:
            case AlphaNode():
                net.add(own, [_STEP], [own], partial(_filter, node))
            case Memory():
                net.initial[state] = ()
                net.add(own, [_STEP, state, names[node.source]], [state, own], _remember)
            case WaitNode(_, alpha, _, partner):
                net.initial |= {state: (), (deadline := f"{own}: next deadline"): inf}
                takes = [_STEP, state, names[alpha], *([names[partner.alpha]] if partner else [])]
                net.add(own, takes, [state, deadline, own], partial(_wait, node))
            case JoinNode(_, left, lookup):
                net.add(own, [names[left], names[lookup.memory]], [own], partial(_join, node))
            case TerminalNode():
                memories = [
                    s.lookup.memory
                    for s in node.stages
                    if isinstance(s, QuantifierNode | WindowNode)
                ]
                inputs = [names[id] for id in (*(path.node for path in node.paths), *memories)]
                net.add(own, [_STEP, *inputs], [own], partial(_terminal, node, memories))
    terminals = [names[node.id] for node in nodes if isinstance(node, TerminalNode)]
    net.add("agenda", [c.OUTPUT, *terminals], [c.OUTPUT, c.IDLE], _agenda)
    return net


def _name(node: Node) -> str:
    kind = type(node).__name__.removesuffix("Node").lower()
    about = node.rule.name if isinstance(node, TerminalNode) else getattr(node, "type", "")
    return f"{kind} {node.id} {about}".rstrip()


def _next(_: object, steps: tuple[Arrivals, ...], *deadlines: float) -> list[tuple[Hashable, ...]]:
    if not steps:
        return []
    if (first := min(deadlines, default=inf)) < steps[0].moment[0]:
        return [(steps, Arrivals((int(first), c.TIMERS)))]
    return [(steps[1:], steps[0])]


def _filter(node: AlphaNode, step: Arrivals) -> tuple[Partials]:
    own = (each for each in step.come if each.fact.type == node.type)
    return (tuple(Partial(step.moment, (e,)) for e in own if c.passes(node.tests, {SELF: e})),)


def _remember(step: Arrivals, held: tuple[Held, ...], news: Partials) -> tuple[Hashable, ...]:
    held = tuple(each for each in held if each.entry.order not in step.gone)
    held += tuple(Held(each.facts[0], step.moment) for each in news)
    return held, held


def _wait(
    node: WaitNode, step: Arrivals, held: tuple[Entry, ...], news: Partials, others: Partials = ()
) -> tuple[Hashable, ...]:
    (clock, number), partner = step.moment, node.partner
    on_timer, by_partner = number == c.TIMERS, bool(partner and partner.releases)

    def due(event: Entry, earliest: int) -> float:
        last = event.edge("end") + node.delay
        instant = node.grid.first_from(earliest) if node.grid else last
        return instant if earliest <= instant <= last else inf

    released, waiting = [], []
    for event in (*held, *(each.facts[0] for each in news)):
        is_met = bool(partner and any(_meets(partner, event, each.facts[0]) for each in others))
        if is_met if by_partner else on_timer and due(event, clock) == clock:
            released.append(Partial(step.moment, (event,)))
        if not is_met and due(event, clock + on_timer) < inf:
            waiting.append(event)
    first = min((due(each, clock + on_timer) for each in waiting), default=inf)
    return tuple(waiting), first, tuple(released)


def _meets(partner: Partner, event: Entry, other: Entry) -> bool:
    waiting = binding({SELF: event})
    return (
        other.order > event.order
        and c.have_equal_keys(partner.partner_key, other, partner.waiting_key, waiting)
        and c.passes(partner.tests, {slot(0): event, slot(1): other})
    )


def _join(node: JoinNode, lefts: Partials, held: tuple[Held, ...]) -> tuple[Partials]:
    return (tuple(each for left in lefts for each in c.joined(node.lookup, left, held)),)


def _terminal(
    node: TerminalNode, memories: list[int], _: Arrivals, *inputs: tuple[Held, ...] | Partials
) -> tuple[Hashable]:
    paths, held = c.split(inputs, len(node.paths), memories)
    return (c.activations(node, paths, lambda memory, _: held[memory]),)


def _agenda(
    output: tuple[c.Activation, ...], *ready: tuple[c.Activation, ...]
) -> tuple[Hashable, ...]:
    return (*output, *sorted(each for own in ready for each in own)), ()
