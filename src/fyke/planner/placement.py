"""Groups the rules that feed each other, and says which groups depend on the order of firing.

The batch runtime takes a group's rules one after the other, each over a whole batch. That is exact
only if no firing can change what an earlier rule, or the rule itself, would have seen. A queued
event waits for a round of its own, so the rules that read it can be taken later, as a level.
"""

from collections.abc import Sequence

from fyke.model.dependencies import can_halt, control, emits, reads, recursive_types, writes
from fyke.model.expressions import Opaque, walk
from fyke.model.functions import can_fail
from fyke.model.graphs import connected
from fyke.model.queries import queried_types
from fyke.model.rules import Insert, Retract, Update
from fyke.network.levels import levels
from fyke.planner.objects import ObjectOutline
from fyke.planner.outline import Outline
from fyke.planner.revisions import revision_obstacle


def flows(outline: Outline) -> set[str]:
    """The types through which the rule feeds others, or is fed."""
    return writes(outline.rule) | ((reads(outline.rule) | outline.asked) & outline.derived)


def obstacles(
    outlines: Sequence[Outline], others: Sequence[ObjectOutline], revising: bool
) -> list[str]:
    """For each rule, by rank, why it cannot run on columns; empty if it can."""
    if not outlines:
        return []
    program = outlines[0].program
    if halting := can_halt(program):
        return [f"{halting[0]} can halt every rule"] * len(outlines)
    claims = dict.fromkeys(queried_types(program), "which a query reads")
    claims |= {name: f"which {each.name} uses" for each in others for name in each.flows}
    recursive = recursive_types(program)

    reasons = [""] * len(outlines)
    for group in connected(outlines, map(flows, outlines)):
        last_emitter = {name: outline for outline in group for name in emits(outline.rule)}
        found = (
            _claim(each, claims)
            or _obstacle(each, last_emitter, recursive)
            or _instant_wait(each, group)
            for each in group
        )
        reason = next(filter(None, found), "") or _level_obstacle(group)
        reason = reason or (revision_obstacle(group) if revising else "")
        for outline in group:
            reasons[outline.rank] = reason
    return reasons


def _claim(outline: Outline, claims: dict[str, str]) -> str:
    """`claims` are the types whose changes something on the RETE runtime must see, or makes."""
    if words := control(outline.rule):
        return f"{outline.rule.name} {words}"
    written, types = writes(outline.rule), outline.program.types
    for name in sorted(written | reads(outline.rule) | outline.asked):
        if types[name].ttl is not None and name in outline.derived:
            return f"{outline.rule.name} uses {name}, which is derived and has a time to live"
    for name in sorted(flows(outline) & claims.keys()):
        verb = "derives" if name in written else "reads"
        return f"{outline.rule.name} {verb} {name}, {claims[name]}"
    return ""


def _obstacle(outline: Outline, last_emitter: dict[str, Outline], recursive: frozenset[str]) -> str:
    rule = outline.rule
    for consequence in rule.consequences:
        is_read = isinstance(consequence, Insert) and consequence.type.declared
        if is_read or isinstance(consequence, Update | Retract):
            return f"{rule.name} uses {type(consequence).__name__.lower()}"
    for name in sorted(emits(rule)):
        if outline.program.types[name].key:
            return f"{rule.name} emits {name}, which has a key"
    for name in sorted(reads(rule) & last_emitter.keys()):
        emitter, queued = last_emitter[name], outline.program.types[name].queued
        if emitter is outline or (queued and name in recursive and emits(rule) & recursive):
            return f"{rule.name} is recursive"
        if emitter.rank > outline.rank and not queued:
            return f"{rule.name} reads {name}, yet fires before {emitter.rule.name}, which emits it"
        if outline.program.types[name].partial and queued:
            return f"{rule.name} reads partial matches that are queued"
        if outline.program.types[name].distinct and not queued:
            return f"{rule.name} reads {name}, which is a set, in the round that derives it"
    if outline.standing:
        return _standing_obstacle(outline)
    return ""


def _level_obstacle(group: Sequence[Outline]) -> str:
    types = group[0].program.types
    if (found := levels([each.rule for each in group], types)) is None:
        return f"{group[0].rule.name} is in a circle of rules that feed each other"
    for outline, level in zip(group, found, strict=True):
        if level and (plain := [name for name in reads(outline.rule) if not types[name].is_event]):
            return f"{outline.rule.name} reads both queued events and {min(plain)}"
    return ""


def _instant_wait(outline: Outline, group: Sequence[Outline]) -> str:
    """On columns an instant has one step of timers, so no such step may set a timer for it."""
    name = outline.rule.name
    for var, wait in outline.waits.items():
        kind = outline.type_of(var)
        if wait.position is not None:
            return f"{name} sets timers of different lengths"
        if not wait.delay and (kind.schedule or not outline.is_input(var)):
            return (
                f"{name} waits for no time after a {'tick' if kind.schedule else 'derived event'}"
            )
        if wait.grid and (kind.schedule or kind.name in made_by_timers(group)):
            return (
                f"{name} has a window that can close in the step of timers that makes {kind.name}"
            )
    return ""


def made_by_timers(group: Sequence[Outline]) -> set[str]:
    types, made = group[0].program.types, set[str]()
    while fresh := {
        name
        for each in group
        if each.waits or any(p.type in made or types[p.type].schedule for p in each.patterns)
        for name in emits(each.rule) - made
    }:
        made |= fresh
    return made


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
