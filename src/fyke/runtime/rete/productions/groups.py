"""Nodes with conditions nested in them: `not` and `exists` over a group, and accumulate.

A token starts one inner token for each alternative. The matches that those lead to are its
*members*, and once they are all up to date, the node concludes whether the token goes on.
"""

from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from fyke.model.productions import Accumulate, Accumulator, Code, Row
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.tokens import Node, Reader, Token

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.rule import Rule

_FAILED = object()


class Tally:
    """The state of a token at a group."""

    __slots__ = ("accumulator", "is_due", "members", "newest", "roots", "token")

    def __init__(self, token: Token) -> None:
        self.token, self.is_due = token, True
        self.roots: list[Token] = []
        self.members: dict[Token, Any] = {}
        self.accumulator: Accumulator | None = None
        """None if it must be filled afresh."""
        self.newest: tuple[int, ...] = ()


class Group(Reader):
    """What it has staged are the tallies that are due for a conclusion."""

    def __init__(self, rule: "Rule", after: Node) -> None:
        super().__init__(rule, after)
        self.branches: list[Node] = []
        """The first node of each alternative. The last is an `Outlet`."""

    def take(self, token: Token) -> None:
        tally = token.state
        if tally is None:
            tally = token.state = Tally(token)
            tally.roots = [Token(first, token, (), ()) for first in self.branches]
        tally.is_due, tally.accumulator = True, None
        for root in tally.roots:
            root.row = token.row
            root.node.take(root)
        self._settle(tally)

    def release(self, token: Token) -> None:
        tally: Tally = token.state
        tally.is_due, tally.accumulator = True, None
        for root in tally.roots:
            root.node.release(root)
        tally.is_due, token.state = False, None
        super().release(token)

    def catch_up(self) -> None:
        staged, self.staged = self.staged, []
        for tally in staged:
            if tally.is_due:
                self._settle(tally)

    def add(self, tally: Tally, member: Token, value: Code[Row, Any] | None) -> None:
        tally.members[member] = None
        self._stage(tally)

    def remove(self, tally: Tally, member: Token) -> None:
        del tally.members[member]
        self._stage(tally)

    def _stage(self, tally: Tally) -> None:
        if not tally.is_due:
            tally.is_due = True
            self.staged.append(tally)

    def _settle(self, tally: Tally) -> None:
        raise NotImplementedError


class Outlet(Node):
    """The end of one alternative. A member's state is its tally."""

    def __init__(self, rule: "Rule", group: Group, value: Code[Row, Any] | None) -> None:
        super().__init__(rule, group)
        self._group, self._value = group, value

    def take(self, token: Token) -> None:
        if tally := token.state:
            self._group.remove(tally, token)
        else:
            owner = token
            while owner.node is not self._group:
                assert owner.parent
                owner = owner.parent
            tally = token.state = owner.state
        self._group.add(tally, token, self._value)

    def release(self, token: Token) -> None:
        self._group.remove(token.state, token)


class Quantifying(Group):
    def __init__(self, rule: "Rule", after: Node, negated: bool) -> None:
        super().__init__(rule, after)
        self._negated = negated

    def take(self, token: Token) -> None:
        passed = bool(token.children)
        super().take(token)
        if passed and token.children:
            self._pass_on(token, token.row)

    def witnesses(self, token: Token) -> Iterable[Iterable[Handle]]:
        members = () if self._negated else token.state.members
        return (member.handles() for member in members)

    def _settle(self, tally: Tally) -> None:
        token, tally.is_due = tally.token, False
        if bool(tally.members) is self._negated:
            self._hold_back(token)
        elif not token.children:
            self._pass_on(token, token.row)
        elif tally.members:
            self._rule.doubt(token)


class Accumulating(Group):
    """A member whose value raises keeps the token back for as long as it is one."""

    def __init__(self, rule: "Rule", after: Node, element: Accumulate) -> None:
        super().__init__(rule, after)
        self._start, self._ordered = element.start, element.ordered

    def add(self, tally: Tally, member: Token, value: Code[Row, Any] | None) -> None:
        assert value
        self._stage(tally)
        try:
            given = tally.members[member] = value.function(member.row)
        except Exception as error:
            self._fail(member, error, value)
            tally.members[member], tally.accumulator = _FAILED, None
            return
        if self._ordered:
            if member.order < tally.newest:
                tally.accumulator = None
            tally.newest = member.order
        if tally.accumulator is not None:
            try:
                tally.accumulator.add(given)
            except Exception:  # Filling a new one will tell if this member is to blame.
                tally.accumulator = None

    def remove(self, tally: Tally, member: Token) -> None:
        self._stage(tally)
        given = tally.members.pop(member)
        try:
            if tally.accumulator is not None and not tally.accumulator.remove(given):
                tally.accumulator = None
        except Exception as error:
            self._fail(tally.token, error, self._start)
            tally.accumulator = None

    def _settle(self, tally: Tally) -> None:
        token, tally.is_due = tally.token, False
        try:
            if tally.accumulator is None:
                tally.accumulator = self._filled(tally)
            result = _FAILED if tally.accumulator is None else tally.accumulator.result()
        except Exception as error:
            self._fail(token, error, self._start)
            result = _FAILED
        if result is _FAILED:
            self._hold_back(token)
        else:
            self._pass_on(token, (*token.row, result))

    def _filled(self, tally: Tally) -> Accumulator | None:
        accumulator, members = self._start.function(tally.token.row), tally.members
        for member in sorted(members, key=attrgetter("order")):
            if members[member] is _FAILED:
                return None
            accumulator.add(members[member])
            tally.newest = member.order
        return accumulator
