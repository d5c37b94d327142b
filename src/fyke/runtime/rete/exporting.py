"""Writes the working memory down as a snapshot. A fact's tie there is its stream order here."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Sequence
from typing import Any

from fyke.model.types import FactType, Field
from fyke.model.values import convert, key_value
from fyke.network.nodes import TerminalNode
from fyke.runtime.rete.entries import ARRIVAL, FACT, ORDER, Composite, Entry, Token
from fyke.runtime.rete.memory import EventIndex
from fyke.runtime.rete.standing import Match, Standing
from fyke.runtime.rete.tables import Held
from fyke.runtime.rete.terminal import Terminal
from fyke.runtime.rete.wiring import Wiring
from fyke.runtime.snapshots import contents as c
from fyke.runtime.snapshots.contents import Facts, Maker, Moment, RuleState, Snapshot, name_of
from fyke.runtime.snapshots.places import holders_of
from fyke.runtime.snapshots.rows import table_of


class Exporter:
    def __init__(self, wiring: Wiring, left_out: Container[str] = ()) -> None:
        """The plain facts of some types are `left_out`, for others to export."""
        self._left_out = left_out
        self._wiring, self._memory = wiring, wiring.context.memory
        self._network = wiring.context.network
        self._types = self._network.program.types
        self._held: dict[int, dict[int, Entry]] = {}
        """By the number of a table of events, and then by stream order."""
        self.snapshot = Snapshot(self._memory.clock)

    def export(self, plain: Iterable[Entry] = (), events: Iterable[Entry] = ()) -> Snapshot:
        """The arguments are further facts from input, which only productions have."""
        snapshot, terminals = self.snapshot, self._wiring.terminals.values()
        snapshot.rules = {name_of(each.node.rule): RuleState() for each in terminals}
        self._add_events([each.node for each in terminals])
        # After a restore, productions no longer know an event by the tie that it has here.
        known = {_name(each) for own in self._held.values() for each in own.values()}
        events = (each for each in events if _name(each) not in known)
        snapshot.events += (self._facts(kind, own) for kind, own in self._by_type(events))
        self._add_plain(plain)
        self._add_claims()
        for terminal in terminals:
            self._add_rule(terminal, snapshot.rules[name_of(terminal.node.rule)])
        snapshot.rules = {name: own for name, own in snapshot.rules.items() if own != RuleState()}
        snapshot.focus = self._wiring.context.agenda.stack()
        return snapshot

    def _add_events(self, terminals: Sequence[TerminalNode]) -> None:
        held: dict[int, dict[int, Entry]] = defaultdict(dict)
        for id, index in self._wiring.context.lookups.indexes():
            if isinstance(index, EventIndex):
                held[id].update((each[ORDER], each) for each in index.needed(self._memory.clock))
        for id, wait in self._wiring.waits.items():
            held[id] = wait.held
        for id, places in holders_of(self._network, terminals).events.items():
            if entries := list(held[id].values()):
                number = len(self.snapshot.events)
                self._held[number] = held[id]
                self.snapshot.events.append(
                    self._facts(self._types[entries[0][FACT].type], entries)
                )
                for rule, variable in places:
                    self.snapshot.rules[rule].held.setdefault(variable, []).append(number)

    def _add_plain(self, further: Iterable[Entry]) -> None:
        given, made = list(further), defaultdict[Hashable, list[Held]](list)
        matches = (each for held in self._memory.live.values() for each in held.joined_by())
        results = {held: None for each in matches for held in each.products if not held.table}
        for held in (*self._memory.live.values(), *results):
            if held.origin and held.origin.maker and (row := held.row):
                # A rule that has changed may have made facts of both kinds.
                made[held.origin, row.type.name, row.end is None, not held.founder].append(held)
            elif held.entry[FACT].type not in self._left_out:
                given.append(held.entry)
        self.snapshot.plain += (self._facts(kind, own) for kind, own in self._by_type(given))
        self.snapshot.plain += map(self._results, made.values())

    def _results(self, made: list[Held]) -> Facts:
        """Of one consequence."""
        origin, rows = made[0].origin, [each.row for each in made if each.row]
        assert origin
        assert origin.maker
        own: dict[str, Sequence[Any]] = {
            c.CAUSES: [row.causes for row in rows],
            c.MATCH: [_moments(each.token[: origin.width]) for each in made],
        }
        if rows[0].end is not None:
            own |= {c.START: [row.start for row in rows], c.END: [row.end for row in rows]}
        if origin.is_member:
            own[c.SUPPORTS] = [list(map(_support, _supports(each))) for each in made]
        lasting = "standing" if made[0].founder else "occurrence"
        kind: Any = "member" if origin.is_member else lasting if origin.emits else "insert"
        facts = self._facts(rows[0].type, [each.entry for each in made], own)
        return facts._replace(maker=Maker(*origin.maker, origin.number, kind))

    def _add_claims(self) -> None:
        members, distinct = [], defaultdict(list)
        for claim in self._memory.claims():
            if isinstance(claim, tuple):
                distinct[claim[0]].append(claim[1:])
            else:
                members.append(str(claim))
        self.snapshot.members = sorted(members)
        for name, claims in distinct.items():
            kind, starts = self._types[name], [each[0] for each in claims]
            rows = _keyed({c.START: starts}, kind.fields, [each[2:] for each in claims])
            self.snapshot.distinct.append(Facts(kind, rows))

    def _add_rule(self, terminal: Terminal, state: RuleState) -> None:
        if spending := terminal.spending:
            held = [self._held[n] for tables in state.held.values() for n in tables]
            state.spent = _marked(spending.spent.since, held)
            state.served = _marked(spending.served.since, held)
        if (throttling := terminal.throttling) and (running := throttling.running()):
            key = [Field(str(at), each.type) for at, each in enumerate(throttling.throttle.key)]
            state.throttled = _keyed({c.TIME: list(running.values())}, key, list(running))
        if isinstance(terminal, Standing) and (waiting := terminal.waiting()):
            state.waiting = table_of({c.MATCH: list(map(_moments, waiting))})

    def _by_type(self, entries: Iterable[Entry]) -> list[tuple[FactType, list[Entry]]]:
        groups: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            groups[entry[FACT].type].append(entry)
        return [(self._types[name], own) for name, own in groups.items()]

    def _facts(
        self, kind: FactType, entries: Sequence[Entry], more: dict[str, Sequence[Any]] | None = None
    ) -> Facts:
        facts = [each[FACT] for each in entries]
        is_event = facts[0].end is not None
        own: dict[str, Sequence[Any]] = {
            c.TIME: [each.end for each in facts] if is_event else [e[ARRIVAL] for e in entries],
            c.TIE: [each[ORDER] for each in entries],
            c.ID: [each.id for each in facts],
        }
        if is_event:
            own[c.START] = [each.start for each in facts]
        if kind.partial:
            lists = (each.listed for each in facts if isinstance(each, Composite))
            own[c.PARTS] = [[(id, time, order) for order, id, time in each] for each in lists]
        if any(versions := [each.version for each in facts]):
            own[c.VERSION] = versions
        if any(points := [each.entry for each in facts]):
            own[c.ENTRY] = points
        values = [each.values for each in facts]
        return Facts(kind, table_of(own | (more or {}), kind.fields, values))


def _name(event: Entry) -> Hashable:
    return event[FACT].type, event[FACT].id, event[FACT].end


def _moment(entry: Entry) -> Moment:
    end = entry[FACT].end
    return entry[ARRIVAL] if end is None else end, entry[ORDER]


def _moments(token: Token) -> list[Moment]:
    return list(map(_moment, token))


def _supports(held: Held) -> list[Match]:
    return [held.founder, *(held.spares or ())] if held.founder else []


def _support(match: Match) -> tuple[str, int, list[Moment]]:
    return *name_of(match.rule.node.rule), _moments(match.token)


def _marked(marks: Iterable[Any], held: Sequence[dict[int, Entry]]) -> c.Table | None:
    """The mark of an event that the rule does not hold has no more effect."""
    moments = {_moment(own[order]): None for order in marks for own in held if order in own}
    return (
        table_of(dict(zip((c.TIME, c.TIE), zip(*moments, strict=True), strict=True)))
        if moments
        else None
    )


def _keyed(own: dict[str, Sequence[Any]], fields: Sequence[Field], keys: Sequence[Any]) -> c.Table:
    """`keys` have a `value_key` for each field."""
    values = [
        [convert(key_value(k), f.type) for k, f in zip(key, fields, strict=True)] for key in keys
    ]
    return table_of(own, fields, values)
