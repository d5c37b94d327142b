"""Rows of terms as users see them. An unbound variable is left out."""

from collections.abc import Callable, Sequence
from typing import Any

from fyke.model.changes import ChangeRow
from fyke.model.times import to_datetime
from fyke.model.types import FactType
from fyke.model.views import Row, Views
from fyke.rdf.nodes import NODES
from fyke.runtime.rete.source import Source, tuple_of
from fyke.session.changes import Change, change_of, new_change


def solution_of(names: Sequence[str], row: Row) -> dict[str, Any]:
    return {name: NODES[cell] for name, cell in zip(names, row, strict=True) if cell is not None}


def converter_for(views: Views) -> Callable[[ChangeRow], Change]:
    """For the output of a program with these views. That of its other rules has no terms."""
    outlets = {each.name: _converter(each.type) for each in views.outlets}
    if len(outlets) == 1:
        return outlets.popitem()[1]
    return lambda row: outlets.get(row[3], change_of)(row)


def _converter(kind: FactType) -> Callable[[ChangeRow], Change]:
    names, source = [each.name for each in kind.fields], Source("row")
    bind, cells = source.bind, [source.local() for _ in names]
    source.line("op, kind, id, rule, _, end, causes, values = row")
    source.line(f"if kind is not {bind(kind)} and kind != {bind(kind)}:")
    source.line(f" return {bind(change_of)}(row)")
    source.line(f"{tuple_of(cells)} = values")
    with source.block(f"if {' or '.join(f'{each} is None' for each in cells) or 'False'}"):
        source.line(f"data = {bind(solution_of)}({bind(names)}, values)")
    with source.block("else"):
        items = (f"{bind(n)}: {bind(NODES)}[{c}]" for n, c in zip(names, cells, strict=True))
        source.line(f"data = {{{', '.join(items)}}}")
    source.line(f"if end is not None: end = {bind(to_datetime)}(end)")
    source.line(f"return {bind(new_change)}(op, rule, id, rule, end, end, causes, data)")
    return source.build()
