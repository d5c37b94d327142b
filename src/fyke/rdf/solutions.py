"""Rows of terms as users see them. An unbound variable is left out."""

from collections.abc import Callable, Sequence
from typing import Any

from fyke.model.changes import ChangeRow
from fyke.model.times import to_datetime
from fyke.model.types import FactType
from fyke.model.views import Row, Views
from fyke.rdf.nodes import NODES
from fyke.runtime.rete.source import Source, tuple_of
from fyke.runtime.rete.views.records import Records
from fyke.session.announcing import Announcement
from fyke.session.changes import Change, Draft, change_of


def solution_of(names: Sequence[str], row: Row) -> dict[str, Any]:
    return {name: NODES[cell] for name, cell in zip(names, row, strict=True) if cell is not None}


def converter_for(views: Views) -> Callable[[ChangeRow], Change]:
    """For the output of a program with these views. That of its other rules has no terms."""
    outlets = {each.name: _converter(each.type) for each in views.outlets}
    if len(outlets) == 1:
        return outlets.popitem()[1]
    return lambda row: outlets.get(row[3], change_of)(row)


def announcement_for(outlet: Records) -> Announcement:
    """For an outlet that writes changes. It gives what `converter_for` would make of its rows."""
    source, kind = Source("withdrawn", "added", "subscriber", "notices"), outlet.type
    bind, cells = source.bind, [source.local() for _ in kind.fields]
    known, new = bind(outlet.ids), f"{bind(outlet.numbered)}(*record)"
    ids = {"-": f"id = {known}.pop(record, None) or {new}", "+": f"id = {known}[record] = {new}"}
    for op, records in (("-", "withdrawn"), ("+", "added")):
        with source.block(f"for record in {records}"):
            source.line(f"{tuple_of(cells)}, _ = record")
            source.line(ids[op])
            _write_change(source, kind, cells, op=bind(op), time="None", causes="()")
            source.line("notices.append((subscriber, made))")
    return source.build()


def _converter(kind: FactType) -> Callable[[ChangeRow], Change]:
    source = Source("row")
    bind, cells = source.bind, [source.local() for _ in kind.fields]
    source.line("op, kind, id, _, _, end, causes, values = row")
    source.line(f"if kind is not {bind(kind)} and kind != {bind(kind)}:")
    source.line(f" return {bind(change_of)}(row)")
    source.line(f"{tuple_of(cells)} = values")
    source.line(f"if end is not None: end = {bind(to_datetime)}(end)")
    _write_change(source, kind, cells, op="op", time="end", causes="causes")
    source.line("return made")
    return source.build()


def _write_change(
    source: Source, kind: FactType, cells: list[str], *, op: str, time: str, causes: str
) -> None:
    """As `new_change`, from the local `id` into the local `made`."""
    bind, names = source.bind, [each.name for each in kind.fields]
    source.line(f"made = {bind(Draft)}()")
    source.line(f"made.op = {op}; made.type = made.rule = {bind(kind.name)}; made.id = id")
    source.line(f"made.start = made.end = {time}; made.causes = {causes}")
    with source.block(f"if {' or '.join(f'{each} is None' for each in cells) or 'False'}"):
        source.line(f"made.data = {bind(solution_of)}({bind(names)}, {tuple_of(cells)})")
    with source.block("else"):
        node = bind(NODES.__getitem__)  # On a subclass of dict, brackets are slower.
        items = (f"{bind(n)}: {node}({c})" for n, c in zip(names, cells, strict=True))
        source.line(f"made.data = {{{', '.join(items)}}}")
    source.line(f"made.__class__ = {bind(Change)}")
