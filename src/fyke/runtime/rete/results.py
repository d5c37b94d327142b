"""Restores the plain facts of a snapshot, and what supports those that rules made."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fyke.model.changes import ChangeRow
from fyke.runtime.rete.alpha import Alpha
from fyke.runtime.rete.entries import FACT, VALUES, Entry, Token, orders_of
from fyke.runtime.rete.standing import Match, Retired, Standing
from fyke.runtime.rete.tables import Held, Origin
from fyke.runtime.rete.wiring import Wiring
from fyke.runtime.snapshots import contents as c
from fyke.runtime.snapshots.carrying import Change
from fyke.runtime.snapshots.contents import Facts, Maker, RuleName, name_of
from fyke.runtime.snapshots.rows import column_in


class Results:
    def __init__(self, wiring: Wiring, change: Change, token: Callable[[Any], Token]) -> None:
        """`token` reads a list of moments."""
        self._wiring, self._memory, self._token = wiring, wiring.context.memory, token
        self._terminals = {name_of(each.node.rule): each for each in wiring.terminals.values()}
        self._retired = {name: at for at, name in enumerate(change.retired, -len(change.retired))}
        self._matches: dict[tuple[RuleName, tuple[int, ...]], Match] = {}
        self.passing: dict[Alpha, list[Entry]] = defaultdict(list)
        """The facts that pass each node, in stream order."""

    def restore(self, tables: Iterable[tuple[Facts, list[Entry]]]) -> None:
        """What only retired rules support is left for the next step to withdraw."""
        groups = []
        for facts, entries in tables:
            table = self._memory.tables[facts.type.name] if facts.type.declared else None
            groups.append((facts, [Held(table, each, None, None, (), ()) for each in entries]))
        for held in sorted((e for _, own in groups for e in own if e.table), key=lambda e: e.first):
            self._memory.reinstate(held)
            for alpha in held.alphas:
                self.passing[alpha].append(held.entry)
        self._wiring.resume_plain(self.passing)
        for facts, own in groups:
            if facts.maker:
                self._describe(facts, facts.maker, own)

    def _describe(self, facts: Facts, maker: Maker, made: Sequence[Held]) -> None:
        name, kind, rows = (maker.rule, maker.branch), facts.type, facts.rows
        names = (c.START, c.END, c.CAUSES, c.MATCH, c.SUPPORTS)
        columns, origin = [column_in(rows, each) for each in names], None
        for held, start, end, causes, match, supports in zip(made, *columns, strict=True):
            id, values = held.entry[FACT].id, held.entry[VALUES]
            held.row = ChangeRow("+", kind, id, maker.rule, start, end, tuple(causes), values)
            held.token = self._token(match)
            held.origin = origin = origin or self._origin(maker, len(match))
            if maker.kind == "standing":
                self._found(held, [(name, held.token)])
            elif supports:
                own = [((e["rule"], e["branch"]), self._token(e["match"])) for e in supports]
                self._found(held, own)

    def _origin(self, maker: Maker, width: int) -> Origin:
        name = maker.rule, maker.branch
        rank = self._terminals[name].node.rank if name in self._terminals else 0
        if maker.kind == "standing":
            rank = self._retired.get(maker.rule, rank)
        emits, is_member = maker.kind != "insert", maker.kind == "member"
        return Origin(rank, maker.consequence, emits, is_member, name, width)

    def _found(self, held: Held, supports: list[tuple[RuleName, Token]]) -> None:
        held.founder, *spares = matches = [self._match(*each) for each in supports]
        held.spares = dict.fromkeys(spares) or None
        for match in matches:
            match.products += (held,)

    def _match(self, name: RuleName, token: Token) -> Match:
        if (key := (name, orders_of(token))) not in self._matches:
            rule = self._terminals.get(name)
            if isinstance(rule, Standing) and rule.name not in self._retired:
                self._matches[key] = rule.recall(token)
            else:
                self._matches[key] = Match(Retired(), token)
                self._memory.broken.append(self._matches[key])
        return self._matches[key]
