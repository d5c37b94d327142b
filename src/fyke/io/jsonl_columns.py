"""Parses a block of JSON Lines with Arrow, which gets only the lines of a known shape.

Arrow gives up on a whole block at one odd value. So shapes are learned from a few lines, and if the
block does not all have one, a regular expression for each shape picks out the lines that have it.
"""

import json
import re
from contextlib import suppress
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from fyke.columns.arrays import Array, Ints
from fyke.columns.buffers import offsets_of, single
from fyke.columns.texts import bytes_of, lines_of, matching
from fyke.io.jsonl import parse_line
from fyke.io.records import Columns, Piece
from fyke.io.text import Block

Shape: TypeAlias = Any
"""The name of a scalar kind, a list of one shape, or a dict of shapes."""

_SAMPLE, _MOST_SHAPES, _MOST_KEYS, _DEEPEST = 32, 12, 200, 6
_SPACE = r"[ \t]*"
_ESCAPE = (
    r'\\["\\/bfnrt]|\\u(?:[0-9a-cA-CefEF][0-9a-fA-F]|[dD][0-7])[0-9a-fA-F]{2}'
    r"|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
)
_WHOLE = r"-?(?:0|[1-9][0-9]{0,17})"
_SCALARS = {
    "null": (pa.null(), "null"),
    "bool": (pa.bool_(), "true|false"),
    "int": (pa.int64(), _WHOLE),
    "float": (pa.float64(), _WHOLE + r"(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?"),
    "str": (pa.large_string(), rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"'),
}


class _Clash(Exception):
    """No one Arrow type holds both values."""


class Parser:
    def __init__(self, decoder: json.JSONDecoder) -> None:
        self._decoder = decoder
        self._shapes: list[Shape] = []
        """Those that the last block had, the commonest first."""
        self._options: tuple[str, Any] | None = None
        """For the last shape that was read."""

    def parse(self, block: Block) -> Piece | None:
        """None if Arrow can read none of it."""
        lines = lines_of(block.data)
        index, is_ascii = np.arange(len(lines)), block.data.isascii()
        self._shapes = self._shapes or self._learned([], lines, index)
        alike = len(self._shapes) == 1 and _are_objects(block.data, lines)
        if alike and (
            whole := self._columns(self._shapes[0], lines, index + block.first, is_ascii)
        ):
            return Piece(columns=[whole])
        groups, left = _grouped(self._shapes, lines)
        if len(left) > _SAMPLE // 4:
            shapes = self._learned([shape for shape, _ in groups], lines, left)
            groups, left = (groups, left) if shapes == self._shapes else _grouped(shapes, lines)
        self._shapes = [shape for shape, _ in groups]
        parts = [
            self._columns(shape, lines.take(at), at + block.first, is_ascii) for shape, at in groups
        ]
        if not parts or None in parts:
            return None
        others = zip((left + block.first).tolist(), self._records(lines, left), strict=True)
        return Piece([row for row in others if row[1] is not None], list(filter(None, parts)))

    def _records(self, lines: Array, chosen: Ints) -> list[Any]:
        raw = lines.view(pa.large_binary()).take(chosen).to_pylist()
        return [parse_line(line.decode(errors="surrogateescape"), self._decoder) for line in raw]

    def _learned(self, shapes: list[Shape], lines: Array, among: Ints) -> list[Shape]:
        # Not evenly spaced, or the sample could fall in step with types that take turns.
        chosen = np.random.default_rng(0).permutation(among)[:_SAMPLE]
        for record in self._records(lines, chosen):
            if isinstance(record, dict):
                with suppress(_Clash):
                    _include(shapes, _shape(record))
        return shapes

    def _columns(
        self, shape: Shape, lines: Array, position: Ints, is_ascii: bool
    ) -> Columns | None:
        data = bytes_of(lines)
        if self._options is None or self._options[0] != repr(shape):
            schema = pa.schema(_arrow_type(shape))
            own = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
            self._options = repr(shape), own
        try:
            if not is_ascii:
                lines.validate(full=True)
            table = arrow_json.read_json(
                pa.BufferReader(data),
                arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                self._options[1],
            )
            table.validate()
        except pa.ArrowException:
            return None
        if len(table) != len(lines):
            return None
        arrays = dict(zip(table.schema.names, map(single, table.columns), strict=True))
        return Columns(arrays, position, partial(self._records, lines), lines)


def _grouped(shapes: list[Shape], lines: Array) -> tuple[list[tuple[Shape, Ints]], Ints]:
    """Each shape that occurs, with its lines, the commonest first; and the other lines."""
    groups, left = [], np.arange(len(lines))
    for shape in shapes:
        # Arrow refuses a shape that is too large for a regular expression.
        with suppress(pa.ArrowInvalid):
            if (fits := matching(lines, f"{_SPACE}{_pattern(shape)}{_SPACE}\\r?\\n")).any():
                groups.append((shape, left[fits]))
                lines, left = lines.filter(~fits), left[~fits]
    return sorted(groups, key=lambda group: -len(group[1])), left


def _are_objects(data: bytes, lines: Array) -> bool:
    """Whether each line starts with `{` and ends with `}`. No object can then span two."""
    codes = np.frombuffer(data, np.uint8)
    edges = offsets_of(lines)
    if not (codes[edges[:-1]] == ord("{")).all():
        return False
    last = edges[1:] - 2
    return bool((codes[last - (codes[last] == ord("\r"))] == ord("}")).all())


def _include(shapes: list[Shape], shape: Shape) -> None:
    """Widens the first of the shapes that can be, or else adds one."""
    for at, known in enumerate(shapes):
        with suppress(_Clash):
            shapes[at] = _joined(known, shape)
            return
    if len(shapes) < _MOST_SHAPES:
        shapes.append(shape)


def _shape(value: Any, depth: int = 0) -> Shape:
    if value is None or depth == _DEEPEST:
        return "null"
    if isinstance(value, list):
        return [reduce(_joined, (_shape(item, depth + 1) for item in value), "null")]
    if isinstance(value, dict):
        names = [name for name in value if name.isprintable()][:_MOST_KEYS]
        return {name: _shape(value[name], depth + 1) for name in names}
    return "float" if isinstance(value, float) else type(value).__name__


def _joined(a: Shape, b: Shape) -> Shape:
    if a == b or "null" in (a, b):
        return b if a == "null" else a
    if isinstance(a, list) and isinstance(b, list):
        return [_joined(a[0], b[0])]
    if isinstance(a, dict) and isinstance(b, dict) and len(a | b) <= _MOST_KEYS:
        return {name: _joined(a.get(name, "null"), b.get(name, "null")) for name in a | b}
    if (a, b) in (("int", "float"), ("float", "int")):
        return "float"
    raise _Clash


def _arrow_type(shape: Shape) -> Any:
    if isinstance(shape, dict):
        return pa.struct([(name, _arrow_type(each)) for name, each in shape.items()])
    return pa.list_(_arrow_type(shape[0])) if isinstance(shape, list) else _SCALARS[shape][0]


def _pattern(shape: Shape) -> str:
    if isinstance(shape, str):
        return _SCALARS[shape][1]
    if isinstance(shape, list):
        return rf"\[{_separated(f'null|{_pattern(shape[0])}')}\]"
    pairs = [
        f"{_name(name)}{_SPACE}:{_SPACE}(?:null|{_pattern(each)})" for name, each in shape.items()
    ]
    return rf"\{{{_separated('|'.join(pairs)) if pairs else _SPACE}\}}"


def _name(name: str) -> str:
    spellings = {json.dumps(name), json.dumps(name, ensure_ascii=False)}
    return f"(?:{'|'.join(map(re.escape, sorted(spellings)))})"


def _separated(item: str) -> str:
    return f"{_SPACE}(?:(?:{item}){_SPACE}(?:,{_SPACE}(?:{item}){_SPACE})*)?"
