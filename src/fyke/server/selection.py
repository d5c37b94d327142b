"""Picks a reader's records out of a journal, by their bytes: none is parsed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fyke.io.writers.row_text import quoted
from fyke.server.journal import View
from fyke.server.segments import Chunk

_RULE = b', "@rule": '
"""Its first place in a result is in the envelope, since quotes are escaped inside a text."""
_MOST_BYTES = 1 << 20


class Line(NamedTuple):
    cursor: int
    """The one after it."""
    rule_set: str
    """Empty for the reject of a producer."""
    text: bytes

    def with_cursor(self) -> bytes:
        rule_set = quoted(self.rule_set) if self.rule_set else "null"
        more = f', "@cursor": {self.cursor}, "@rule_set": {rule_set}}}'
        return self.text[:-1] + _bytes(more)


class Page(NamedTuple):
    lines: list[Line]
    cursor: int
    matched: int


class Selection:
    def __init__(
        self,
        key: str,
        values: Sequence[str] = (),
        rules: Sequence[str] = (),
        rule_sets: Sequence[str] = (),
        contains: str = "",
    ) -> None:
        """`key` is the first of every record, and must have one of the `values`, if any."""
        self._starts = tuple(_bytes(f"{{{quoted(key)}: {quoted(each)}") for each in values)
        self._rules = tuple(_RULE + _bytes(quoted(each)) for each in rules)
        self._rule_sets, self._part = rule_sets, _bytes(contains)
        self._takes_all = not (values or rules or contains)

    def first(self, view: View, after: int, limit: int | None = None) -> Page:
        lines: list[Line] = []
        size = 0
        for chunk in view.chunks:
            for line in self._lines(chunk, after):
                lines.append(line)
                size += len(line.text)
                if limit and (len(lines) == limit or size > _MOST_BYTES):
                    return Page(lines, line.cursor, len(lines))
        return Page(lines, view.chunks[-1].end if view.chunks else view.end, len(lines))

    def last(self, view: View, after: int, count: int) -> Page:
        lines: list[Line] = []
        matched = size = 0
        for chunk in reversed(view.chunks):
            is_full = len(lines) >= count or size > _MOST_BYTES
            if is_full and self._takes_all:
                matched += (chunk.end - max(after, chunk.first)) * self._may_have(chunk)
                continue
            own = list(self._lines(chunk, after))
            matched += len(own)
            if not is_full:
                lines += reversed(own)
                size += sum(len(each.text) for each in own)
        return Page(lines[:count][::-1], view.end, matched)

    def _may_have(self, chunk: Chunk) -> bool:
        needed: Iterable[tuple[bytes, ...]] = filter(None, (self._starts, self._rules))
        return (
            (not self._rule_sets or chunk.rule_set in self._rule_sets)
            and self._part in chunk.data
            and all(any(each in chunk.data for each in options) for options in needed)
        )

    def _lines(self, chunk: Chunk, after: int) -> Iterator[Line]:
        if not self._may_have(chunk):
            return
        first = max(after, chunk.first)
        for cursor, text in enumerate(chunk.data.split(b"\n")[first - chunk.first : -1], first + 1):
            if self._takes_all or self._fits(text):
                yield Line(cursor, chunk.rule_set, text)

    def _fits(self, text: bytes) -> bool:
        return (
            (not self._starts or text.startswith(self._starts))
            and (not self._rules or text.startswith(self._rules, text.find(_RULE)))
            and self._part in text
        )


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
