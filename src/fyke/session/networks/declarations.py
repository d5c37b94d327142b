"""One declaration for each type that producers give, since a record is read once for all."""

from collections.abc import Container, Mapping
from dataclasses import replace

from fyke.ingress.catalogue import Catalogue
from fyke.io.records import plain_name
from fyke.io.writers import output_types
from fyke.model import types as t
from fyke.model.errors import RuleError
from fyke.model.rules import Program
from fyke.model.types import FactType, Field
from fyke.session.networks.fits import Fit, is_positional
from fyke.session.networks.topology import Topology


def shared_program(
    topology: Topology,
    programs: Mapping[str, Program],
    catalogues: Mapping[str, Catalogue],
    fed: Mapping[str, Container[str]],
) -> Program:
    """What ingress is given. `fed` has the types that reach each rule set as results.

    Raises RuleError if two declarations cannot be made one.
    """
    declared: dict[str, dict[str, FactType]] = {}
    needed: dict[str, dict[str, FactType]] = {}
    read: set[str] = set()
    typed = {each.name: each.type for each in topology.producers}
    routes = {n: [r for r in topology.routes(n) if r.origin in typed] for n in programs}
    direct = {name: programs[name] for name, own in routes.items() if own}
    if len(direct) == 1:
        return next(iter(direct.values()))
    for reader, program in direct.items():
        made = {each.name for each in output_types(program)}
        for name, kind in catalogues[reader].types.items():
            if kind.partial or kind.schedule:
                continue
            declared.setdefault(name, {})[reader] = kind
            if name in catalogues[reader].read:
                read.add(name)
                given = {typed[each.origin] for each in routes[reader] if each.carries(name)}
                if name in given or (None in given and not (name in made or name in fed[reader])):
                    needed.setdefault(name, {})[reader] = kind
    types = {
        name: _united(needed[name], topology) if name in needed else next(iter(own.values()))
        for name, own in declared.items()
    }
    views = next((each.views for each in direct.values() if each.views), None)
    objects = next((each.objects for each in direct.values() if each.objects), None)
    return Program(types, (), objects=objects, kept=frozenset(read), views=views)


def _united(kinds: Mapping[str, FactType], topology: Topology) -> FactType:
    """That with named fields and a time field leads, and gains the fields that the others have."""
    ranked = sorted(
        kinds, key=lambda n: (kinds[n].open, is_positional(kinds[n]), not _time(kinds[n]))
    )
    whole = kinds[leader := ranked[0]]
    for reader in ranked[1:]:
        kind = kinds[reader]
        fit = Fit(whole, kind)
        if problem := _conflict(fit):
            raise RuleError(
                f"{leader} and {reader} both read {kind.name} from producers, and {problem}; "
                "declare it alike in both, or give the two types different names",
                kind.span if kind.span.file else topology.place(reader, "from"),
            )
        more = fit.unfilled()
        if kind.open and not whole.open:
            known = {plain_name(each.name) for each in whole.fields}
            names = (name for name, _ in kind.columns if plain_name(name) not in known)
            more = [Field(name, t.ANY, optional=True) for name in names]
        columns = dict(kind.columns if whole.open or not kind.open else ()) | dict(whole.columns)
        entries = dict.fromkeys((*(whole.entries or [""]), *(kind.entries or [""])))
        whole = replace(
            whole,
            fields=(*whole.fields, *more),
            columns=tuple(columns.items()),
            entries=whole.entries if whole.entries == kind.entries else tuple(entries),
            id=whole.id or (kind.id if any(each.name == kind.id for each in more) else None),
        )
    return whole


def _conflict(fit: Fit) -> str | None:
    first, second = fit.given, fit.wanted
    if first.is_event != second.is_event:
        return "only one takes it for an event"
    if _time(second) and _time(first) != _time(second):
        return "they take its time from different fields"
    if is_positional(second) and not is_positional(first):
        return next(fit.problems(), None)
    for field, at in zip(second.fields, fit.places, strict=True):
        if at is not None and field.type not in (t.ANY, came := first.fields[at].type):
            return f"one has {field.name} as {came}, the other as {field.type}"
    return None


def _time(kind: FactType) -> list[str]:
    timing = kind.timing or t.Timing()
    return [plain_name(each) for each in (timing.time, timing.end, timing.duration) if each]
