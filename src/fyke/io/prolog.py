"""Reads the two kinds of Prolog data that ETALIS has: `.stream` events and `.db` facts.

A record's position is the line that its term starts on. A broken term harms no other.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from fyke.io.records import Piece, Row, Unreadable, too_long
from fyke.io.text import Block, TextReader
from fyke.languages.etalis.prolog import is_control
from fyke.languages.etalis.syntax.data import (
    duration_of,
    fields_of,
    micros_of,
    text_of,
    unwrapped,
    value_of,
)
from fyke.languages.etalis.syntax.reader import read_terms
from fyke.languages.etalis.syntax.terms import LIST, Struct, Term, refusal
from fyke.languages.sources import Source
from fyke.model.errors import RuleError
from fyke.model.steps import positional_id
from fyke.model.times import LATEST, to_datetime
from fyke.model.values import value_key

_LONGEST = 1 << 24
"""Text that goes on longer than this with no full stop is given up on."""

_REMEMBERED = 1_000_000
"""`rev` finds at least this many of the newest events, and at most twice as many."""

_CLAUSES = re.compile(
    r"""(?> (?> [^.%/'"]++ | %[^\n]*+ | /\*.*?(?:\*/|\Z) | / | \.(?![\s%])
              | '(?>[^'\\\n]|\\.)*+'? | "(?>[^"\\\n]|\\.)*+"? )*+ \. )*+""",
    re.VERBOSE | re.DOTALL,
)
"""Text up to its last full stop that is in no comment or quotes. A block may end inside a term."""


class _TermReader(TextReader):
    def _parse(self, blocks: Iterator[Block], columns_from: int | None) -> Iterator[Piece]:
        records = self._records()
        line, rest = 1, ""
        for block in blocks:
            text = rest + block.repaired().data.decode()
            whole = _CLAUSES.match(text) if block.data else None
            cut = whole.end() if whole else 0
            cut = len(text) if len(text) - cut > _LONGEST else cut
            yield Piece(_rows(text[:cut], line, records, self._wanted.longest))
            line, rest = line + text.count("\n", 0, cut), text[cut:]
        yield Piece(_rows(rest, line, records, self._wanted.longest))

    def _records(self) -> "_Facts | _Events":
        raise NotImplementedError


def _rows(text: str, line: int, records: "_Facts | _Events", longest: int | None) -> list[Row]:
    rows: list[Row] = []
    counted = 0
    for place, term in read_terms(Source("", text)):
        line, counted = line + text.count("\n", counted, place.start), place.start
        if longest is not None and place.stop - place.start > longest:
            rows.append((line, Unreadable(too_long("term", longest), None)))
            continue
        record: object
        try:
            if isinstance(term, RuleError):
                raise term
            record = records.of(term, line)
        except RuleError as error:
            at = f"line {line + error.span.line - place.span.line}, column {error.span.column}"
            record = Unreadable(f"{at}: {error.message}", text[place.start : place.stop][:2000])
        rows += [(line, record)] if record else []
    return rows


def _record(term: Term) -> dict[str, Any]:
    if not isinstance(term, Struct) or term.name == LIST or is_control(term):
        raise refusal(term, "a name is needed here, as in tick(ibm, 10)")
    return {"@type": term.name, **fields_of(tuple(map(value_of, term.args)))}


class _Facts:
    def of(self, term: Term, line: int) -> dict[str, Any] | None:
        match unwrapped(term):
            case Struct(":-", (Struct("dynamic"),)):
                return None
            case Struct(":-" | "<-") as rule:
                raise refusal(rule, "only facts can be given as data; move this to a .event file")
            case fact:
                return {**_record(fact), "@id": text_of(fact)}


class _Events:
    def __init__(self, source: str) -> None:
        self._source = source
        self._next = 0
        """When an event with no time of its own comes."""
        self._line = self._on_line = 0
        self._ids: dict[Hashable, list[str]] = defaultdict(list)
        """Those of the newest events, by value, for `rev`."""
        self._older_ids: dict[Hashable, list[str]] = {}
        self._count = 0

    def of(self, term: Term, line: int) -> dict[str, Any] | None:
        match term:
            case Struct("sleep", (seconds,)):
                self._next += duration_of(seconds)
                return None
            case Struct("event", (Struct("rev", (event,)), *times)) if len(times) < 2:
                record = _record(event)
                key = value_key(record)
                if not (ids := self._ids.get(key) or self._older_ids.get(key)):
                    where = f"among the {_REMEMBERED:,} events above this"
                    raise refusal(event, f"there is no {text_of(event)} to retract {where}")
                return {"@op": "-", "@type": record["@type"], "@id": ids.pop()}
            case Struct("event", (event,)):
                if self._next > LATEST:
                    raise refusal(event, "this would come after the year 9999; sleep less")
                return self._event(event, self._next, self._next, line)
            case Struct("event", (event, Struct("[]", (start, end)))):
                return self._event(event, _instant(start), _instant(end), line)
        raise refusal(term, "a stream holds event(a(1)), event(a(1), [T1, T2]) and sleep(Seconds)")

    def _event(self, event: Term, start: int, end: int, line: int) -> dict[str, Any]:
        record = _record(event)
        self._line, self._on_line = line, self._on_line + 1 if line == self._line else 1
        id = positional_id(self._source, line) + (f".{self._on_line}" if self._on_line > 1 else "")
        self._ids[value_key(record)].append(id)
        self._next, self._count = end + 1, self._count + 1
        if self._count % _REMEMBERED == 0:
            self._older_ids, self._ids = self._ids, defaultdict(list)
        return {**record, "@id": id, "@start": to_datetime(start), "@end": to_datetime(end)}


def _instant(term: Term) -> int:
    try:
        return micros_of(value_of(term))
    except ValueError as error:
        raise refusal(term, str(error)) from None


class StreamReader(_TermReader):
    def _records(self) -> _Events:
        return _Events(self._stream.name)


class DatabaseReader(_TermReader):
    def _records(self) -> _Facts:
        return _Facts()
