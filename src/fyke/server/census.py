"""The network with its counts. The engine's thread takes only the figures, and builds nothing."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fyke.analysis.plan import rules_in
from fyke.ingress.catalogue import Catalogue
from fyke.io.writers import output_types
from fyke.model.rules import Program
from fyke.model.times import DAWN, to_datetime
from fyke.model.views import PACKET
from fyke.network.nodes import Network
from fyke.runtime.sizes import Sizes
from fyke.server import schemas
from fyke.server.flows import flows_of
from fyke.server.links import is_shown, links_of
from fyke.server.problems import Refusal
from fyke.server.rulebook import Edition, Running, version_of
from fyke.server.service import Service
from fyke.session.stats import Stats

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
    stats: Stats
    sizes: Sizes


class Figures(NamedTuple):
    uptime: float
    clock: int
    total: Stats
    flows: Mapping[str, Mapping[str, int]]
    rule_sets: Mapping[str, RuleSetFigures]
    running: Mapping[str, Running]
    rejected: Mapping[tuple[str, str], int]
    """By part and reason."""


def figures_of(service: Service) -> Figures:
    """For the engine's thread."""
    run = service.run
    own = {
        name: RuleSetFigures(each.runtime.network, each.stats(), each.sizes())
        for name, each in run.engines.items()
    }
    total, clock = run.engine.stats(), run.engine.ingress.clock
    desk, running = service.desk, service.book.running
    rejected = dict(desk.rejected)
    return Figures(desk.uptime, clock, total, flows_of(run, rejected), own, running, rejected)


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
    edges = (each | {"types": carried.get(each["to"], [])} for each in described["edges"])
    return schemas.Network(
        started=desk.started.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        uptime=figures.uptime,
        health=desk.health(),
        version=version_of(figures.running),
        parts=parts,
        edges=list(map(schemas.Edge.model_validate, edges)),
    )


def _part(service: Service, figures: Figures, kind: str, entry: dict[str, Any]) -> schemas.Part:
    name = entry["name"]
    properties = {k: v for k, v in entry.items() if v and k not in ("name", "from")}
    own: dict[str, Any] = dict(figures.flows[name])
    if kind in ("producer", "rule_set"):
        own["rejected"] = {why: n for (part, why), n in figures.rejected.items() if part == name}
    if inbox := service.desk.inboxes.get(name):
        own["takes_http"] = True
        if len(entry["source"]) == 1:
            own |= {"received": inbox.read, "sent": inbox.read - inbox.rejected}
    if found := figures.rule_sets.get(name):
        (network, stats, sizes), edition = found, figures.running[name].edition
        properties["rules"] = list(edition.names.values())
        # A network puts its producers in one order, so what it skips or holds is on the first.
        is_first = name == next(iter(figures.rule_sets))
        others = [each.stats.skipped for key, each in figures.rule_sets.items() if key != name]
        skipped = _less(figures.total.skipped, others) if is_first else dict(stats.skipped)
        own |= {
            "skipped": skipped,
            "clock": None if figures.clock == DAWN else time_text(figures.clock),
            "held": figures.total.held if is_first else stats.held,
            "pending": stats.pending,
            "state": sizes.facts + sizes.all_matches,
            "runtime": stats.runtime,
            "rules": list(_rules(found, edition)),
            "types": list(_types(network.program, stats, skipped)),
        }
    return schemas.Part(name=name, kind=kind, properties=properties, **own)  # type: ignore[arg-type]


def time_text(clock: int) -> str:
    return to_datetime(clock).isoformat().replace("+00:00", "Z")


def _less(total: Mapping[str, int], others: list[Mapping[str, int]]) -> dict[str, int]:
    left = {key: n - sum(each.get(key, 0) for each in others) for key, n in total.items()}
    return {key: count for key, count in left.items() if count}


def _rules(figures: RuleSetFigures, edition: Edition) -> Iterator[schemas.RuleView]:
    network, stats, sizes = figures
    links = links_of(network)
    for name, span, runtime, _ in rules_in(network):
        kind, inputs, outputs = links.get(name, ("rule over triples", [PACKET.name], []))
        yield schemas.RuleView(
            name=name,
            file=span.file and edition.name_of(span.file),
            line=span.line,
            kind=kind,
            runtime=runtime if stats.runtime == "batch" else "rete",
            reads=inputs,
            emits=outputs,
            firings=sizes.firings[name] if name in links else None,
            state=sizes.rules[name] + sizes.matches[name] if name in links else None,
        )


def _types(
    program: Program, stats: Stats, skipped: Mapping[str, int]
) -> Iterator[schemas.TypeView]:
    catalogue, made = Catalogue(program), {each.name: each for each in output_types(program)}
    declared = {name: catalogue.kind_of(name) or each for name, each in catalogue.types.items()}
    for name, kind in {**declared, **made, **declared}.items():
        if not is_shown(kind):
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
            added=stats.added.get(name, 0),
            withdrawn=stats.withdrawn.get(name, 0),
            skipped=skipped.get(name, 0),
        )
