"""`fyke check` and `fyke plan` on a network file: its wiring, and then each of its rule sets."""

from argparse import Namespace
from collections.abc import Iterator
from textwrap import indent
from typing import TYPE_CHECKING, BinaryIO

from fyke.analysis.checks.findings import Finding
from fyke.analysis.drawing.dot import dot_of, svg_of
from fyke.analysis.drawing.graph import Graph
from fyke.analysis.plan import rules_in
from fyke.analysis.review import Review, event_types
from fyke.cli import topologies
from fyke.cli.review import errors_as_answer, rates_in, shown
from fyke.cli.rules import options_in
from fyke.cli.streams import counted, say, write_answer
from fyke.io.rdf.background import loaded
from fyke.model.errors import UsageError, suggestion
from fyke.session.networks.topology import Agent, Channel, Part, Producer, masked
from fyke.session.ruleset import network_plan

if TYPE_CHECKING:
    from fyke.session.networks.member import Loaded
    from fyke.session.networks.wiring import Wiring

_BOXES = {"producer": "type", "channel": "alpha", "rule set": "rule", "consumer": "rows"}
"""The kinds of box whose colours the parts take."""


def check(given: Namespace, stdout: BinaryIO) -> int:
    with errors_as_answer(given, stdout):
        wiring, own = _wired(given)
    rates, types = rates_in(given), {name: event_types(e.network) for name, e in own.items()}
    known = sorted({each for names in types.values() for each in names})
    for name in (name for name, _ in rates if name is not None and name not in known):
        raise UsageError(f"rate: there is no event type {name!r}; {suggestion(name, known)}")
    reviews = {
        name: Review(each.network, [pair for pair in rates if pair[0] in (None, *types[name])])
        for name, each in own.items()
    }
    warnings = [Finding("unread", each.message, None, each.span) for each in wiring.warnings()]
    if given.format == "json":
        answer = {"ok": True, "warnings": [each.to_dict() for each in warnings]}
        write_answer(
            stdout, answer | {"rule_sets": {n: each.to_dict() for n, each in reviews.items()}}
        )
        return 0
    warnings += (each for review in reviews.values() for each in review.warnings)
    for warning in warnings:
        say(f"warning: {warning}")
    lines = [f"rule set {n}\n{indent(each.conclusion(), '  ')}" for n, each in reviews.items()]
    sizes = f"{counted(len(reviews), 'rule set')}, {counted(len(warnings), 'warning')}"
    write_answer(stdout, "\n".join([*lines, f"ok: {sizes}"]))
    return 0


def plan(given: Namespace, stdout: BinaryIO) -> int:
    """A picture is of the parts. With `--rule`, all is as for that rule's rule set alone."""
    wiring, own = _wired(given)
    plans = {
        agent.name: network_plan(
            own[agent.name].network,
            loaded(list(own[agent.name].facts)),
            agent.runtime or given.runtime,
            [rule.removeprefix(f"{agent.name}.") for rule in given.only],
        )
        for agent in wiring.topology.rule_sets
        if not given.only or agent.name == _owner(given.only, own)
    }
    graph = _graph(wiring)
    if given.only:
        write_answer(stdout, shown(plans.popitem()[1], given.format))
    elif given.format == "json":
        answers = {name: each.to_dict() for name, each in plans.items()}
        write_answer(stdout, {"network": wiring.topology.to_dict(), "rule_sets": answers})
    elif given.format == "text":
        parts = (f"{b.label}\n{indent(chr(10).join(b.lines), '  ')}" for b in graph.boxes.values())
        texts = (f"\nthe plan of {name}\n{indent(str(each), '  ')}" for name, each in plans.items())
        write_answer(stdout, "\n".join([*parts, *texts]))
    else:
        dot = dot_of({"Network": graph})
        write_answer(stdout, svg_of(dot) if given.format == "svg" else dot)
    return 0


def _wired(given: Namespace) -> "tuple[Wiring, dict[str, Loaded]]":
    topology = topologies.settle(given)
    assert topology
    return topologies.wired(topology, options_in(given).revise_within)


def _owner(rules: list[str], own: "dict[str, Loaded]") -> str:
    """The one rule set that has all these rules. `RULE_SET.RULE` chooses among equal names."""
    names = {name: [rule.name for rule in rules_in(each.network)] for name, each in own.items()}
    owners = set(names)
    for rule in rules:
        if not (found := {n for n in names if rule.removeprefix(f"{n}.") in names[n]}):
            known = (each for listed in names.values() for each in listed)
            raise UsageError(f"there is no rule {rule!r}; {suggestion(rule, known)}")
        owners &= found
    if len(owners) != 1:
        raise UsageError("--rule takes rules of one rule set; write each as RULE_SET.RULE")
    return owners.pop()


def _graph(wiring: "Wiring") -> Graph:
    """Each part comes after those that feed it."""
    graph, ids = Graph(), dict[str, str]()

    def add(part: Part) -> str:
        if part.name not in ids:
            inputs = () if isinstance(part, Producer) else part.inputs
            givers = [add(wiring.topology[name]) for name in inputs]
            kind = "rule set" if isinstance(part, Agent) else type(part).__name__.lower()
            label, lines = f"{kind} {part.name}", _properties(part, wiring)
            ids[part.name] = graph.add(f"part{len(ids)}", _BOXES[kind], label, *lines)
            for giver in givers:
                graph.connect(giver, ids[part.name])
        return ids[part.name]

    for part in wiring.topology:
        add(part)
    return graph


def _properties(part: Part, wiring: "Wiring") -> Iterator[str]:
    yield part.description
    if isinstance(part, Producer):
        yield f"reads {', '.join(map(masked, part.sources))}" + f" as {part.type}" * bool(part.type)
        return
    yield f"from {', '.join(part.inputs)}"
    if isinstance(part, Channel):
        yield f"carries {', '.join(part.types or ['every type'])}"
    elif isinstance(part, Agent):
        yield f"rules {', '.join(part.rules)}"
        yield f"reads {', '.join(wiring.read(part.name)) or 'nothing'}"
        names = dict.fromkeys(each.name or "other types" for each in wiring.outputs[part.name])
        yield f"gives {', '.join(names) or 'nothing'}"
    else:
        yield f"writes to {masked(part.sink)}"
