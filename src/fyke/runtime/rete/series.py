"""Spares an event most of the rules that it starts, where they differ only by a threshold.

In order of threshold, the rules for which it has a match or a fault are the first few, the last
few, or both (`network.thresholds`). So a few trials from each end tell which to wake. It only
narrows: a rule that is woken joins and judges for itself.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fyke.model.expressions import Expr
from fyke.network.nodes import MEMBER, WindowNode
from fyke.network.templates import Constants, blanks
from fyke.network.thresholds import threshold_in
from fyke.planner.constants import simplified
from fyke.runtime.protocol import MatchLimitError
from fyke.runtime.rete.context import Context
from fyke.runtime.rete.entries import Entry, Sink, Token
from fyke.runtime.rete.firing import Judge, judge_of
from fyke.runtime.rete.route import Route
from fyke.runtime.rete.terminal import Terminal

_FEW = 8
"""Up to this many rules cost less than the trials would."""


class Member(NamedTuple):
    terminal: Terminal
    route: Route
    sink: Sink
    """What starts the route by itself."""


class Series(Route):
    """Stands for the route of the member whose turn comes first. That turn wakes the others.

    Only then is the whole step there, and no firing can change what the members look up.
    """

    def __init__(self, context: Context, members: Sequence[Member]) -> None:
        """In order of threshold."""
        self._members = members
        self._by_rank = sorted(members, key=lambda each: each.terminal.node.rank)
        self._first = self._by_rank[0]
        super().__init__(context, self._first.terminal.node, self._first.route.path)
        self._judges: dict[int, Judge] = {}
        self.is_on = True
        """Off, every member meets every event, as a profile or a listener expects."""

    def arrive(self, entry: Entry) -> None:
        if self.is_on:
            self._first.terminal.seed(self, entry)
        else:
            for member in self._by_rank:
                member.sink(entry)

    def tokens(self, entry: Entry, now: int, step: int) -> Sequence[Token]:
        members, own = self._members, False
        try:
            woken = self._woken(entry, now, step)
        except MatchLimitError:  # It is for the first rule that meets it to raise.
            woken = members
        for member in woken:
            if member is self._first:
                own = True
            else:
                member.terminal.seed(member.route, entry)
        return self._first.route.tokens(entry, now, step) if own else ()

    def _woken(self, entry: Entry, now: int, step: int) -> Sequence[Member]:
        """From each end, those before a member that has nothing. Each trial is twice as far in."""
        members, low, high = self._members, 0, len(self._members) - 1
        while low < high and self._has_any(low, entry, now, step):
            low = 2 * low + 1
        if low >= high:
            return members
        while low < high and self._has_any(high, entry, now, step):
            high = 2 * high - len(members)
        return [*members[:low], *members[max(low, high) + 1 :]]

    def _has_any(self, number: int, entry: Entry, now: int, step: int) -> bool:
        terminal, route, _ = self._members[number]
        for token in route.tokens(entry, now, step):
            if (judge := self._judges.get(number)) is None:
                rule = replace(terminal.node.rule, consequences=())
                node = replace(terminal.node, rule=rule)
                judge = self._judges[number] = judge_of(self._context, node)
            if judge(token, now, step, False) is not None:
                return True
        return False


def series_among(context: Context, members: Sequence[Member]) -> Iterator[list[Member]]:
    """Of those that one alpha node starts. No rule of the program may halt."""
    if len(members) <= _FEW:
        return
    alike: dict[Hashable, list[tuple[Member, tuple[Expr, ...]]]] = defaultdict(list)
    for member in members:
        if _is_settled(context, member.terminal):
            rule = member.terminal.node.rule
            tests = simplified(rule.conditions)
            shape = rule.patterns, rule.quantifiers, rule.windows, blanks(tests)
            alike[shape, _place(member)].append((member, tests))
    for group in alike.values():
        varied = [len(set(each)) for each in zip(*(tests for _, tests in group), strict=True)]
        if len(group) <= _FEW or not varied:
            continue
        at = varied.index(max(varied))
        same: dict[Hashable, list[tuple[Member, Expr]]] = defaultdict(list)
        for member, tests in group:
            same[tests[:at], tests[at + 1 :]].append((member, tests[at]))
        for own in same.values():
            if len(own) > _FEW and (order := _order([test for _, test in own])):
                yield [own[each][0] for each in order]


def _place(member: Member) -> Hashable:
    """Which of its rule's routes it has. A join on an `|` has one for each side."""
    variables = member.route.path.variables
    sides = [each for each in member.terminal.routes if each.path.variables == variables]
    return variables, sides.index(member.route)


def _is_settled(context: Context, terminal: Terminal) -> bool:
    """Whether it has the same matches whenever in a step it is asked, whatever it fired before."""
    node = terminal.node
    windows = (each.lookup for each in node.stages if isinstance(each, WindowNode))
    is_plain = type(terminal) is Terminal and not node.rule.goals
    return is_plain and not any(map(context.lookups.can_change, windows))


def _order(tests: Sequence[Expr]) -> Sequence[int]:
    """By threshold. Empty if they differ by more."""
    constants = Constants()
    (test,) = constants.lift([(each,) for each in tests], [MEMBER])
    if not (columns := constants.columns()):
        return range(len(tests))
    threshold = threshold_in(test, columns)
    return threshold.order if threshold else ()
