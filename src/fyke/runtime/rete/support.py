"""Truth maintenance: withdraws what standing matches emitted once they stop holding.

Each such fact has one founder among the matches that derive it, and founders form no cycle. So
only the loss of a founder matters. If the fact has other supports, all that is founded on it comes
under suspicion, and what can be founded again from outside is cleared. That is delete and rederive
(Gupta, Mumick and Subrahmanian), with nothing deleted until the answer is known.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from fyke.runtime.rete.entries import ORDER, Entry, Token, orders_of
from fyke.runtime.rete.facts import WorkingMemory
from fyke.runtime.rete.tables import Held, Table

if TYPE_CHECKING:
    from fyke.runtime.rete.alpha import Alpha
    from fyke.runtime.rete.standing import Match

Touched: TypeAlias = "Callable[[Entry], list[Match]]"
"""Gives the matches that have had their turn, and whose quantifier may look at the fact."""


class Support:
    def __init__(self, memory: WorkingMemory) -> None:
        self.threats: list[tuple[Touched, Entry]] = []
        """Facts that came or went, and may have changed the answer of a quantifier."""
        self.witnesses: dict[Alpha, list[Touched]] = {}
        """For each `exists` through which a recursive type can support itself."""
        self.suspects: set[int] = set()
        """The stream orders of the facts that such an `exists` must not see for now."""
        self._memory = memory
        self._doubtful: list[Held] = []

    def join_set(self, table: Table, id: str, match: "Match | None") -> bool:
        """Adds a support to the member with this id, if there is one. None supports for ever."""
        for held in table.with_id(id):
            if held.is_emitted:
                if match is None:
                    held.founder = held.spares = None
                elif held.founder not in (None, match):
                    _spare(held, match)
                    match.products += (held,)
                return True
        return False

    def settle(self) -> list[Held]:
        """Outputs all the withdrawals that are now due, and gives them in that order."""
        memory = self._memory
        while True:
            while memory.broken or self.threats:
                stopped, memory.broken = memory.broken, []
                if self.threats:
                    stopped += self._defeated()
                for match in stopped:
                    if not match.has_ended:
                        match.rule.end(match)
                        self._release(match)
            if not self._doubtful:
                break
            for held in self._unfounded():
                memory.lose(held)
        lost, memory.lost = memory.lost, []
        if lost:
            lost.sort(key=_turn)
            memory.rows += map(Held.withdrawal, lost)
        return lost

    def _defeated(self) -> "list[Match]":
        touched = {match: None for find, entry in self.threats for match in find(entry)}
        self.threats.clear()
        defeated = []
        for match in touched:
            if not match.rule.review(match):
                defeated.append(match)
            elif match.rule.may_support_itself:
                # It has a witness still, but perhaps only one that it founds.
                self._doubtful += _unfound(match)
        return defeated

    def _release(self, match: "Match") -> None:
        for held in match.products:
            if held.founder is not match:
                if held.spares:
                    held.spares.pop(match, None)
            elif held.spares:
                held.founder = None
                self._doubtful.append(held)
            else:
                self._memory.lose(held)

    def _unfounded(self) -> list[Held]:
        suspected = list({held: None for held in self._doubtful if held.spares is not None})
        self._doubtful.clear()
        for held in suspected:  # It grows meanwhile.
            for match in self._relying_on(held):
                suspected += _unfound(match)
        suspects = self.suspects
        suspects.update(held.entry[ORDER] for held in suspected)

        untried = [match for held in suspected for match in held.spares or ()]
        for match in untried:  # So does this.
            waiting = [held for held in match.products if held.entry[ORDER] in suspects]
            if waiting and self._is_founded(match):
                for held in waiting:
                    assert held.spares is not None
                    held.spares.pop(match, None)
                    held.founder = match
                    suspects.discard(held.entry[ORDER])
                    untried += self._relying_on(held)
        suspects.clear()
        return [held for held in suspected if held.founder is None]

    def _is_founded(self, match: "Match") -> bool:
        """Whether it holds without the suspects."""
        rule, joins_none = match.rule, self.suspects.isdisjoint(orders_of(match.token))
        return joins_none and (not rule.may_support_itself or rule.holds(match))

    def _relying_on(self, held: Held) -> "Iterator[Match]":
        yield from held.joined_by()
        if self.witnesses:
            for alpha in held.alphas:
                for find in self.witnesses.get(alpha, ()):
                    yield from find(held.entry)


def _spare(held: Held, match: "Match") -> None:
    if held.spares is None:
        held.spares = {}
    held.spares[match] = None


def _unfound(match: "Match") -> list[Held]:
    """Makes the match a mere spare of the members of sets that it founds, and gives those."""
    members = []
    for held in match.products:
        if held.founder is match and held.origin and held.origin.is_member:
            held.founder = None
            _spare(held, match)
            members.append(held)
    return members


def _turn(held: Held) -> tuple[int, Token, int, int]:
    assert held.origin
    return held.origin.rank, held.token, held.origin.number, held.entry[ORDER]
