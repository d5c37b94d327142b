"""Compiles the whole way of one usual event: from the user's record, through ingress and the past,
to the filters of the RETE runtime. Most events end there, in one function and without a `Fact`.
"""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, TypeAlias

from fyke.ingress.lull import Lull
from fyke.ingress.shortcuts import write_event
from fyke.model.steps import Fact
from fyke.runtime.rete import ReteRuntime
from fyke.runtime.rete.source import Source, tuple_of

if TYPE_CHECKING:
    from fyke.session.engine import Engine

Shortcut: TypeAlias = Callable[[Any], str | None]
"""Gives the id of the record, or None if it has not taken it. It is good until the rules change."""


def shortcut_for(
    engine: "Engine",
    runtime: ReteRuntime,
    lull: Lull,
    type_name: str,
    attributes: Collection[str] | None,
    take: Callable[[Fact], None],
) -> Shortcut | None:
    """For dicts, or objects with these attributes. `take` gets the events that need a step."""
    source, past = Source("record"), engine.past
    if past:
        past.write_making_room(source, f"{source.bind(lull)}.end()")
    if (event := write_event(source, lull, type_name, attributes)) is None:
        return None
    name, width = source.bind(type_name), str(len(event.values))
    row = source.let(tuple_of([*event.values, name, event.number, event.time, width]))
    if past:
        past.write_event(source, row)
    with source.block(f"if {runtime.write_waking(source, type_name, row, event.end)}"):
        source.line(f"{source.bind(take)}({event.fact})")
    source.line("return id")
    return source.build()
