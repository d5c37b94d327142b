"""The `Explainer` of views. The first replay notes the step of each record; others look there."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

from fyke.analysis.explain.answers import Miss, Reason, WhyNot
from fyke.analysis.explain.places import rule_at
from fyke.analysis.explain.replay import Replay, replayed
from fyke.analysis.explain.trees import Tree, shown_row
from fyke.analysis.explain.views.annals import Annals
from fyke.analysis.explain.views.misses import Misses, Target
from fyke.analysis.explain.views.phrases import Phrases
from fyke.analysis.explain.views.shapes import Shapes
from fyke.analysis.explain.views.support import Setting, Support, Way, anything, trees
from fyke.analysis.explain.where import Where
from fyke.analysis.explain.words import at_text, id_text
from fyke.analysis.origins import is_users
from fyke.model import views as v
from fyke.model.changes import ChangeRow
from fyke.model.rules import Program
from fyke.model.steps import Fact
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.views.packets import triples_of


@dataclass(slots=True, eq=False)
class _Record:
    number: int
    row: ChangeRow
    step: int
    """In which its solution was there."""
    clock: int
    copy: int
    """How many equal ones its step had added before it."""
    withdrawn: int | None = None
    way: Way | None = None


class Explainer:
    def __init__(self, replay: Replay) -> None:
        views = replay.program.views or v.Views((), ())
        self._replay, self._shapes = replay, Shapes(views)
        self._phrases = Phrases(views, self._shapes)
        place_of = replay.recording.place_of
        self._setting = Setting(self._shapes, self._phrases, place_of, self._result_of)
        self._annals = Annals(self._note)
        self._records: list[_Record] = []
        self._by_id: dict[str, list[_Record]] = {}
        self._margin = 0
        """How many records around a wanted one the next replay explains too."""

    def attach(self, runtime: ReteRuntime, program: Program) -> None:
        if runtime.knowledge:
            self._annals.attach(runtime)

    def ids(self) -> Iterable[str]:
        return [*self._by_id, *self._annals.by_id]

    def names(self) -> Collection[str]:
        return [*self._shapes.outlets, *self._rules]

    def makers(self, type_name: str) -> Collection[str]:
        outlets = self._shapes.outlets.values()
        return [each.name for each in outlets if each.feed and each.feed.type == type_name]

    def why(self, id: str, fact: Fact | None, tree: Tree) -> Reason | None:
        if id not in self._by_id:
            return None if fact else self._packet(id)
        records = self._by_id[id]
        if fact:
            known = (e for e in self._replay.journal.facts.get(fact.type, ()) if e.fact is fact)
            entered = next((each.entered for each in known), None)
            records = [each for each in records if each.clock == entered] or records
        return self._explained(records[-1])

    def why_not(self, name: str, where: Where) -> WhyNot:
        if outlet := self._shapes.outlets.get(name):
            own = (each for each in self._records if each.row.rule == name)
            records = [(each.row.values, partial(self._shown, each)) for each in own]
            fields = [each.name for each in outlet.type.fields]
            target = Target(name, self._derivations(outlet), fields, records)
        else:
            target = Target(name, self._rules[name], (), None)
        answer = Misses(self._replay, self._setting, self._annals, target, where).answer()
        if answer.firings or answer.misses or not outlet:
            return answer
        return replace(answer, misses=(Miss("unwritten", _unwritten(outlet)),))

    @cached_property
    def _rules(self) -> dict[str, list[v.Derivation]]:
        """The user's, on each graph that a query reads."""
        shapes, found = self._shapes, defaultdict[str, list[v.Derivation]](list)
        queries = (e for name, e in shapes.views.items() if not shapes.is_inferred(name))
        for graph in dict.fromkeys(name for each in queries for name in v.sources_of(each)):
            for rule in filter(is_users, shapes.rules_behind(graph)):
                found[rule.rule].append(rule)
        return dict(found)

    def _derivations(self, outlet: v.Outlet) -> Sequence[v.Derivation]:
        view = self._shapes.views[outlet.view]
        if isinstance(view, v.Derived) and outlet.view not in self._shapes.recursive:
            is_ask = [each.name for each in outlet.type.fields] == ["ask"]
            return [each for each in view.derivations if not is_ask or each.head != (False,)]
        terms = anything(v.width_of(outlet.view, self._shapes.views))
        atom = v.Atom(outlet.view, terms, span=outlet.span)
        return [v.Derivation(terms, (atom,), rule=outlet.name, span=outlet.span)]

    def _note(self, annals: Annals, output: Sequence[ChangeRow]) -> None:
        outlets, clock, copies = self._shapes.outlets, annals.state.clock, Counter[object]()
        if not annals.step and self._replay.eras[0].base:  # A checkpoint's are not output again.
            output = list(annals.state.standing())
        for row in (each for each in output if each.rule in outlets):
            if row.op == "-":
                for each in self._by_id.get(row.id, ())[-1:]:
                    each.withdrawn = clock
                continue
            step = annals.step - (outlets[row.rule].writes == "withdrawn")
            record = _Record(len(self._records), row, step, clock, copies[row.rule, row.values])
            copies[row.rule, row.values] += 1
            self._records.append(record)
            self._by_id.setdefault(row.id, []).append(record)

    def _shown(self, record: _Record) -> Reason:
        row, phrases = record.row, self._phrases
        outlet = self._shapes.outlets[row.rule]
        pairs = [(e.name, cell) for e, cell in zip(row.type.fields, row.values, strict=True)]
        text = ", ".join(f"{name}={phrases.term(cell)}" for name, cell in pairs if cell is not None)
        if [name for name, _ in pairs] == ["subject", "predicate", "object"]:
            text = phrases.terms(row.values)
        verb = ", which ended" * (outlet.writes == "withdrawn")
        fate = None if record.withdrawn is None else f"withdrawn{at_text(record.withdrawn)}"
        text = f"{row.rule}({text}){verb}{at_text(record.clock)}  [{id_text(row.id)}]"
        return replace(shown_row(row), text=text, withdrawn=fate)

    def _explained(self, record: _Record) -> Reason:
        if record.way is None:
            self._look_at(record)
        outlet, way = self._shapes.outlets[record.row.rule], record.way or Way()
        return replace(
            self._shown(record),
            rule=rule_at(outlet.span, outlet.name),
            conditions=way.conditions,
            because=tuple(self._expanded(each) for each in trees(way.because)),
        )

    def _expanded(self, reason: Reason) -> Reason:
        """Queries that read each other's streams do so in an order, and so this ends."""
        if reason.kind == "result" and reason.id in self._by_id:
            own = (each for each in self._by_id[reason.id] if self._shown(each) == reason)
            return self._explained(next(own))
        if not reason.because:
            return reason
        return replace(reason, because=tuple(self._expanded(e) for e in reason.because))

    def _look_at(self, record: _Record) -> None:
        near = self._records[
            max(0, record.number - self._margin) : record.number + self._margin + 1
        ]
        self._margin, due = 8 * self._margin + 16, defaultdict[int, list[_Record]](list)
        for each in near:
            if each.way is None:
                due[each.step].append(each)

        def look(annals: Annals, output: Sequence[ChangeRow]) -> None:
            support = Support(self._setting, annals) if annals.step in due else None
            for each in due.pop(annals.step, ()):
                assert support
                view = self._shapes.outlets[each.row.rule].view
                rest = anything(v.width_of(view, self._shapes.views))[len(each.row.values) :]
                ways = islice(support.ways(view, (*each.row.values, *rest)), each.copy, None)
                each.way = next(ways, Way())

        with replayed(self._replay, Annals(look).attach, lambda: not due):
            record.way = record.way or Way()

    @cached_property
    def _streamed(self) -> dict[tuple[str | None, v.Row, int], _Record]:
        outlets = self._shapes.outlets
        return {(outlets[e.row.rule].stream, e.row.values, e.clock): e for e in self._records}

    def _result_of(self, stream: str | None, triple: v.Row, time: int) -> Reason | None:
        record = self._streamed.get((stream, triple, time))
        return self._shown(record) if record else None

    def _packet(self, id: str) -> Reason | None:
        if not (arrivals := self._annals.by_id.get(id)):
            return None
        arrival, support = arrivals[-1], Support(self._setting, self._annals)
        triples = triples_of(arrival.fact.values[1])
        own = tuple(support.triple(each, arrival.fact, id, arrival.time) for each in triples)
        fate = None if arrival.removed is None else f"removed{at_text(arrival.removed)}"
        text = f"packet {id_text(id)}{at_text(arrival.time)}, from input"
        return Reason("fact", text, id=id, type=v.PACKET.name, withdrawn=fate, because=own)


def _unwritten(outlet: v.Outlet) -> str:
    if outlet.writes == "withdrawn":
        return "it writes a solution only when that ends, and none has"
    if outlet.writes != "changes":
        return "it writes solutions only as they come or as a window closes, and none was due"
    return "no branch of the query can give such a solution"
