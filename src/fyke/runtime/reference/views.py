"""Views, worked out afresh from the packets so far and the clock. Nothing is kept up to date."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from fyke.model import views as v
from fyke.model.steps import Fact, Step
from fyke.model.times import DAWN
from fyke.runtime.reference.ration import Ration

Bag: TypeAlias = Counter[v.Row]
Solution: TypeAlias = Mapping[v.Variable, v.Cell]


@dataclass(slots=True)
class _Packet:
    id: str
    time: int
    stream: str | None
    triples: set[v.Row]
    is_live: bool = True


class ReferenceViews:
    """Takes the steps from input. It knows nothing of the packets that outlets make."""

    def __init__(self, views: v.Views, ration: Ration | None = None) -> None:
        self.fruitful: set[str] = set()
        """The rules and queries of which some derivation has given a row."""
        self._views = {each.name: each for each in views.views}
        self._ration = ration or Ration()
        self._graphs: list[Fact] = []
        self._packets: list[_Packet] = []
        self._clock = DAWN
        self._rows: dict[str, Bag] = {}
        self._cycles: dict[str, list[v.Derived]] = {}

    def take(self, step: Step) -> None:
        self._clock, self._rows = step.clock, {}
        for change in step.changes:
            if not isinstance(change, Fact):
                for packet in self._packets:
                    packet.is_live &= packet.id != change.id
            elif change.type == v.GRAPH.name:
                self._graphs.append(change)
            elif change.type == v.PACKET.name:
                stream, terms = change.values
                self._packets.append(_Packet(change.id, step.clock, stream, triples_in(terms)))

    def answer(self, outlet: v.Outlet) -> Bag:
        width = len(outlet.type.fields)
        return Counter(row[:width] for row in self.rows(outlet.view).elements())

    def rows(self, name: str) -> Bag:
        if name not in self._rows:
            view = self._views[name]
            if cycle := self._cycle(name):
                self._settle(cycle)
            else:
                self._rows[name] = self._evaluate(view)
        return self._rows[name]

    def _cycle(self, name: str) -> list[v.Derived]:
        """The views that it is made from, and that are made from it."""
        if name not in self._cycles:
            below = v.needed_for(v.sources_of(self._views[name]), self._views)
            self._cycles[name] = [
                view
                for view in (below.values() if name in below else ())
                if isinstance(view, v.Derived) and name in v.needed_for([view.name], self._views)
            ]
        return self._cycles[name]

    def _settle(self, cycle: Sequence[v.Derived]) -> None:
        found: dict[str, Bag] = {each.name: Counter() for each in cycle}
        while any(self._rows.get(name) != rows for name, rows in found.items()):
            self._rows |= found
            found = {each.name: self._evaluate(each) for each in cycle}

    def _evaluate(self, view: v.View) -> Bag:
        rows = self._own_rows(view)
        if base := v.base_of(view):
            rows += self.rows(base)
        return Counter(set(rows)) if v.is_set(view) else rows

    def _own_rows(self, view: v.View) -> Bag:
        match view:
            case v.Given(_, graphs, labelled):
                return Counter(
                    (name, *triple) if labelled else triple
                    for name, terms in (each.values for each in self._graphs)
                    if (name is not None if graphs is None else name in graphs)
                    for triple in triples_in(terms)
                )
            case v.Unwindowed(_, without):
                return _live_triples(each for each in self._packets if each.stream not in without)
            case v.Windowed(_, stream, extent):
                own = [each for each in self._packets if each.stream == stream]
                return _live_triples(_within(extent, own, self._clock))
            case v.Clock(_, function):
                return Counter([(function(0 if self._clock == DAWN else self._clock),)])
            case v.Derived(_, derivations):
                return sum(map(self._derive, derivations), Counter())
            case v.Grouped():
                return _grouped(view, self.rows(view.source))
            case v.Sliced():
                return _sliced(view, self.rows(view.source))

    def _derive(self, derivation: v.Derivation) -> Bag:
        def turn(part: v.Part) -> int:
            return 1 if isinstance(part, v.Let) else 2 if not v.bound_by(part) else 0

        matches: list[tuple[Solution, int]] = [({}, 1)]
        for part in sorted(derivation.body, key=turn):
            extend = self._extender(part, matches[0][0])
            matches = [(new, n * k) for old, n in matches for new, k in extend(old)]
            if not matches:
                return Counter()
        self.fruitful.add(derivation.rule)
        found: Bag = Counter()
        for match, copies in matches:
            found[tuple(v.value_of(each, match) for each in derivation.head)] += copies
        return found

    def _extender(
        self, part: v.Part, bound: Solution
    ) -> Callable[[Solution], list[tuple[Solution, int]]]:
        """What gives the matches that one leads to, each with its number of copies."""
        if isinstance(part, v.Test):
            return lambda match: [(match, 1)] * (v.value_of(part.formula, match) is True)
        if isinstance(part, v.Let):
            return lambda m: _unified([part.variable], [((v.value_of(part.formula, m),), 1)], m)
        terms, rows = part.terms, self.rows(part.view)
        known = [at for at, t in enumerate(terms) if not isinstance(t, v.Variable) or t in bound]
        alike: dict[v.Row, list[tuple[v.Row, int]]] = defaultdict(list)
        for row, copies in rows.items():
            alike[tuple([row[at] for at in known])].append((row, copies))
        self._ration.spend(len(rows) // 8)

        def extend(match: Solution) -> list[tuple[Solution, int]]:
            candidates = alike.get(tuple([v.value_of(terms[at], match) for at in known]), [])
            self._ration.spend(1 + len(candidates))
            found = _unified(terms, candidates, match)
            return [(match, 1)] * (not found) if part.negated else found

        return extend


def triples_in(terms: Sequence[str]) -> set[v.Row]:
    return set(zip(terms[::3], terms[1::3], terms[2::3], strict=True))


def _unified(
    terms: Sequence[v.Term], rows: Iterable[tuple[v.Row, int]], match: Solution
) -> list[tuple[Solution, int]]:
    found: list[tuple[Solution, int]] = []
    for row, copies in rows:
        own = dict(match)
        cells = zip(terms, row, strict=True)
        if all(c == (own.setdefault(t, c) if isinstance(t, v.Variable) else t) for t, c in cells):
            found.append((own, copies))
    return found


def _live_triples(packets: Iterable[_Packet]) -> Bag:
    return Counter(triple for each in packets if each.is_live for triple in each.triples)


def _within(extent: v.Extent, packets: list[_Packet], clock: int) -> list[_Packet]:
    if extent.kind == "all":
        return packets
    if extent.step:
        closed = (clock - 1) // extent.step * extent.step
        return [each for each in packets if closed - extent.size < each.time <= closed]
    if extent.kind == "time":
        return [each for each in packets if each.time >= clock - extent.size]
    sizes = [1 if extent.kind == "packets" else len(each.triples) for each in packets]
    return [each for at, each in enumerate(packets) if sum(sizes[at + 1 :]) < extent.size]


def _grouped(view: v.Grouped, rows: Bag) -> Bag:
    groups: dict[v.Row, list[v.Row]] = defaultdict(list, {} if view.keys else {(): []})
    for row in rows:
        groups[tuple(row[at] for at in view.keys)].append(row)

    def summed_up(summary: v.Summary, members: list[v.Row]) -> v.Cell:
        accumulator = summary.accumulator()
        for row in members:
            accumulator.change(row if summary.column is None else row[summary.column], rows[row])
        return accumulator.result()

    return Counter(
        (*key, *(summed_up(each, members) for each in view.summaries))
        for key, members in groups.items()
    )


def _sliced(view: v.Sliced, rows: Bag) -> Bag:
    ordered = sorted(rows.elements(), key=lambda row: ["" if c is None else c for c in row])
    for each in reversed(view.order):
        keys = {row: each.key(row[each.column]) for row in rows}
        ordered.sort(key=keys.__getitem__, reverse=each.descending)
    return Counter(ordered[view.offset :][: view.limit])
