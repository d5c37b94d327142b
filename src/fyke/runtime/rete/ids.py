"""Writes `fyke.model.ids.derived_id` out for one consequence, whose types are known.

All that has a fixed size between two texts is packed by one call. A value that is not as its type
says, such as a null or a NaN, sends the whole id to the general function.
"""

from collections.abc import Sequence
from hashlib import blake2b
from struct import Struct

from fyke.model import types as t
from fyke.model.ids import derived_id, encode
from fyke.runtime.rete.source import Source, tuple_of


class _Message:
    """The source of the bytes that are hashed, in parts."""

    def __init__(self, source: Source) -> None:
        self._source, self._format = source, ""
        self._fixed: list[str] = []
        self._parts: list[str] = []

    def add_fixed(self, format: str, *values: str) -> None:
        self._format += format
        self._fixed += values

    def add_text(self, text: str) -> None:
        data = self._source.local()
        self.add_fixed("cI", "b's'", f"len({data} := {text}.encode())")
        self.add_bytes(data)

    def add_bytes(self, data: str) -> None:
        self._pack()
        self._parts.append(data)

    def joined(self) -> str:
        self._pack()
        return f"b''.join({tuple_of(self._parts)})"

    def _pack(self) -> None:
        if self._format:
            pack = self._source.bind(Struct(f"<{self._format}").pack)
            self._parts.append(f"{pack}({', '.join(self._fixed)})")
            self._format, self._fixed = "", []


def write_id(
    source: Source, tag: bytes, causes: Sequence[str], values: Sequence[tuple[str, t.Type]]
) -> str:
    """Gives the local of the id. `causes` is the source of facts, any of which may be None."""
    message, facts = _Message(source), [source.let(each) for each in causes]
    named = [(source.let(value), kind) for value, kind in values]
    usual = [f"{each} is not None" for each in facts]
    for each in facts:
        message.add_text(f"{each}.id")
        message.add_fixed("qq", f"{each}.version", f"{each}.end or 0")
    for value, kind in named:
        if kind is t.STRING:
            usual.append(f"type({value}) is str")
            message.add_text(value)
        elif kind is t.INT:
            usual.append(f"type({value}) is int")
            message.add_fixed("cq", "b'i'", value)
        elif kind is t.FLOAT:
            usual.append(f"type({value}) is float and {value} == {value}")
            message.add_fixed("cd", "b'd'", f"{value} + 0.0")
        else:
            message.add_bytes(f"{source.bind(encode)}({value})")
    id = source.local()
    with source.block(f"if {' and '.join(usual) or 'True'}"):
        digest = source.let(f"{source.bind(blake2b(tag, digest_size=16))}.copy()")
        source.line(f"{digest}.update({message.joined()})")
        source.line(f"{id} = {digest}.hexdigest()")
    arguments = source.bind(tag), tuple_of(facts), tuple_of([value for value, _ in named])
    source.line(f"else: {id} = {source.bind(derived_id)}({', '.join(arguments)})")
    return id
