"""The Petri net of a DRESS network, read from its elements alone.

A micro-batch is any number of steps. Each job has every DCluster, for its share of the keys, and
takes the whole batch through them. Jobs report in any order. After a batch a DState keeps only
what its lifetime asks for, and it never has other fields than those that it names.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from fyke.analysis.verify.nets import colours as c
from fyke.analysis.verify.nets.colours import Activation, Arrivals, Held, Moment, Partial, Partials
from fyke.analysis.verify.nets.petri import Net
from fyke.model.times import DAWN
from fyke.network.dress import (
    AlphaDCluster,
    BetaDCluster,
    DressNetwork,
    DState,
    DStream,
    Element,
    TerminalDCluster,
    WaitDCluster,
)
from fyke.network.nodes import SELF, Lifetime
from fyke.runtime.reference.memory import Entry

CUT = "cut a batch"
_BATCH, _REPORTS = "batch", "reports"

_Batch = tuple[Arrivals, ...]
_State = tuple[Held, ...]


def job_counts(network: DressNetwork) -> range:
    """One job has all keys together, and two have neighbours apart."""
    return range(1, 3 if network.partition else 2)


def dress_net(name: str, network: DressNetwork, count: int, steps: _Batch = ()) -> Net:
    net, jobs = Net(name, shared=[_REPORTS]), range(1, 1 + count)
    net.initial |= {c.INPUT: steps, c.IDLE: (), c.OUTPUT: ()}
    net.add(CUT, [c.IDLE, c.INPUT], [c.INPUT, _BATCH, _REPORTS], _cut, chooses=True)
    owners: dict[Hashable, int] = {}
    for number in jobs:
        _Job(net, network, number, count, owners)
    done = [f"job {number}: done" for number in jobs]
    net.add("merge", [c.OUTPUT, _REPORTS, *done], [c.OUTPUT, c.IDLE], _merge)
    return net


def upstream(network: DressNetwork, groups: Iterable[Iterable[int]]) -> Iterator[DressNetwork]:
    """For each group of ids: those terminal DClusters, and all that they read."""
    every, keys = network.elements, network.partition
    places = {_wire(each): at for at, each in enumerate(every)}
    terminals = {e.node.id: at for at, e in enumerate(every) if isinstance(e, TerminalDCluster)}
    for ids in groups:
        found, unvisited = set[int](), [terminals[id] for id in ids if id in terminals]
        while unvisited:
            if (at := unvisited.pop()) not in found:
                found.add(at)
                unvisited += (places[w] for w in map(_wire, _inputs(every[at])) if w in places)
        elements = tuple(every[at] for at in sorted(found))
        streams = (each.output.id for each in elements if isinstance(each, AlphaDCluster))
        yield DressNetwork(elements, {id: keys[id] for id in streams if id in keys})


def _wire(part: Element | DStream) -> str:
    """The one that it gives its tokens to."""
    if isinstance(part, TerminalDCluster):
        return f"terminal DCluster {part.node.id} {part.node.rule.name}"
    if isinstance(part, DState | DStream):
        return f"{type(part).__name__} {part.id}"
    return _wire(part.output)


def _inputs(element: Element) -> list[DStream | DState]:
    match element:
        case AlphaDCluster():
            return []
        case DState():
            return [element.input]
        case WaitDCluster():
            return [each.input for each in (element.waiting, element.partners) if each]
        case BetaDCluster():
            return [element.left, element.right]
        case TerminalDCluster():
            return [*element.inputs, *element.states.values()]


def _cut(_: object, steps: _Batch) -> list[tuple[Hashable, ...]]:
    return [(steps[size:], steps[:size], ()) for size in range(1, len(steps) + 1)]


def _merge(
    output: tuple[Activation, ...], reports: tuple[Activation, ...], *_: object
) -> tuple[Hashable, ...]:
    return (*output, *sorted(reports)), ()


class _Job:
    def __init__(
        self, net: Net, network: DressNetwork, number: int, count: int, owners: dict[Hashable, int]
    ) -> None:
        """`owners` has the job of each key. They are dealt out in turn, as they are first seen."""
        self._keys, self._number, self._owners = network.partition, number, owners
        self._count = count
        self._stored: dict[tuple[int, int], Entry] = {}
        job, terminals = f"job {number}: ", []
        for element in network.elements:
            own, inputs = job + _wire(element), [job + _wire(each) for each in _inputs(element)]
            state = f"{own}: kept"
            match element:
                case AlphaDCluster(root, _, output):
                    name = f"{job}alpha DCluster {output.id} {root.type.name}"
                    net.add(name, [_BATCH], [own], partial(self._filter, element))
                case DState():
                    net.initial[state] = ()
                    net.add(
                        own, [_BATCH, state, *inputs], [state, own], partial(self._add, element)
                    )
                case WaitDCluster(output=output):
                    net.initial[state] = (DAWN, ())
                    name, wait = f"{job}wait DCluster {output.id}", partial(self._wait, element)
                    net.add(name, [_BATCH, state, *inputs], [state, own], wait)
                case BetaDCluster(output=output):
                    net.add(
                        f"{job}beta DCluster {output.id}", inputs, [own], partial(_join, element)
                    )
                case TerminalDCluster():
                    net.add(own, [_BATCH, *inputs], [own], partial(_terminal, element))
                    terminals.append(own)
        net.add(f"{job}report", [_REPORTS, *terminals], [_REPORTS, f"{job}done"], _report)

    def _filter(self, cluster: AlphaDCluster, batch: _Batch) -> tuple[Partials]:
        name, tests = cluster.input.type.name, cluster.tests
        own = (Partial(s.moment, (e,)) for s in batch for e in s.come if e.fact.type == name)
        passed = (each for each in own if c.passes(tests, {SELF: each.facts[0]}))
        return (tuple(each for each in passed if self._owns(cluster.output, each.facts[0])),)

    def _owns(self, stream: DStream, entry: Entry) -> bool:
        if not (self._keys and stream.type.is_event):
            return True
        key = c.key_of([self._keys[stream.id]], entry)
        return self._owners.setdefault(key, 1 + len(self._owners) % self._count) == self._number

    def _held(self, state: DState, tokens: Partials) -> Iterator[Held]:
        for now, (entry, *_) in tokens:
            if (name := (state.id, entry.order)) not in self._stored:
                fields = zip(entry.type.fields, entry.fact.values, strict=True)
                values = tuple(value if f.name in state.fields else None for f, value in fields)
                self._stored[name] = replace(entry, fact=replace(entry.fact, values=values))
            own = (entry.fact.end, entry.step) if entry.fact.end is not None else now
            yield Held(self._stored[name], now if state.input.delayed else own)

    def _add(
        self, state: DState, batch: _Batch, kept: _State, news: Partials
    ) -> tuple[_State, ...]:
        went = {order: step.moment for step in batch for order in step.gone}
        facts = (*kept, *self._held(state, news))
        held = tuple(each._replace(departure=went.get(each.entry.order)) for each in facts)
        return _needed(state.lifetime, held, batch[-1].moment[0]), held

    def _wait(
        self,
        cluster: WaitDCluster,
        batch: _Batch,
        state: tuple[int, _State],
        news: Partials,
        others: Partials = (),
    ) -> tuple[Hashable, ...]:
        (before, kept), clock = state, batch[-1].moment[0]
        partners = tuple(self._held(cluster.partners, others)) if cluster.partners else ()
        released, waiting = [], []
        for held in (*kept, *self._held(cluster.waiting, news)):
            first = held.arrival[0]
            last, event = first + cluster.delay, (held.entry,)
            met = _first_partner(cluster, held.entry, (last, c.TIMERS), partners)
            if cluster.releases:
                released += [Partial(met, event)] if met else []
            else:
                instants = cluster.grid.between(first, last + 1) if cluster.grid else [last]
                passed = (each for each in instants if before <= each < (met[0] if met else clock))
                released += (Partial((each, c.TIMERS), event) for each in passed)
            waiting += [] if met else [held]
        released.sort(key=lambda each: (each.now, each.facts[0].order))
        return (clock, _needed(cluster.waiting.lifetime, waiting, clock)), tuple(released)


def _first_partner(
    cluster: WaitDCluster, event: Entry, deadline: Moment, partners: _State
) -> Moment | None:
    if cluster.lookup is None:
        return None
    found = c.found_by(cluster.lookup, c.in_slots([event]), deadline, _seen(partners, deadline))
    return next((each.arrival for each in partners if found and each.entry is found[0][0]), None)


def _needed(lifetime: Lifetime, held: Sequence[Held], clock: int) -> _State:
    """All of a run is kept here, though the runtime frees those that have ended."""
    forgets = lifetime.span is not None and (lifetime.newest or not lifetime.link)
    kept, older = [], Counter[Hashable]()
    for each in reversed(held):
        if forgets and each.entry.type.is_event and each.arrival[0] < clock - (lifetime.span or 0):
            older[key := c.key_of(lifetime.key, each.entry)] += 1
            if older[key] > lifetime.newest:
                continue
        kept += [] if each.departure else [each]
    return tuple(reversed(kept))


def _seen(held: _State, now: Moment) -> Iterator[Held]:
    """A DState has the whole batch before any lookup, so each sees only what its moment had."""
    return (e for e in held if e.arrival <= now and (e.departure is None or now < e.departure))


def _join(cluster: BetaDCluster, lefts: Partials, held: _State) -> tuple[Partials]:
    found = (c.joined(cluster.lookup, left, _seen(held, left.now)) for left in lefts)
    return (tuple(each for own in found for each in own),)


def _terminal(cluster: TerminalDCluster, _: _Batch, *inputs: _State | Partials) -> tuple[Hashable]:
    paths, held = c.split(inputs, len(cluster.inputs), cluster.states)
    return (c.activations(cluster.node, paths, lambda memory, now: _seen(held[memory], now)),)


def _report(*reports: tuple[Activation, ...]) -> tuple[Hashable, ...]:
    return tuple(each for own in reports for each in own), ()
