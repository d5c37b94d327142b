"""Says what a source lacks to fill a type: all of it at once, and the fix that suits the type."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches

from fyke.ingress.catalogue import columns_for, is_positional
from fyke.ingress.rejects import shown
from fyke.ingress.spelling import Spelling
from fyke.io.dialect import TIME_COLUMNS
from fyke.io.records import ENVELOPE, plain_name
from fyke.model.errors import UsageError
from fyke.model.prose import first_few, listed
from fyke.model.types import FactType, Field
from fyke.model.views import PACKET

_SHOWN = 30


def check_header(kind: FactType, header: Collection[str], source: str) -> None:
    """Raises UsageError if a table with these columns cannot hold records of this type."""
    for field in kind.fields:
        found = columns_for(kind, field, header)
        alike = len(found) > 1 and plain_name(found[0]) == plain_name(found[1])
        if alike and found[0] not in (dict(kind.columns).get(field.name), field.name):
            raise UsageError(
                f"{source}: the columns {found[0]!r} and {found[1]!r} could both fill "
                f'{kind.name}.{field.name}; choose with columns={{"{field.name}": "{found[0]}"}}'
            )
    timing, unfilled = kind.timing, _unfilled(kind, header)
    in_envelope = timing is not None and timing.time is None and not timing.clocked
    untimed = in_envelope and {"@time", "@start", "@end"}.isdisjoint(header)
    faults = [f"no column fills {_named(kind, unfilled)}"] if unfilled else []
    if is_positional(kind) and (unfilled or untimed):
        faults += ["no column gives the time"] if untimed else []
        faults = [f"{', and '.join(faults)}; {_how_to_give_arguments(kind)}"]
    else:
        if unfilled:
            faults[0] += f"; {_how_to_fill(kind, unfilled, header)}"
        if untimed:
            faults.append(
                f"{kind.name} has no time field, so it needs a column @time, or @start and @end; "
                "add one, or name a field with time= on the decorator"
            )
    if faults:
        columns = first_few(map(repr, header), _SHOWN)
        raise UsageError(f"{source}: {'. '.join(faults)}. The columns are {columns}")


def misnamed(kind: FactType, keys: Sequence[str]) -> str | None:
    """A warning, if a record with no header lacks required fields and has keys to spare."""
    unfilled = _unfilled(kind, keys)
    if kind.timing:  # A record with no time is rejected.
        unfilled = [each for each in unfilled if each.name != kind.timing.time]
    if not (unfilled and _spare(kind, keys)):
        return None
    return (
        f"a record has no key for {_named(kind, unfilled)}, so rules see null there; it has keys "
        "that fill no field, so check their spelling"
    )


def misread(kind: FactType, header: Collection[str], spelling: Spelling) -> str | None:
    """A warning, if a column of arguments spells its numbers so that they stay text."""
    if not is_positional(kind):
        return None
    columns = {column for each in kind.fields for column in columns_for(kind, each, header)}
    if (cell := spelling.number_as_text(columns)) is None:
        return None
    return (
        f"{shown(cell)} is read as text, since the arguments of {kind.name} have no types; write "
        f"numbers as in 1234.5, or declare {kind.name} in a Python or DRL file"
    )


def _unfilled(kind: FactType, header: Collection[str]) -> list[Field]:
    time = kind.timing and kind.timing.time
    needed = (each for each in kind.fields if not each.optional or each.name == time)
    return [each for each in needed if not columns_for(kind, each, header)]


def _spare(kind: FactType, header: Collection[str]) -> list[str]:
    used = {column for each in kind.fields for column in columns_for(kind, each, header)}
    return [e for e in header if e not in used and e not in ENVELOPE and plain_name(e) != "type"]


def _named(kind: FactType, fields: list[Field]) -> str:
    mapped = dict(kind.columns)
    return listed(
        f"{kind.name}.{each.name}" + (f" ({mapped[each.name]!r})" if each.name in mapped else "")
        for each in fields
    )


def _how_to_fill(kind: FactType, unfilled: list[Field], header: Collection[str]) -> str:
    if kind.name == PACKET.name:
        return "queries read triples, so each row must bring them as Turtle in that column"
    spare = {plain_name(each): each for each in _spare(kind, header)}
    pairs = []
    for field in unfilled:
        near = get_close_matches(plain_name(field.name), spare, n=1)
        pairs.append(f'"{field.name}": "{spare.pop(near[0]) if near else "..."}"')
    return (
        "rename or add columns, or give the fields defaults, or in Python name their columns with "
        f"columns={{{', '.join(pairs)}}} on the decorator"
    )


def _how_to_give_arguments(kind: FactType) -> str:
    names = ["@time"] * kind.is_event + [each.name for each in kind.fields]
    by_order = (
        f"; or in a CSV file or a sheet, have one column called {listed(TIME_COLUMNS, 'or')} and "
        "just one more for each argument"
    )
    return (
        f"name the columns {', '.join(names)}{by_order if kind.is_event else ''}; or declare "
        f"{kind.name} in a Python or DRL file, with a field for each column that you need"
    )
