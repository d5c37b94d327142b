"""The focus, and which matches of the rules with agenda controls are waiting."""

from collections.abc import Hashable, Iterable

from fyke.model.rules import MAIN, Rule
from fyke.runtime.reference.matches import Match


class Agenda:
    def __init__(self, defined: tuple[Rule, ...]) -> None:
        self.halted = False
        self._defined = defined
        self._stack = [MAIN]
        self._waiting: set[Hashable] = set()
        """The standing matches that were ready at the last look."""

    @property
    def group(self) -> str:
        return self._stack[-1]

    def focus(self, group: str) -> None:
        if group != self.group:
            self._stack.append(group)

    def pop(self) -> bool:
        """Gives the focus to the group beneath, if there is one."""
        return len(self._stack) > 1 and bool(self._stack.pop())

    def look(self, ready: list[Match], noticed: set[Match], firer: Rule | None) -> list[Match]:
        """Gives the new matches that are blocked. `noticed` are this step's known occurrences."""
        new = [m for m in ready if m not in noticed and _identity(m) not in self._waiting]
        blocked = [each for each in new if firer and _blocks(firer, each.rule)]
        self._waiting = {_identity(m) for m in ready if m.is_standing and m not in blocked}
        gaining = {each.rule.name for each in new if each not in blocked}
        for rule in self._defined:
            if rule.controls.auto_focus and rule.name in gaining:
                self.focus(rule.controls.group)
        return blocked

    def forget(self, matches: Iterable[Match]) -> None:
        """These have had their turn, so they are new if they become ready again."""
        self._waiting -= set(map(_identity, matches))


def _identity(match: Match) -> Hashable:
    """An update leaves it as it is."""
    return match.rank, *(each.first for each in match.joined)


def _blocks(firer: Rule, rule: Rule) -> bool:
    own = rule.controls
    return (own.no_loop and firer is rule) or (
        own.lock_on_active and firer.controls.group == own.group
    )
