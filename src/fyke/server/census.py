"""The network with its counts. The engine's thread takes only the figures, and builds nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from fyke.analysis.plan import rules_in
from fyke.ingress.catalogue import Catalogue
from fyke.io.writers import output_types
from fyke.model.dependencies import ObjectFlows, reads
from fyke.model.rules import Emit, Insert, Program, Update
from fyke.model.times import DAWN, to_datetime
from fyke.model.types import FactType
from fyke.model.views import GRAPH, PACKET
from fyke.network.nodes import Network
from fyke.runtime.sizes import Sizes
from fyke.server import schemas
from fyke.server.problems import Refusal
from fyke.server.rulebook import Edition, Running, version_of
from fyke.server.service import Service
from fyke.session.summary import Summary

_KINDS = {
    "producers": "producer",
    "channels": "channel",
    "rule_sets": "rule_set",
    "consumers": "consumer",
}
_UNITS = {1: "us", 1_000: "ms", 1_000_000: "s"}
_PATIENCE = 1.0


class RuleSetFigures(NamedTuple):
    network: Network
    summary: Summary
    sizes: Sizes


class Figures(NamedTuple):
    uptime: float
    clock: int
    total: Summary
    flows: Mapping[str, Mapping[str, int]]
    rule_sets: Mapping[str, RuleSetFigures]
    running: Mapping[str, Running]


def figures_of(service: Service) -> Figures:
    """For the engine's thread."""
    run = service.run
    own = {
        name: RuleSetFigures(each.runtime.network, each.summary(), each.sizes())
        for name, each in run.engines.items()
    }
    total, clock = run.engine.summary(), run.engine.ingress.clock
    return Figures(service.desk.uptime, clock, total, run.flows(), own, service.book.running)


async def newest_figures(service: Service) -> Figures:
    """While the engine is too busy to give new ones, the last will do."""
    try:
        service.figures = await service.desk.call(lambda: figures_of(service), _PATIENCE)
    except Refusal:
        if service.figures is None:
            raise
    return service.figures


def network_of(service: Service, figures: Figures) -> schemas.Network:
    desk, described = service.desk, service.run.topology.to_dict()
    parts = [
        _part(service, figures, kind, entry)
        for key, kind in _KINDS.items()
        for entry in described[key]
    ]
    carried = {each.name: list(each.types or ()) for each in service.run.topology.channels}
    edges = service.run.topology.edges()
    return schemas.Network(
        run=desk.run,
        started=desk.started.isoformat(timespec="seconds").replace("+00:00", "Z"),
        uptime=figures.uptime,
        health=desk.health(),
        version=version_of(figures.running),
        parts=parts,
        edges=[schemas.Edge(source=a, target=b, types=carried.get(b, [])) for a, b in edges],
    )


def _part(service: Service, figures: Figures, kind: str, entry: dict[str, Any]) -> schemas.Part:
    name = entry["name"]
    properties = {k: v for k, v in entry.items() if v and k not in ("name", "from")}
    flow = figures.flows[name]
    own: dict[str, Any] = {"received": flow["in"], "sent": flow["out"]}
    if inbox := service.desk.inboxes.get(name):
        own |= {"takes_http": True, "rejected": inbox.rejected}
        if len(entry["source"]) == 1:
            own |= {"received": inbox.read, "sent": inbox.read - inbox.rejected}
    if found := figures.rule_sets.get(name):
        (network, summary, sizes), edition = found, figures.running[name].edition
        properties["rules"] = list(edition.names.values())
        # A network reads its producers once for all, so what it refuses is shown on the first.
        is_first = name == next(iter(figures.rule_sets))
        others = [each.summary for key, each in figures.rule_sets.items() if key != name]
        rejects = _less(figures.total.rejected, [e.rejected for e in others]) if is_first else None
        skipped = _less(figures.total.skipped, [e.skipped for e in others]) if is_first else None
        rejects, skipped = rejects or dict(summary.rejected), skipped or dict(summary.skipped)
        own |= {
            "rejected": sum(rejects.values()),
            "rejects": rejects,
            "skipped": skipped,
            "clock": None if figures.clock == DAWN else time_text(figures.clock),
            "held": figures.total.held if is_first else summary.held,
            "timers": summary.pending,
            "state": sizes.facts + sizes.all_matches,
            "runtime": summary.runtime,
            "rules": list(_rules(found, edition)),
            "types": list(_types(network.program, summary, skipped)),
        }
    return schemas.Part(id=name, name=name, kind=kind, properties=properties, **own)  # type: ignore[arg-type]


