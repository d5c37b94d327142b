"""Groups the rules that feed each other, and says which groups depend on the order of firing.

The batch runtime takes a group's rules one after the other, each over a whole batch. That is exact
only if no firing can change what an earlier rule, or the rule itself, would have seen.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

from fyke.model.dependencies import can_halt, emits, reads, writes
from fyke.model.expressions import Opaque, walk
from fyke.model.functions import can_fail
from fyke.model.queries import queried_types
from fyke.model.rules import MAIN, Focus, Insert, Retract, Rule, Update
from fyke.planner.objects import ObjectOutline
from fyke.planner.outline import Outline

_Item = TypeVar("_Item")


def connected(items: Sequence[_Item], links: Iterable[Iterable[Hashable]]) -> list[list[_Item]]:
    """The items, in order, in the smallest groups that keep together any two that share a link."""
    leader = list(range(len(items)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = index = leader[leader[index]]
        return index

    first: dict[Hashable, int] = {}
    for index, own in enumerate(links):
        for link in own:
            leader[find(index)] = find(first.setdefault(link, index))
    groups: dict[int, list[_Item]] = defaultdict(list)
    for index, item in enumerate(items):
        groups[find(index)].append(item)
    return list(groups.values())


def flows(outline: Outline) -> set[str]:
    """The types through which the rule feeds others, or is fed."""
    return writes(outline.rule) | (reads(outline.rule) & outline.derived)


def obstacles(outlines: Sequence[Outline], others: Sequence[ObjectOutline] = ()) -> list[str]:
    """For each rule, by rank, why it cannot run on columns; empty if it can."""
    if not outlines:
        return []
    program = outlines[0].program
    if halting := can_halt(program):
        return [f"{halting[0]} can halt every rule"] * len(outlines)
    claims = dict.fromkeys(queried_types(program), "which a query reads")
    claims |= {name: f"which {each.name} uses" for each in others for name in each.flows}

    reasons = [""] * len(outlines)
    for group in connected(outlines, map(flows, outlines)):
        last_emitter = {name: outline for outline in group for name in emits(outline.rule)}
        found = (
            control(each.rule) or _claim(each, claims) or _obstacle(each, last_emitter)
            for each in group
        )
        reason = next(filter(None, found), "")
        for outline in group:
            reasons[outline.rank] = reason
    return reasons


def control(rule: Rule) -> str:
    """How the rule uses the controls of the agenda; empty if it does not."""
    controls = rule.controls
    uses = {
        "is in an agenda group": controls.group != MAIN,
        "is in an activation group": controls.activation_group is not None,
        "is no-loop": controls.no_loop,
        "is lock-on-active": controls.lock_on_active,
        "has auto-focus": controls.auto_focus,
        "sets the focus": any(isinstance(each, Focus) for each in rule.consequences),
    }
    return next((f"{rule.name} {words}" for words, used in uses.items() if used), "")


def _claim(outline: Outline, claims: dict[str, str]) -> str:
    """`claims` are the types whose changes something on the RETE runtime must see, or makes."""
    written = writes(outline.rule)
    for name in sorted(flows(outline) & claims.keys()):
        verb = "derives" if name in written else "reads"
        return f"{outline.rule.name} {verb} {name}, {claims[name]}"
    return ""


def _obstacle(outline: Outline, last_emitter: dict[str, Outline]) -> str:
    rule = outline.rule
    for consequence in rule.consequences:
        is_read = isinstance(consequence, Insert) and consequence.type.declared
        if is_read or isinstance(consequence, Update | Retract):
            return f"{rule.name} uses {type(consequence).__name__.lower()}"
    for name in sorted(emits(rule)):
        if outline.program.types[name].key:
            return f"{rule.name} emits {name}, which has a key"
    for name in sorted(reads(rule) & last_emitter.keys()):
        if (emitter := last_emitter[name]) is outline:
            return f"{rule.name} is recursive"
        if emitter.rank > outline.rank:
            return f"{rule.name} reads {name}, yet fires before {emitter.rule.name}, which emits it"
    if any(not wait.delay and not outline.is_input(var) for var, wait in outline.waits.items()):
        return f"{rule.name} waits for no time after a derived event"
    if outline.standing:
        return _standing_obstacle(outline)
    return ""


def _standing_obstacle(outline: Outline) -> str:
    """On columns, a withdrawal is worked out again from the facts as they stood before its step."""
    rule = outline.rule
    for quantifier in rule.quantifiers:
        if not outline.is_input(quantifier.pattern.var):
            return f"{rule.name} is standing, and looks for the derived {quantifier.pattern.type}"
        if any(map(can_fail, quantifier.conditions)):
            return f"{rule.name} is standing, and a condition of its absent or exists can raise"
    if any(isinstance(part, Opaque) for each in rule.expressions() for part in walk(each)):
        return f"{rule.name} is standing, and uses opaque"
    return ""
