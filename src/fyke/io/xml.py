"""Reads XML: decides which elements are the records, and numbers them by their lines."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from fyke.io.records import PIECE_ROWS, Piece, Reader, Row, Unreadable, Wanted, plain_name
from fyke.io.streams import Stream
from fyke.io.xml_elements import Elements
from fyke.io.xml_names import key_of
from fyke.io.xml_records import OWN, declared_type, record_of
from fyke.languages.xml.safety import BadXml, local_name
from fyke.model.errors import UsageError

_SURVEYED = 1 << 18
"""So many bytes of a file show whether the root's children are its records."""


class XmlReader(Reader):
    unit = "bytes"

    def __init__(self, stream: Stream, chunks: Iterator[bytes], wanted: Wanted) -> None:
        self._stream, self._chunks, self._wanted = stream, chunks, wanted
        self.live, self.total = stream.live, stream.size
        if wanted.types and not wanted.record and not self.live:
            self._check_children()

    def want(self, wanted: Wanted) -> None:
        self._wanted = wanted

    def pieces(self, columnar: bool) -> Iterator[Piece]:
        rows: list[Row] = []
        for row in self._rows(self._chunks):
            rows += [row] if row else []
            if row is None or len(rows) == PIECE_ROWS:
                self.done = self._stream.done
                yield Piece(rows)
                rows = []
        yield Piece(rows)

    def preview(self) -> Iterator[Row]:
        return filter(None, () if self.live else self._rows(self._stream.chunks(counted=False)))

    def _rows(self, chunks: Iterator[bytes]) -> Iterator[Row | None]:
        elements, position, first = Elements(chunks, self._wanted), 0, None
        try:
            for found in elements.records(self._is_record):
                if found is None:
                    yield None
                    continue
                line, record = found
                if not isinstance(record, Unreadable):
                    name = local_name(record.tag)
                    record = record_of(record, line, self._wanted)
                    if self._wanted.type and not self._wanted.record and "@type" not in record:
                        first = first or name
                        record = record if name == first else _stranger(name, first, record)
                # Positions make ids, so records that share a line cannot share its number.
                position = max(line, position + 1)
                yield position, record
        except BadXml as error:
            raise UsageError(f"{self._stream.name}:{error.line}: {error}") from None
        if not position and elements.passed:
            absent = " or ".join(f"<{each}>" for each in self._wanted.record)
            raise self._choose(f"has no element {absent}", elements.passed)

    def _is_record(self, element: Any, depth: int) -> bool:
        if self._wanted.record:
            return local_name(element.tag) in self._wanted.record
        return depth == 1 or _is_typed(element, self._wanted)

    def _check_children(self) -> None:
        """Raises UsageError unless the root's children are plainly the records."""
        wanted = self._wanted
        untyped, typed, fitting = set[str](), set[str](), set[str]()

        level = 1  # That of the would-be records.

        def note(element: Any, depth: int) -> bool:
            nonlocal level
            if not depth and _is_typed(element, wanted) and not _has_envelope(element):
                level = 0  # <Rates> may be a record of that type, or only hold them.
            elif depth <= level and _is_typed(element, wanted):
                typed.add(element.tag)
                if not _has_envelope(element):
                    untyped.add(local_name(element.tag))
                return True
            if depth == level:
                untyped.add(local_name(element.tag))
            names = {level: element.keys(), level + 1: [element.tag]}.get(depth, [])
            fitting.update({plain_name(key_of(each)) for each in names} & {*wanted.names, "type"})
            return False

        head = next(filter(None, self._stream.chunks(counted=False)), b"")[:_SURVEYED]
        elements = Elements(iter([head]), wanted)
        with suppress(BadXml):  # The fault is the cut's, or reading will come to it.
            list(elements.records(note))
        if typed and (wanted.type is None or len(untyped) <= 1):
            return
        if len(untyped) > 1 or (untyped and wanted.names and not fitting and elements.passed):
            candidates = Counter(dict.fromkeys(sorted(untyped), 0))
            candidates.update(elements.passed)
            raise self._choose("does not show which elements are its records", candidates)

    def _choose(self, problem: str, candidates: Counter[str]) -> UsageError:
        names = [name for name, _ in candidates.most_common(8)]
        return UsageError(
            f"{self._stream.name} {problem}; name one with --record (record=), as in --record "
            f"{names[0]}. It has {', '.join(f'<{name}>' for name in names)}"
        )


def parse_message(data: bytes, wanted: Wanted) -> dict[str, object] | Unreadable:
    """A document that is one record: its root, or the one element that `--record` names."""

    def is_record(element: Any, depth: int) -> bool:
        return not wanted.record or local_name(element.tag) in wanted.record

    found = filter(None, Elements(iter([data]), wanted).records(is_record))
    try:
        records = [
            element if isinstance(element, Unreadable) else record_of(element, line, wanted)
            for line, element in islice(found, 2)
        ]
        if len(records) == 1:
            return records[0]
        problem = f"the message has {'several records' if records else 'no record'}; send one"
    except BadXml as error:
        problem = f"line {error.line}: {error}"
    return Unreadable(problem, data.decode(errors="replace"))


def _has_envelope(element: Any) -> bool:
    return any(name.startswith(OWN) for name in element.attrib)


def _is_typed(element: Any, wanted: Wanted) -> bool:
    return _has_envelope(element) or declared_type(element.tag, wanted.types) is not None


def _stranger(name: str, first: str, record: Any) -> Unreadable:
    problem = f"<{name}> stands among <{first}> records; choose between them with --record"
    return record if isinstance(record, Unreadable) else Unreadable(problem, record)
