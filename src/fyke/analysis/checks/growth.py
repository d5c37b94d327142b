"""Finds rules whose memory can grow without limit, and says what would bound it."""

from collections.abc import Iterator, Mapping, Sequence

from fyke.analysis.checks.findings import Finding
from fyke.analysis.checks.sketches import Sketch
from fyke.analysis.description.productions import unbounded_patterns
from fyke.analysis.triples import Wording
from fyke.model.dependencies import ObjectFlows
from fyke.model.rules import Emit, Insert, Pattern, Program, Retract, Rule, Window
from fyke.model.types import FactType
from fyke.model.views import Unwindowed, Views, Windowed, needed_for
from fyke.network.nodes import Network, TerminalNode


def growing(network: Network, sketches: Sequence[Sketch]) -> Iterator[Finding]:
    program = network.program
    for component in network.components:
        for terminal in component.terminals:
            rule = terminal.rule
            for text in _cautions(terminal, program.types):
                yield Finding("growth", text, rule.name, rule.span)
        for node in component.productions:
            for match in unbounded_patterns(node, program):
                text = (
                    f"{match.type} events can matter to it at any later time, so those that it "
                    "matches are kept for ever and memory grows without limit; give the type an "
                    "expiry, or the pattern a window"
                )
                if not _is_removed(match.type, program):
                    yield Finding("growth", text, node.production.name, node.production.span)
    yield from _piling_up(program, sketches)
    if program.views:
        yield from _growing_views(program.views)


def _is_removed(name: str, program: Program) -> bool:
    """Whether some consequence is known to take such facts away."""
    flows = ObjectFlows(program)
    deleted = (flows.family(each.effects.deletes or ()) for each in program.productions)
    return any(name in each for each in deleted) or any(
        isinstance(c, Retract) and rule.type_of(c.var) == name
        for rule in program.rules
        for c in rule.consequences
    )


def _piling_up(program: Program, sketches: Sequence[Sketch]) -> Iterator[Finding]:
    """A plain fact for each event, unless the rule first looks whether there is one already."""
    read = {each.type for sketch in sketches for each in sketch.rule.all_patterns()}
    for rule in (each for each in program.rules if not program.is_standing(each)):
        guards = {each.pattern.type for each in rule.quantifiers if each.negated}
        for kind in (each.type for each in rule.consequences if isinstance(each, Emit | Insert)):
            ends = kind.is_event or kind.key or kind.ttl or not kind.declared
            if kind.name in read - guards and not (ends or _is_removed(kind.name, program)):
                text = (
                    f"each firing adds a {kind.name}, and nothing takes one away, so memory grows "
                    "without limit; give the type a key or a ttl, or make it an event"
                )
                yield Finding("growth", text, rule.name, rule.span)


def _growing_views(views: Views) -> Iterator[Finding]:
    """A packet that no query windows is its sender's to remove, which is no mistake."""
    named = {each.name: each for each in views.views}
    words = Wording((each.span.file for each in views.outlets), named)
    made = {each.stream for each in views.outlets}
    windows = {
        outlet.name: [each for name in outlet.windows if isinstance(each := named[name], Windowed)]
        for outlet in views.outlets
    }
    streams = {each.stream for own in windows.values() for each in own}
    for outlet in (each for each in views.outlets if each.span.file):
        for window in (each for each in windows[outlet.name] if each.extent.kind == "all"):
            until = "for ever" if window.stream in made else "until it is removed"
            text = (
                f"{words.window(window)} keeps each packet {until}, so memory can grow "
                "without limit; give the window a RANGE or a COUNT"
            )
            yield Finding("growth", text, outlet.name, outlet.span, "query")
        graphs = (e for e in needed_for([outlet.view], named).values() if isinstance(e, Unwindowed))
        if others := {stream for each in graphs for stream in streams - made - each.without}:
            text = (
                f"it has no window on {words.terms(sorted(others))}, as another query "
                "has, so those packets stay in its default graph until they are removed and memory "
                "can grow without limit; give it such a window, or run it on its own"
            )
            yield Finding("growth", text, outlet.name, outlet.span, "query")


def _cautions(terminal: TerminalNode, types: Mapping[str, FactType]) -> Iterator[str]:
    rule = terminal.rule
    endless = [each.pattern for each in rule.windows if _never_breaks(each)]
    for pattern in dict.fromkeys((*terminal.unbounded, *endless)):
        kind = types[pattern.type]
        if kind.schedule and not kind.schedule.repeats:
            continue
        facts = "ticks" if kind.schedule else f"{kind.name} events"
        growth = "for ever and memory grows"
        if rule.selection and pattern in rule.patterns:
            growth = "until a match uses them up, and memory can grow"
        cause, cure = _diagnosis(pattern, kind, rule)
        kept = "partial matches" if kind.partial else facts
        yield f"{cause}, so its {kept} are kept {growth} without limit; {cure}"


def _diagnosis(pattern: Pattern, kind: FactType, rule: Rule) -> tuple[str, str]:
    """The cause and the cure. The variables of an ETALIS rule are not its author's."""
    if kind.queued or kind.partial:
        if pattern in rule.patterns:
            return "no window bounds it", "give it one, as in `(A seq B).60`"
        cure = "only a `cnot` on a sequence with a window can forget, as in `(A seq B cnot C).60`"
        return "its negation can look back any distance", cure
    if rule.span.file.lower().endswith(".drl"):
        cure = (
            "give the type `@expires`, or the pattern a window or a bound, as in `after[0s, 10m]`"
        )
        return f"nothing bounds how old its {kind.name} can be", cure
    window = next((each for each in rule.windows if each.pattern == pattern), None)
    if window and window.link:
        return "nothing bounds how long its run can be", "give it `within=` or `gap=`"
    bound = "a condition on its age" if window else "`within=`"
    return f"nothing bounds how old {pattern.var} can be", f"give it a time bound, such as {bound}"


def _never_breaks(window: Window) -> bool:
    return (
        bool(window.link and not window.link.conditions) and window.duration is window.count is None
    )
