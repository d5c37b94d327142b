"""The text of `fyke plan`: each component, what it remembers, and where and how its rules run."""

from collections.abc import Iterator

from fyke.analysis.phrases import (
    equalities,
    lifetime_phrase,
    lookup_phrases,
    name_of,
    phrase,
    phrases,
)
from fyke.analysis.productions import controls_phrases, production_lines, query_lines
from fyke.analysis.queries import describe_queries
from fyke.model.expressions import Expr, rename, walk
from fyke.model.rules import Call, Consequence, Emit, Focus, Halt, Insert
from fyke.model.times import format_duration
from fyke.network.nodes import (
    SELF,
    AlphaNode,
    Component,
    FilterNode,
    Lookup,
    Memory,
    Network,
    Path,
    QuantifierNode,
    Stage,
    TerminalNode,
    WaitNode,
    join_nodes,
    slot,
)


def describe(network: Network, runtime: str = "auto") -> str:
    """`runtime` is the one asked for: auto, batch or rete."""
    blocks = [
        "\n".join(_component(network, component, number, runtime))
        for number, component in enumerate(network.components, 1)
    ]
    if queries := describe_queries(network.program, runtime):
        blocks.append("\n".join(queries))
    if runtime == "auto":
        blocks.append("With --runtime auto, a small input runs on the rete runtime throughout.")
    return "\n\n".join(blocks)


def _component(network: Network, component: Component, number: int, runtime: str) -> Iterator[str]:
    where = "rete" if runtime == "rete" else component.runtime
    heading = f"component {number}"
    if where == "batch" and component.partition:
        keys = dict.fromkeys(phrase(key) for _, key in component.partition)
        heading += f", split between threads by {' = '.join(keys)}"
    yield heading
    for node in map(network.nodes.__getitem__, component.nodes):
        if isinstance(node, Memory):
            kept = lifetime_phrase(node.lifetime, network.program.types[node.type].is_event)
            yield f"  memory {node.id}: {_source(network, node.source)}; {kept}"
        elif isinstance(node, WaitNode):
            kept = format_duration(node.delay)
            yield f"  memory {node.id}: {_source(network, node.alpha)}; waits for up to {kept}"
    for terminal in component.terminals:
        why = f", since {component.reason}" if runtime != "rete" and component.reason else ""
        place = f" ({terminal.rule.span})" if terminal.rule.span.file else ""
        yield f"  rule {terminal.rule.name}{place}: {where} runtime{why}"
        yield from (f"    {line}" for line in _rule(network, terminal, where))
    for each in component.productions:
        yield from (f"  {line}" for line in production_lines(each, network.program))
    for query in component.queries:
        yield from (f"  {line}" for line in query_lines(query))


def _source(network: Network, id: int) -> str:
    node = network.nodes[id]
    if isinstance(node, WaitNode):
        return f"what memory {node.id} releases"
    assert isinstance(node, AlphaNode)
    return node.type + (f" where {phrases(node.tests)}" if node.tests else "")


def _rule(network: Network, terminal: TerminalNode, where: str) -> Iterator[str]:
    if controls := controls_phrases(terminal.rule.controls):
        yield ", ".join(controls)
    if not terminal.paths:
        yield "never fires: its time bounds contradict each other"
    for path in terminal.paths:
        yield f"on {path.variables[0]}: {_start(network, path.start, path.variables[0])}"
        yield from (f"  {_lookup('join', each)}" for each in _joins(network, path))
    yield from map(_stage, terminal.stages)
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
        return _source(network, id)
    text, delay = f"from memory {node.id}", format_duration(node.delay)
    if (partner := node.partner) is None:
        return f"{text}, after {delay}"
    waiting = [rename(each, {SELF: var}) for each in partner.waiting_key]
    conditions = [f"by key {equalities(partner.partner_key, 'it', waiting)}"] if waiting else []
    if tests := [rename(each, {slot(0): var, slot(1): "it"}) for each in partner.tests]:
        conditions.append(f"testing {phrases(tests)}")
    when = f"once within {delay} there comes" if partner.releases else f"after {delay} without"
    return "; ".join([f"{text}, {when} {_source(network, partner.alpha)}", *conditions])


def _lookup(verb: str, lookup: Lookup) -> str:
    how = "; ".join(lookup_phrases(lookup)) or "every one"
    return f"{verb} {lookup.var} in memory {lookup.memory}: {how}"


def _stage(stage: Stage) -> str:
    if isinstance(stage, FilterNode):
        return f"where {phrases(stage.tests)}"
    if isinstance(stage, QuantifierNode):
        return _lookup("absent" if stage.negated else "exists", stage.lookup)
    return _lookup(f"window of the newest {stage.count}" if stage.count else "window", stage.lookup)


def _consequence(consequence: Consequence, where: str) -> str:
    if isinstance(consequence, Call):
        return f"call {name_of(consequence.function)}" + (", row-at-a-time" * (where == "batch"))
    if isinstance(consequence, Focus | Halt):
        return f"focus {consequence.group}" if isinstance(consequence, Focus) else "halt"
    target = consequence.type.name if isinstance(consequence, Emit | Insert) else consequence.var
    return f"{type(consequence).__name__.lower()} {target}"