def time_text(clock: int) -> str:
    return to_datetime(clock).isoformat().replace("+00:00", "Z")


def _less(total: Mapping[str, int], others: list[Mapping[str, int]]) -> dict[str, int]:
    left = {key: n - sum(each.get(key, 0) for each in others) for key, n in total.items()}
    return {key: count for key, count in left.items() if count}


def _rules(figures: RuleSetFigures, edition: Edition) -> Iterator[schemas.RuleView]:
    network, summary, sizes = figures
    links = _links(network)
    for name, span, runtime, _ in rules_in(network):
        kind, inputs, outputs = links.get(name, ("rule over triples", [PACKET.name], []))
        yield schemas.RuleView(
            name=name,
            file=span.file and edition.name_of(span.file),
            line=span.line,
            kind=kind,
            runtime=runtime if summary.runtime == "batch" else "rete",
            reads=inputs,
            emits=outputs,
            fired=sizes.firings[name] if name in links else None,
            state=sizes.rules[name] + sizes.matches[name] if name in links else None,
        )


@lru_cache(maxsize=16)
def _links(network: Network) -> dict[str, tuple[str, list[str], list[str]]]:
    """By rule: its kind, and the types that it reads and makes."""
    program = network.program
    inputs, outputs, kinds = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set), {}
    for rule in program.rules:
        kinds[rule.name] = "rule"
        inputs[rule.name] |= {each for each in reads(rule) if _is_shown(program.types[each])}
        for each in rule.consequences:
            if isinstance(each, Emit | Insert) and _is_shown(each.type):
                outputs[rule.name].add(each.type.name)
            elif isinstance(each, Update):
                outputs[rule.name].add(rule.type_of(each.var))
    flows = ObjectFlows(program)
    for production in program.productions:
        kinds[name := production.name] = "production"
        inputs[name] |= flows.reads(production)
        outputs[name] |= {*(production.effects.inserts or ()), *(production.effects.modifies or ())}
    for outlet in program.views.outlets if program.views else ():
        kinds[outlet.name] = "query"
        inputs[outlet.name], outputs[outlet.name] = {PACKET.name}, {outlet.name}
    return {
        name: (kind, sorted(inputs[name]), sorted(outputs[name])) for name, kind in kinds.items()
    }


def _is_shown(kind: FactType) -> bool:
    return bool(kind.name) and not (kind.partial or kind.schedule or kind is GRAPH)


def _types(
    program: Program, summary: Summary, skipped: Mapping[str, int]
) -> Iterator[schemas.TypeView]:
    catalogue, made = Catalogue(program), {each.name: each for each in output_types(program)}
    declared = {name: catalogue.kind_of(name) or each for name, each in catalogue.types.items()}
    for name, kind in {**declared, **made, **declared}.items():
        if not _is_shown(kind):
            continue
        timing = kind.timing
        yield schemas.TypeView(
            name=name,
            kind="event" if kind.is_event else "fact",
            derived=name in made,
            read=name in catalogue.read,
            open=kind.open,
            time=timing.time if timing else None,
            end=timing.end if timing else None,
            unit=_UNITS.get(timing.unit) if timing else None,
            key=list(kind.key),
            id=kind.id,
            fields=[
                schemas.FieldView(name=each.name, type=str(each.type), optional=each.optional)
                for each in kind.fields
            ],
            added=summary.added.get(name, 0),
            withdrawn=summary.withdrawn.get(name, 0),
            skipped=skipped.get(name, 0),
        )
