"""One rule in the text of `fyke plan`: its joins, stages and consequences, in their order."""

from collections.abc import Iterator

from fyke.analysis.phrases import (
    equalities,
    facts_phrase,
    lookup_phrases,
    name_of,
    phrase,
    phrases,
    rounded_up,
)
from fyke.analysis.productions import controls_phrases
from fyke.analysis.queries import goal_phrase
from fyke.model.expressions import Expr, rename, walk
from fyke.model.rules import Call, Consequence, Emit, Focus, Halt, Insert, Selection, Throttle
from fyke.model.times import format_duration
from fyke.network.nodes import (
    SELF,
    AlphaNode,
    FilterNode,
    GoalNode,
    Lookup,
    Network,
    Path,
    QuantifierNode,
    Stage,
    TerminalNode,
    WaitNode,
    join_nodes,
    slot,
)

_PARTNERS = {
    "recent": "the newest partners that fit",
    "chronological": "the oldest partners that fit",
    "all": "all partners that fit",
}


def source_phrase(network: Network, id: int) -> str:
    node = network.nodes[id]
    if isinstance(node, WaitNode):
        return f"what memory {node.id} releases"
    assert isinstance(node, AlphaNode)
    facts = facts_phrase(network.program.types[node.type])
    return facts + (f" where {phrases(node.tests)}" if node.tests else "")


def rule_lines(network: Network, terminal: TerminalNode, where: str) -> Iterator[str]:
    if controls := controls_phrases(terminal.rule.controls):
        yield ", ".join(controls)
    if not terminal.paths:
        yield "never fires: its time bounds contradict each other"
    for path in terminal.paths:
        yield f"on {path.variables[0]}: {_start(network, path.start, path.variables[0])}"
        yield from (f"  {_lookup('join', each)}" for each in _joins(network, path))
    yield from map(stage_phrase, terminal.stages)
    yield from ending_lines(terminal, where)


def ending_lines(terminal: TerminalNode, where: str) -> Iterator[str]:
    """What becomes of a match."""
    if selection := terminal.rule.selection:
        yield _selection(selection)
    if throttle := terminal.rule.throttle:
        yield _throttle(throttle)
    yield from (_consequence(each, where) for each in terminal.rule.consequences)
    if where == "batch":
        yield from (f"row-at-a-time: {phrase(each)}" for each in _row_at_a_time(terminal))


def _joins(network: Network, path: Path) -> list[Lookup]:
    names = {slot(position): var for position, var in enumerate(path.variables)}
    return [node.lookup.renamed(names) for node in join_nodes(network, path)]


def _row_at_a_time(terminal: TerminalNode) -> list[Expr]:
    from fyke.runtime.batch.functions import runs_by_row

    parts = (part for each in terminal.rule.expressions() for part in walk(each))
    return list(dict.fromkeys(filter(runs_by_row, parts)))


def _start(network: Network, id: int, var: str) -> str:
    node = network.nodes[id]
    if not isinstance(node, WaitNode):
        return source_phrase(network, id)
    text, delay = f"from memory {node.id}", rounded_up(node.delay)
    when = f"after {delay if node.position is None else 'its own delay'}"
    if node.grid:
        when = f"when a window of {delay} closes, every {format_duration(node.grid.period)},"
    partner = node.partner
    awaited = network.nodes[partner.alpha] if partner else None
    # Only rules make partial matches, and a partner is of a type that none makes.
    if (
        not (partner and isinstance(awaited, AlphaNode))
        or network.program.types[awaited.type].partial
    ):
        return f"{text}, {when.rstrip(',')}"
    waiting = [rename(each, {SELF: var}) for each in partner.waiting_key]
    conditions = [f"by key {equalities(partner.partner_key, 'it', waiting)}"] if waiting else []
    if tests := [rename(each, {slot(0): var, slot(1): "it"}) for each in partner.tests]:
        conditions.append(f"testing {phrases(tests)}")
    when = f"once within {delay} there comes" if partner.releases else f"{when} without"
    return "; ".join([f"{text}, {when} {source_phrase(network, partner.alpha)}", *conditions])


def _lookup(verb: str, lookup: Lookup) -> str:
    how = "; ".join(lookup_phrases(lookup)) or "every one"
    return f"{verb} {lookup.var} in memory {lookup.memory}: {how}"


def stage_phrase(stage: Stage) -> str:
    if isinstance(stage, FilterNode):
        return f"where {phrases(stage.tests)}"
    if isinstance(stage, GoalNode):
        return goal_phrase(stage.goal)
    if isinstance(stage, QuantifierNode):
        return _lookup("absent" if stage.negated else "exists", stage.lookup)
    text = _lookup(f"window of the newest {stage.count}" if stage.count else "window", stage.lookup)
    if stage.link and stage.link.conditions:
        return f"{text}; back for as long as {phrases(stage.link.conditions)}"
    return text


def _selection(selection: Selection) -> str:
    too = ", with the arrival" * selection.spends_arrival
    return f"select {_PARTNERS[selection.policy]}, and use them up{too}"


def _throttle(throttle: Throttle) -> str:
    each = f" for each {phrases(throttle.key)}" * bool(throttle.key)
    pause = format_duration(throttle.duration)
    if throttle.extends:
        return f"fire once{each}, and again only after {pause} without a match"
    return f"fire once{each}, and again only after {pause}"


def _consequence(consequence: Consequence, where: str) -> str:
    if isinstance(consequence, Call):
        return f"call {name_of(consequence.function)}" + (", row-at-a-time" * (where == "batch"))
    if isinstance(consequence, Focus | Halt):
        return f"focus {consequence.group}" if isinstance(consequence, Focus) else "halt"
    if isinstance(consequence, Emit) and (consequence.type.partial or consequence.type.distinct):
        kind = consequence.type
        return (
            f"add to {facts_phrase(kind)}"
            if kind.partial
            else f"emit {kind.name}, unless it is there already"
        )
    target = consequence.type.name if isinstance(consequence, Emit | Insert) else consequence.var
    return f"{type(consequence).__name__.lower()} {target}"
