"""The text of `fyke plan`: each component, what it remembers, and where and how its rules run."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from fyke.analysis.phrases import key_phrase, lifetime_phrase, rounded_up
from fyke.analysis.productions import production_lines, query_lines
from fyke.analysis.queries import describe_queries
from fyke.analysis.rules import rule_lines, source_phrase
from fyke.analysis.views import describe_views
from fyke.model.steps import Fact
from fyke.model.times import format_duration
from fyke.network.dress import shard_key
from fyke.network.levels import needed
from fyke.network.nodes import Component, Memory, Network, WaitNode, join_nodes


def describe(
    network: Network,
    runtime: str = "auto",
    background: Sequence[Fact] = (),
    only: Collection[str] = (),
) -> str:
    """Of all rules, or `only` of some, on the `runtime` asked for: auto, batch or rete.

    Views are planned on the `background`.
    """
    components = (_narrowed(network, each, only) for each in network.components)
    branches = Counter(each.name for each in network.program.rules)
    blocks = [
        "\n".join(_component(network, component, number, runtime, branches))
        for number, component in enumerate(components, 1)
        if component.terminals or component.productions or component.queries
    ]
    has_rules = bool(blocks)
    if views := network.program.views:
        blocks += describe_views(views, background, only)
    if not only and (queries := describe_queries(network.program, runtime)):
        blocks.append("\n".join(queries))
    if network.revise_within is not None:
        horizon = format_duration(network.revise_within)
        blocks.append(f"Events can be revised for {horizon}, so each is kept that much longer.")
    if runtime == "auto" and (has_rules or not views):
        blocks.append("With --runtime auto, a small input runs on the rete runtime throughout.")
    return "\n\n".join(blocks)


def _narrowed(network: Network, component: Component, names: Collection[str]) -> Component:
    if not names:
        return component
    terminals = tuple(each for each in component.terminals if each.rule.name in names)
    productions = tuple(each for each in component.productions if each.production.name in names)
    nodes = needed(network, terminals)
    return replace(component, terminals=terminals, productions=productions, nodes=nodes, queries=())


def _component(
    network: Network, component: Component, number: int, runtime: str, branches: Counter[str]
) -> Iterator[str]:
    where = "rete" if runtime == "rete" else component.runtime
    heading = f"component {number}"
    revised = where == "rete" and network.revise_within is not None
    if where == "batch" and (keys := key_phrase(shard_key(component).values())):
        heading += f", split between threads by {keys}"
    elif revised and (keys := key_phrase(key for _, key in component.partition)):
        heading += f", revised separately for each {keys}"
    yield heading
    spendable = {
        join.lookup.memory
        for terminal in component.terminals
        for path in (terminal.paths if terminal.rule.selection else ())
        for join in join_nodes(network, path)
    }
    for node in map(network.nodes.__getitem__, component.nodes):
        if isinstance(node, Memory):
            kept = lifetime_phrase(node.lifetime, kind := network.program.types[node.type])
            kept += ", unless used up" * (kind.is_event and node.id in spendable)
            yield f"  memory {node.id}: {source_phrase(network, node.source)}; {kept}"
        elif isinstance(node, WaitNode):
            source, kept = source_phrase(network, node.alpha), rounded_up(node.delay)
            kept = f"up to {kept}" if node.position is None else "its own delay"
            yield f"  memory {node.id}: {source}; waits for {kept}"
    for terminal in component.terminals:
        name, branch = terminal.rule.name, terminal.rule.branch
        name += f", stage {branch + 1} of {branches[name]}" * (branches[name] > 1)
        why = f", since {component.reason}" if runtime != "rete" and component.reason else ""
        place = f" ({terminal.rule.span})" if terminal.rule.span.file else ""
        yield f"  rule {name}{place}: {where} runtime{why}"
        yield from (f"    {line}" for line in rule_lines(network, terminal, where))
    for each in component.productions:
        yield from (f"  {line}" for line in production_lines(each, network.program))
    for query in component.queries:
        yield from (f"  {line}" for line in query_lines(query))
