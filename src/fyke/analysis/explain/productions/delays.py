"""Says what kept a whole match from firing: the agenda, a timer or a date."""

from dataclasses import dataclass

from fyke.analysis.explain.productions.blame import Blamed
from fyke.analysis.explain.words import at_text, time_text
from fyke.model.productions import Production, Salience
from fyke.model.rules import MAIN
from fyke.runtime.rete.agenda import Seat
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.rule import Rule

Delay = tuple[str, str]
"""The kind of a miss, and its text."""


@dataclass(slots=True)
class Held:
    """A match that holds, and has not fired."""

    picks: tuple[Handle, ...]
    met: frozenset[str]
    blamed: Blamed
    since: int
    step: int
    had_focus: bool


def barred(production: Production, firer: Seat | None, now: int) -> Delay | None:
    """For a match that has just been made."""
    controls, (start, end) = production.controls, (production.effective, production.expires)
    if firer and controls.no_loop and firer.name == production.name:
        return "no-loop", "its own firing made this match, and the rule is no-loop"
    if firer and controls.lock_on_active and firer.controls.group == controls.group:
        made = f"rule {firer.name} made this match while their agenda group was active"
        return "no-loop", f"{made}, and the rule is lock-on-active"
    if production.timer or production.deadlines:
        return None
    if start is not None and now < start:
        return "date", f"it matched{at_text(now)}, before its date-effective, {time_text(start)}"
    if end is not None and now >= end:
        return "date", f"it matched{at_text(now)}, after its date-expires, {time_text(end)}"
    return None


def cancelled(production: Production, held: Held, firer: Seat | None) -> Delay:
    group, name = production.controls.activation_group, firer.name if firer else "another"
    if firer and group is not None and firer.controls.activation_group == group:
        deed = f"fired first in activation group {group!r}{_saliences(production, firer)}"
    else:
        deed = f"cleared agenda group {production.controls.group!r}"
    return "cancelled", f"it matched{at_text(held.since)}, but rule {name} {deed}"


def ended(production: Production, held: Held, firer: Seat | None, now: int) -> Delay | None:
    """None if input ended it, or it was waiting to see just that."""
    opening = f"it matched{at_text(held.since)}, but"
    if not held.had_focus:
        group = production.controls.group
        return "agenda", f"{opening} agenda group {group!r} had no focus until the match ended"
    if production.timer:
        return "timer", f"{opening} the match ended{at_text(now)}, before its timer was due"
    if production.deadlines or not firer:
        return None
    first = f"rule {firer.name} fired first{_saliences(production, firer)}"
    if firer.name == production.name:
        first = "the rule fired first on other facts"
    return "preempted", f"{opening} {first}, and that ended the match"


def waiting(rule: Rule, held: Held, is_halted: bool, is_partial: bool) -> Delay:
    """For a match that is still there at the end."""
    opening = f"it matched{at_text(held.since)}, but"
    for token, instant, is_deadline in rule.schedule.waiting() if rule.schedule else ():
        if tuple(token.handles()) == held.picks:
            what = "in case the absent event comes" if is_deadline else "for its timer"
            return "waiting", f"still waiting until {time_text(instant)}, {what}"
    if not held.had_focus:
        return "agenda", f"{opening} agenda group {rule.controls.group!r} has not had the focus"
    if is_halted:
        return "agenda", f"{opening} a rule halted the step before its turn"
    if rule.production.timer:
        return "timer", f"{opening} its timer has no instant left"
    if is_partial:
        return "unheard", "its conditions hold at the end; ask about these facts alone to see more"
    cause = "something that it reads was changed with no modify that it listens to"
    return "unheard", f"its conditions hold, but the rule was not told: {cause}"


def starts_with_focus(production: Production) -> bool:
    return production.controls.group == MAIN or production.controls.auto_focus


def _saliences(production: Production, firer: Seat) -> str:
    if not isinstance(firer, Rule) or firer.name == production.name:
        return ""
    own, other = production.salience, firer.production.salience
    if isinstance(own, Salience) or isinstance(other, Salience) or other < own:
        return ""
    if firer.controls.group != production.controls.group:
        return f" (in agenda group {firer.controls.group!r})"
    return f" (salience {other} against {own})" if other > own else " (at equal salience)"
