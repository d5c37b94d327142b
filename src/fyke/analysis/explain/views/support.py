"""What the rows of settled views rest on, down to packets and the background. For one step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from fyke.analysis.explain.answers import Condition, Reason, SourcePlace
from fyke.analysis.explain.trees import MOST_MEMBERS
from fyke.analysis.explain.views.annals import Annals
from fyke.analysis.explain.views.matching import Matcher, filled
from fyke.analysis.explain.views.phrases import Phrases
from fyke.analysis.explain.views.proofs import Claim, Inference, Proofs
from fyke.analysis.explain.views.shapes import Shapes
from fyke.analysis.explain.words import at_text, id_text, values_text
from fyke.analysis.origins import is_users
from fyke.model import views as v
from fyke.model.prose import counted
from fyke.model.steps import Fact
from fyke.model.times import DAWN, to_datetime
from fyke.model.views import PACKET, Row, Term, Variable
from fyke.runtime.rete.views.queues import Packet

_DEEPEST = 25
"""Of inferences."""
_CUT = "inferred, through more rules"
_PARTS = ("graph", "subject", "predicate", "object")


class Setting(NamedTuple):
    shapes: Shapes
    phrases: Phrases
    place_of: Callable[[Fact], tuple[str, int] | None]
    result_of: Callable[[str | None, Row, int], Reason | None]
    """The record that made a triple of a registered stream, by its stream and time."""


class Way(NamedTuple):
    conditions: tuple[Condition, ...] = ()
    because: tuple[Reason, ...] = ()


def anything(width: int) -> tuple[Variable, ...]:
    return tuple(Variable(f"_{n}") for n in range(width))


class Support:
    def __init__(self, setting: Setting, annals: Annals) -> None:
        self._setting, self._annals, self._state = setting, annals, annals.state
        self._shapes, self._phrases = setting.shapes, setting.phrases
        self.matcher = Matcher(annals.state)
        self._proofs = Proofs(self._shapes, self.matcher)
        self._holders: dict[str, tuple[dict[Row, Packet], Iterator[Packet]]] = {}
        self._inferences: dict[Claim, Reason] = {}
        """They share their parts, until they are made into `trees`."""
        self._depth = 0

    def ways(self, name: str, wanted: Sequence[Term]) -> Iterator[Way]:
        """One for each copy of each such row."""
        for row in self.matcher.rows_like(name, wanted):
            yield from self._ways(self._proofs.home(name, row))

    def triple(self, row: Row, packet: Fact | None, id: str | None, time: int) -> Reason:
        """Of a packet. `packet` is None for one that is older than the past."""
        place = self._setting.place_of(packet) if packet else None
        marks = [f"packet {id_text(id or '')}{at_text(time)}"]
        if place and not f"{place[0]}:{place[1]}".endswith(id or ""):
            marks.append(f"{place[0]}:{place[1]}")
        instant, source = None if time == DAWN else to_datetime(time), place and SourcePlace(*place)
        reason = self._plain("triple", row, f"  [{', '.join(marks)}]")
        return replace(reason, id=id, type=PACKET.name, start=instant, end=instant, source=source)

    def _ways(self, claim: Claim) -> Iterator[Way]:
        shapes, (name, row) = self._shapes, claim
        view = shapes.views[name]
        if isinstance(view, v.Sliced):
            yield from self.ways(view.source, row)
        elif isinstance(view, v.Grouped):
            yield Way((), (self._group(view, row),))
        elif not isinstance(view, v.Derived):
            yield Way((), (self._given(view, row),))
        elif shapes.is_inferred(name):
            yield Way((), (self._inferred(claim),))
        elif shapes.is_path(name):
            yield Way((), (self._path(claim),))
        else:
            ways = chain.from_iterable(map(self._joined, self._proofs.inferences(claim)))
            yield from islice(ways, 1 if view.is_set else None)

    def _joined(self, inference: Inference) -> Iterator[Way]:
        own = self._own(inference)
        for way in self._product(inference.premises):
            conditions = sorted((*way.conditions, *own.conditions), key=lambda each: each.line)
            yield Way(tuple(conditions), _distinct((*way.because, *own.because)))

    def _product(self, premises: Sequence[Claim]) -> Iterator[Way]:
        """A premise in a set has one way, which is worked out once."""
        bags = [each for each in premises if not v.is_set(self._shapes.views[each.view])]
        fixed = {each: next(self._ways(each), Way()) for each in premises if each not in bags}

        def rest(at: int, way: Way) -> Iterator[Way]:
            while at < len(premises) and premises[at] in fixed:
                way, at = _both(way, fixed[premises[at]]), at + 1
            if at == len(premises):
                yield way
            else:
                for each in self._ways(premises[at]):
                    yield from rest(at + 1, _both(way, each))

        return rest(0, Way())

    def _own(self, inference: Inference) -> Way:
        """Its conditions, and what was absent."""
        _, derivation, binding, _ = inference
        phrases, conditions, absent = self._phrases, [], []
        for part in derivation.body:
            if isinstance(part, v.Atom) and part.negated and part.span.line:
                pattern = phrases.pattern(part.view, filled(part.terms, binding))
                absent.append(Reason("absent", f"nothing matched {pattern}"))
            if phrases.is_written(part, derivation):
                conditions.append(phrases.condition(part, derivation, binding))
        return Way(tuple(conditions), tuple(absent))

    def _inferred(self, claim: Claim) -> Reason:
        if claim in self._inferences:
            return self._inferences[claim]
        if self._shapes.is_graph(claim.view):
            reason = self._plain("inferred", claim.row, "")
        else:
            reason = Reason("inferred", self._phrases.pattern(*claim))
        if self._depth == _DEEPEST:
            return replace(reason, note=_CUT)
        inference = self._proofs.chosen(claim)
        self._depth += 1
        conditions, because = next(self._joined(inference))
        self._depth -= 1
        shown = conditions if is_users(inference.derivation) else ()
        place = self._phrases.place(inference.derivation)
        self._inferences[claim] = replace(reason, rule=place, conditions=shown, because=because)
        return self._inferences[claim]

    def _path(self, goal: Claim) -> Reason:
        links: list[Reason] = []
        unvisited = [goal]
        while unvisited:
            if self._shapes.is_path((claim := unvisited.pop()).view):
                unvisited += reversed(self._proofs.chosen(claim).premises)
            else:
                links += next(self._ways(claim), Way()).because
        return Reason("path", self._phrases.pattern(*goal), because=_distinct(links))

    def _group(self, view: v.Grouped, row: Row) -> Reason:
        wanted: list[Term] = [*anything(v.width_of(view.source, self._shapes.views))]
        for column, cell in zip(view.keys, row, strict=False):
            wanted[column] = cell
        rows = self.matcher.rows_like(view.source, wanted)
        size = sum(self._state.copies(view.source, each) for each in rows)
        ways = list(islice(self.ways(view.source, wanted), MOST_MEMBERS))[::-1]
        lines = tuple(replace(each, values={}) for way in ways[:1] for each in way.conditions)
        keys, results = row[: len(view.keys)], row[len(view.keys) :]
        text = f"the group of {self._phrases.terms(keys)}" if keys else "the one group"
        text += f": {counted(size, 'solution')}"
        text += f", giving {', '.join(map(self._phrases.term, results))}" * bool(results)
        members, omitted = tuple(map(_member, ways)), size - len(ways)
        return Reason("window", text, conditions=lines, because=members, omitted=omitted)

    def _given(self, view: v.View, row: Row) -> Reason:
        if isinstance(view, v.Clock):
            return Reason("tick", f"NOW() was {self._phrases.terms(row)}")
        if isinstance(view, v.Given):
            graph = f", graph {self._phrases.term(row[0])}" * view.labelled
            return self._plain("triple", row, f"  [background{graph}]")
        packet = self._holder(view, row)
        if packet.id is None:
            made = self._setting.result_of(packet.stream, row, packet.time)
            return made or self._plain("triple", row, f"  [made by a query{at_text(packet.time)}]")
        own = (e.fact for e in self._annals.by_id.get(packet.id, ()) if e.time == packet.time)
        return self.triple(row, next(own, None), packet.id, packet.time)

    def _holder(self, view: v.View, row: Row) -> Packet:
        """The newest packet that gives the view this triple."""
        if view.name not in self._holders:
            if isinstance(view, v.Unwindowed):
                live = reversed(self._state.packets())
                packets = (e for e in live if e.id is not None and e.stream not in view.without)
                self._holders[view.name] = {}, packets
            else:
                self._holders[view.name] = {}, reversed(self._state.packets(view.name))
        known, unread = self._holders[view.name]
        while row not in known:
            packet = next(unread)
            known |= {each: packet for each in packet.triples if each not in known}
        return known[row]

    def _plain(self, kind: str, row: Row, mark: str) -> Reason:
        data = dict(zip(_PARTS[-len(row) :], map(self._phrases.value, row), strict=True))
        return Reason(kind, self._phrases.terms(row[-3:]) + mark, data=data)


def trees(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    """In which each inference is explained only the first time."""
    seen: set[str] = set()

    def cut(reason: Reason, depth: int) -> Reason:
        if reason.kind == "inferred" and reason.rule:
            if reason.text in seen or depth >= _DEEPEST:
                note = "explained above" if reason.text in seen else _CUT
                return Reason(reason.kind, reason.text, data=reason.data, note=note)
            seen.add(reason.text)
        if not reason.because:
            return reason
        return replace(reason, because=tuple([cut(each, depth + 1) for each in reason.because]))

    return tuple(cut(each, 0) for each in reasons)


def _both(one: Way, other: Way) -> Way:
    return Way(one.conditions + other.conditions, one.because + other.because)


def _distinct(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    found: dict[object, Reason] = {}
    for each in reasons:
        found.setdefault(id(each) if each.kind in ("window", "path") else each.text, each)
    return tuple(found.values())


def _member(way: Way) -> Reason:
    if len(way.because) == 1:
        return way.because[0]
    values = {name: value for each in way.conditions for name, value in each.values.items()}
    return Reason("solution", values_text(values) or "a solution", because=way.because)
