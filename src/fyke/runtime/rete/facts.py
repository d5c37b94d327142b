"""The working memory: the clock, the live plain facts, and the way of a fact into the network.

An event is held only by the nodes that need it. Taking a plain fact away notes the matches that
this breaks; `support` then withdraws what they emitted.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING

from fyke.model.changes import ChangeRow, Output
from fyke.model.ids import derived_id
from fyke.model.steps import Fact, Retraction
from fyke.model.times import DAWN
from fyke.model.types import FactType, Value
from fyke.runtime.rete.alpha import Alpha, Selector
from fyke.runtime.rete.entries import FACT, ORDER, STEP, Token
from fyke.runtime.rete.tables import Held, Origin, Table

if TYPE_CHECKING:
    from fyke.columns.batches import Inserts
    from fyke.runtime.rete.standing import Match


class WorkingMemory:
    horizon = 0
    """How much longer than the rules need it state is kept, for the sake of revision."""
    undo: Callable[..., None] | None = None
    """If events can be revised: takes the function, and its arguments, that undo a change."""

    def __init__(self, types: dict[str, FactType], selectors: dict[str, Selector]) -> None:
        self.clock = DAWN
        self.step = 0
        self.rows: list[ChangeRow] = []
        self.output = Output(self.rows)
        self.selectors = selectors
        self.tables = {
            name: Table(kind, selectors[name]) for name, kind in types.items() if not kind.is_event
        }
        self.live: dict[int, Held] = {}
        """By stream order."""
        self.lost: list[Held] = []
        """Output facts that have gone, and whose withdrawals are yet to be put in order."""
        self.broken: list[Match] = []
        self.queue: deque[tuple[Fact, Sequence[Alpha]]] = deque()
        """The events that wait for their rounds."""
        self.removers: list[Callable[[Retraction], bool]] = []
        """Take away what is no plain fact, and say whether they had it."""
        self._queued = {name for name, kind in types.items() if kind.queued}
        self._order: Iterator[int] = count()
        self._claims: set[Hashable] = set()
        self._claims_clock = DAWN

    def resume(self, clock: int, orders: int) -> int:
        """Sets so many stream orders aside for the facts of a snapshot, and gives the first."""
        self.clock, self._order = clock, count(orders)
        return 0

    def reinstate(self, held: Held) -> None:
        """Makes a fact of a snapshot live. No node hears of it."""
        table, fact = held.table, held.entry[FACT]
        assert table
        if table.key_of:
            table.by_key[table.key_of(fact.values)] = held
        if table.by_id.setdefault(fact.id, held) is not held:
            table.namesakes.setdefault(fact.id, []).append(held)
        self.live[held.entry[ORDER]] = held
        held.alphas = table.select(fact)

    def take_output(self) -> Output:
        output, self.rows = self.output, []
        self.output = Output(self.rows, [], [], [])
        return output

    def enter(self, event: Fact, alphas: Sequence[Alpha]) -> None:
        entry = (next(self._order), self.step, self.clock, event.values, event)
        for alpha in alphas:
            for sink in alpha.arrivals:
                sink(entry)

    def receive(self, event: Fact, alphas: Sequence[Alpha]) -> None:
        """Takes an event from input, or a tick."""
        if event.type in self._queued:
            self.queue.append((event, alphas))
        else:
            self.enter(event, alphas)

    def receiver(self) -> Callable[[Fact, Sequence[Alpha]], None]:
        """`receive`, or what does the same more quickly."""
        return self.receive if self._queued or self.undo else self.enter

    def admit(self, fact: Fact) -> None:
        """Takes a plain fact from input."""
        table = self.tables[fact.type]
        if fact.id in table.by_id:
            self.output.redelivered += 1
        elif table.keeper is None:
            self.add(table, fact, None, None, ())
        elif not table.keeper.admit(fact, next(self._order)):
            self.output.redelivered += 1

    def admit_table(self, rows: "Inserts") -> None:
        table = self.tables[rows.type.name]
        if table.by_id or not (table.keeper and table.keeper.admit_table(rows, self._order)):
            for fact in rows.facts(rows.place):
                self.admit(fact)

    def retract(self, retraction: Retraction) -> None:
        """Takes a retraction from input."""
        if not any([self.take_back(retraction), *(each(retraction) for each in self.removers)]):
            self.output.unknown.append(retraction)

    def take_back(self, retraction: Retraction) -> bool:
        """Whether there was such a plain fact."""
        names = self.tables if retraction.type is None else self.tables.keys() & {retraction.type}
        found = [
            held
            for name in names
            for held in self.tables[name].with_id(retraction.id)
            if not held.is_emitted
        ]
        keepers = (self.tables[name].keeper for name in names)
        kept = [keeper.retract(retraction.id) for keeper in keepers if keeper]
        for held in found:
            self.lose(held)
        return bool(found) or any(kept)

    def add(
        self,
        table: Table | None,
        fact: Fact,
        row: ChangeRow | None,
        origin: Origin | None,
        token: Token,
        lineage: tuple[int, ...] = (),
    ) -> Held:
        """Makes a plain fact live in place of any with its key. Only a rule's fact has a row."""
        order = next(self._order)
        entry = (order, self.step, self.clock, fact.values, fact)
        held = Held(table, entry, row, origin, token, lineage)
        if table is not None:
            if table.key_of:
                key = table.key_of(fact.values)
                if (replaced := table.by_key.get(key)) and row:
                    held.lineage += self.lineage(replaced)
                    self.take(replaced)
                elif replaced:
                    self.lose(replaced)
                table.by_key[key] = held
            if table.by_id.setdefault(fact.id, held) is not held:
                table.namesakes.setdefault(fact.id, []).append(held)
            self.live[order] = held
            held.alphas = table.select(fact)
            for alpha in held.alphas:
                for sink in alpha.arrivals:
                    sink(entry)
        if row:
            self.rows.append(row)
        return held

    def update(
        self,
        old: Held,
        row: ChangeRow | None,
        origin: Origin,
        token: Token,
        fields: frozenset[str] | None,
    ) -> Held:
        """`fields` are those that were set, if that is known."""
        entry, followers = old.entry, []
        if old.dependents:
            followers = [each for each in old.joined_by() if each.rule.ignores(each, entry, fields)]
        if followers:
            old.dependents = dict.fromkeys(old.joined_by())
            for match in followers:
                del old.dependents[match]
        self.take(old)
        fact = entry[FACT]
        values = row.values if row else fact.values
        version = Fact(fact.type, fact.id, values, None, None, fact.version + 1)
        new = self.add(old.table, version, row, origin, token, self.lineage(old))
        new.first = old.first
        for match in followers:
            match.rule.follow(match, entry, new)
        return new

    def take(self, held: Held) -> None:
        """Takes a fact away for a consequence, whose withdrawal is output at once."""
        self.remove(held)
        if held.row:
            self.rows.append(held.withdrawal())

    def lose(self, held: Held) -> None:
        """Takes a fact away for input, or for want of support."""
        self.remove(held)
        if held.row:
            self.lost.append(held)

    def lineage(self, held: Held) -> tuple[int, ...]:
        """What a fact has in common with its successors in this step."""
        return (held.entry[STEP] == self.step and held.lineage) or (held.entry[ORDER],)

    def claim(self, name: Hashable) -> bool:
        """Whether no event of a set that ends now has had this name. No other can be made again."""
        if self._claims_clock != self.clock:
            self._claims, self._claims_clock = set(), self.clock
        if name in self._claims:
            return False
        self._claims.add(name)
        return True

    def claims(self) -> Iterable[Hashable]:
        return self._claims if self._claims_clock == self.clock else ()

    def free_id(
        self, name: str, tag: bytes, causes: Sequence[Fact | None], values: tuple[Value, ...]
    ) -> str:
        """The id of a plain fact that `insert` makes."""
        taken = self.tables[name].by_id
        id, suffix = derived_id(tag, causes, values), 0
        while id in taken:
            suffix += 1
            id = derived_id(tag, causes, (*values, suffix))
        return id

    def abandon(self) -> None:
        """Frees what a loop has made. The collector of cycles would take far longer over it."""
        for held in self.live.values():
            held.founder = held.spares = held.dependents = None
        for table in self.tables.values():
            table.by_id.clear()
            table.by_key.clear()
        self.live.clear()

    def remove(self, held: Held) -> None:
        """Takes a fact away with no withdrawal of its own, as when it expires."""
        held.founder = held.spares = None
        table, entry = held.table, held.entry
        if table is None:
            return
        fact = entry[FACT]
        del self.live[entry[ORDER]]
        if others := table.namesakes.pop(fact.id, None):
            rest = [each for each in (table.by_id[fact.id], *others) if each is not held]
            table.by_id[fact.id] = rest.pop()
            if rest:
                table.namesakes[fact.id] = rest
        else:
            del table.by_id[fact.id]
        if table.key_of:
            del table.by_key[table.key_of(fact.values)]
        if held.dependents:
            self.broken += held.joined_by()
            held.dependents = None
        for alpha in held.alphas:
            for sink in alpha.departures:
                sink(entry)
