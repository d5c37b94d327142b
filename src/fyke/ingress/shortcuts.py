"""Compiles the commonest insertion: a record with exactly its type's fields, and no envelope.

A shortcut gives the fact that `Form.fact` would, or None, and the decoder then has the last word.
Only numbers go into the generated text; names and readers are bound as constants.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timezone
from operator import attrgetter
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

from fyke.ingress.forms import Form
from fyke.ingress.instants import read_instant
from fyke.ingress.rejects import Invalid
from fyke.languages.python.classes import plain
from fyke.model import types as t
from fyke.model.steps import Fact
from fyke.model.times import EARLIEST, EPOCH, LATEST, MICROSECOND
from fyke.model.values import MAX_INT, MIN_INT

Shortcut: TypeAlias = Callable[[Any, int], Fact | None]

_IS_HELD: dict[t.Type, str] = {
    t.BOOL: "type({0}) is bool",
    t.INT: f"type({{0}}) is int and {MIN_INT} <= {{0}} <= {MAX_INT}",
    t.FLOAT: "type({0}) is float",
    t.STRING: "type({0}) is str and {0}.isascii()",
    t.TIMESTAMP: "type({0}) is datetime and type({0}.tzinfo) in ZONES",
}


def shortcut_of(form: Form, prefix: str, of_objects: bool = False) -> Shortcut | None:
    """`form` is for the type's own field names. It takes dicts, or else objects with those.

    Unless the type has an id field, an id is `prefix` and the position.
    """
    kind, timing = form.kind, form.kind.timing
    if (
        (form.id is not None and kind.fields[form.id].type not in (t.STRING, t.INT))
        or kind.open
        or kind.entry
        or form.exact
        or form.columns != [each.name for each in kind.fields]
    ):
        return None
    names: dict[str, Any] = {"name": kind.name, "prefix": prefix, "Fact": Fact, "Invalid": Invalid}
    names |= {"datetime": datetime, "UTC": UTC, "EPOCH": EPOCH, "MICROSECOND": MICROSECOND}
    names |= {"ZONES": (ZoneInfo, timezone), "plain": plain}
    values = "".join(f"v{n}, " for n in range(len(kind.fields)))
    if of_objects and kind.fields:
        names["fields"] = attrgetter(*(each.name for each in kind.fields))
        body = [f"{values.removesuffix(', ')} = fields(record)"]
    else:
        body = [f"if len(record) != {len(kind.fields)} or type(record) is not dict: return None"]
        body += (f"v{n} = record[key{n}]" for n in range(len(kind.fields)))
    for n, (field, read) in enumerate(zip(kind.fields, form.readers, strict=True)):
        names |= {f"key{n}": field.name, f"read{n}": read}
        held = "False" if field.check else _IS_HELD.get(field.type, "False").format(f"v{n}")
        in_utc = f"v{n} = v{n}.astimezone(UTC)" if field.type is t.TIMESTAMP else "pass"
        body += [
            f"if {held}: {in_utc}",
            "else:",
            *([f" v{n} = plain(v{n})"] if of_objects else []),
            f" if v{n} is not None: v{n} = read{n}(v{n}, position)",
            *([] if field.nullable else [f" if v{n} is None: return None"]),
        ]
    if timing is None:
        body += ["end = None"]
    elif not timing.is_point:
        return None
    else:
        time, time_type = f"v{form.edges[0]}", kind.fields[form.edges[0]].type
        body += [f"if {time} is None: return None"]
        if time_type is t.TIMESTAMP:
            body += [f"end = ({time} - EPOCH) // MICROSECOND"]
        elif time_type is t.INT and timing.format is None:
            body += [
                f"if not {EARLIEST} <= (end := {time} * {timing.unit}) <= {LATEST}: return None"
            ]
        elif time_type is t.FLOAT:
            body += [
                f"if not {EARLIEST} < (end := {time} * {timing.unit}) < {LATEST}: return None",
                "end = round(end)",
            ]
        else:
            names |= {"read_instant": read_instant, "context": form.contexts[form.edges[0]]}
            body += [f"end = read_instant({time}, context, position)"]
    id = "f'{prefix}{position}'"
    if form.id is not None:
        body += [f"if v{form.id} is None or v{form.id} == '': return None"]
        id = f"str(v{form.id})"
    body += [f"return Fact(name, {id}, ({values}), end, end)"]
    lines = ["def shortcut(record, position):", " try:", *(f"  {line}" for line in body)]
    lines += [" except (KeyError, AttributeError, OverflowError, Invalid): return None"]
    exec("\n".join(lines), names)
    shortcut: Shortcut = names["shortcut"]
    return shortcut
