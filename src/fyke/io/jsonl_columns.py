"""Parses a block of JSON Lines with Arrow, which gets only the lines of one known shape.

Arrow gives up on a whole block at one odd value. So the shape is learned from a few lines, and if
the block does not all have it, a regular expression picks out the lines that do.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from fyke.columns.arrays import Array, Ints, Mask
from fyke.io.jsonl import parse_line
from fyke.io.lines import bytes_of, lines_of, matching, single
from fyke.io.records import Columns, Piece
from fyke.io.text import Block

Shape: TypeAlias = Any
"""The name of a scalar kind, a list of one shape, or a dict of shapes."""

_SAMPLE, _MOST_KEYS, _DEEPEST = 32, 200, 6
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


class Parser:
    def __init__(self, decoder: json.JSONDecoder) -> None:
        self._decoder = decoder
        self._examples: list[dict[str, Any]] = []

    def parse(self, block: Block) -> Piece | None:
        """None if Arrow can read none of it."""
        lines = lines_of(block.data)
        index = np.arange(len(lines))
        if not self._examples:
            self._learn(lines, index)
        table = self._table(lines) if _are_objects(block.data, lines) else None
        rows = []
        if table is None:
            fits = self._fitting(lines)
            if (~fits).sum() > _SAMPLE:
                self._learn(lines, index[~fits])
                fits = self._fitting(lines)
            others = zip(index[~fits].tolist(), self._records(lines, index[~fits]), strict=True)
            rows = [(block.first + at, record) for at, record in others if record is not None]
            lines, index = lines.filter(fits), index[fits]
            if (table := self._table(lines)) is None:
                return None
        arrays = {name: single(table[name]) for name in table.column_names}
        columns = Columns(arrays, index + block.first, lambda at: self._records(lines, at), lines)
        return Piece(rows, [columns])

    def _records(self, lines: Array, chosen: Ints) -> list[Any]:
        raw = lines.view(pa.large_binary()).take(chosen).to_pylist()
        return [parse_line(line.decode(errors="surrogateescape"), self._decoder) for line in raw]

    def _learn(self, lines: Array, among: Ints) -> None:
        # Not evenly spaced, or the sample could fall in step with types that take turns.
        chosen = np.random.default_rng(0).permutation(among)[:_SAMPLE]
        found = [each for each in self._records(lines, chosen) if isinstance(each, dict)]
        self._examples = self._examples[: 8 * _SAMPLE] + found

    def _fitting(self, lines: Array) -> Mask:
        pattern = f"{_SPACE}{_pattern(_shape(self._examples))}{_SPACE}\\r?\\n"
        try:
            return matching(lines, pattern) & bool(self._examples)
        except pa.ArrowInvalid:  # The shape is too large for a regular expression.
            return np.zeros(len(lines), bool)

    def _table(self, lines: Array) -> Any:
        data = bytes_of(lines)
        if not self._examples or not data:
            return None
        schema = pa.schema(_arrow_type(_shape(self._examples)))
        try:
            lines.validate(full=True)
            table = arrow_json.read_json(
                pa.BufferReader(data),
                arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
            )
            table.validate()
        except pa.ArrowException:
            return None
        return table if len(table) == len(lines) else None


def _are_objects(data: bytes, lines: Array) -> bool:
    """Whether each line starts with `{` and ends with `}`. No object can then span two."""
    codes = np.frombuffer(data, np.uint8)
    edges = np.frombuffer(lines.buffers()[1], np.int64)
    if not (codes[edges[:-1]] == ord("{")).all():
        return False
    last = edges[1:] - 2
    return bool((codes[last - (codes[last] == ord("\r"))] == ord("}")).all())


def _shape(values: Iterable[Any], depth: int = 0) -> Shape:
    """The shape that most of the values have."""
    present = [value for value in values if value is not None]
    kinds = Counter("float" if isinstance(v, float) else type(v).__name__ for v in present)
    if "float" in kinds:
        kinds["float"] += kinds.pop("int", 0)
    kind = kinds.most_common(1)[0][0] if kinds and depth < _DEEPEST else "null"
    if kind == "list":
        return [_shape((item for v in present if isinstance(v, list) for item in v), depth + 1)]
    if kind != "dict":
        return kind
    members: dict[str, list[Any]] = defaultdict(list)
    for name, member in (item for v in present if isinstance(v, dict) for item in v.items()):
        if name.isprintable() and (name in members or len(members) < _MOST_KEYS):
            members[name].append(member)
    return {name: _shape(each, depth + 1) for name, each in members.items()}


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
