"""Opens sources: names each one, and chooses its path. No two of them make the same ids."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fyke.ingress.bookmarks import SESSION, Bookmark, Bookmarks, turn_to
from fyke.ingress.decoder import Decoder, Setting
from fyke.io.formats import open_source, open_stream
from fyke.io.records import Reader, Wanted
from fyke.io.sources import STDIN, Source, estimated_records, expanded
from fyke.io.streams import Stream
from fyke.model.errors import UsageError

ROW_LIMIT = 20_000
"""Up to about so many records, reading them in Python takes less time than importing Arrow."""
PIECE = 65_536
"""How many rows of a table are decoded together, unless the batches are larger."""


@dataclass(frozen=True, slots=True, eq=False)
class Stored:
    """A source of a run that is all there already."""

    source: Source
    bookmark: Bookmark
    content: Stream | Reader
    """A file can be opened again; anything else has one reader."""
    is_large: bool

    def columnar(self, decoder: Decoder) -> bool:
        return (decoder.reader.columnar or self.is_large) and not decoder.by_rows


class Opener:
    def __init__(self, setting: Setting, batch_size: int) -> None:
        self.setting = setting
        self.bookmarks = Bookmarks()
        self.piece = max(batch_size, PIECE)

    def opened(
        self, sources: Sequence[Source], reference: bool = False
    ) -> Iterator[tuple[Decoder, bool]]:
        """Reference facts or a session's tables, each opened when its turn comes, and whether to
        read it in columns."""
        catalogue, sources = self.setting.catalogue, expanded(sources)
        for source in sources:
            catalogue.check(source.type)
            kind = catalogue.types.get(source.type or "")
            if reference and kind and kind.timing and not kind.timing.clocked:
                raise UsageError(
                    f"{source.type} is an event type, and reference facts have no time; give it "
                    "as input (-i) instead"
                )
            if source.url is not None:
                raise UsageError(
                    f"{name_of(source)} is a live source, and only the input of a run can be one; "
                    "give it with -i, or to RuleSet.run"
                )
        for source, is_large in zip(sources, are_large(sources), strict=True):
            name = name_of(source)
            reader = open_source(source, name, self.wanted(source.type), self.piece)
            decoder = Decoder(
                self.setting,
                reader,
                name,
                self.bookmarks.label(name) if reference else SESSION,
                source.type,
                reference=reference,
                entry=source.entry,
                bearer=source.token,
            )
            yield decoder, (reader.columnar or is_large) and not decoder.by_rows

    def stored(self, source: Source, is_large: bool) -> Stored:
        """Its bookmark tells whether any of it is left to read."""
        name = name_of(source)
        mark = self.bookmarks.claim(place_of(source), source.type, name)
        if source.path is None:
            mark.count_on()
            reader = open_source(source, name, self.wanted(source.type), self.piece)
            return Stored(source, mark, reader, is_large)
        stream = Stream(source.path)
        with stream.failing_clearly(), stream.opened() as file:
            turn_to(mark, file, name, stream.size or 0)
        return Stored(source, mark, stream, is_large)

    def open(self, stored: Stored) -> Decoder:
        source, reader, mark = stored.source, stored.content, stored.bookmark
        if isinstance(reader, Stream):
            reader = open_stream(reader, self.wanted(source.type), self.piece)
            reader.skip_to(mark.position - mark.offset)
        return self.decoder(source, reader, name_of(source), mark)

    def decoder(self, source: Source, reader: Reader, name: str, mark: Bookmark) -> Decoder:
        decoder = Decoder(
            self.setting,
            reader,
            name,
            mark.label,
            source.type,
            offset=mark.offset,
            entry=source.entry,
            bearer=source.token,
        )
        decoder.spelling.recall(mark.spelling)
        mark.producer = source.producer or mark.producer
        if decoder.echoes is not None:
            mark.echoes.forget_after(mark.position)
            decoder.echoes = mark.echoes
        return decoder

    def wanted(self, name: str | None) -> Wanted:
        return self.setting.catalogue.wanted(name, self.setting.guard)


def are_large(sources: Sequence[Source]) -> list[bool]:
    """Whether each is worth reading in columns."""
    sizes = [estimated_records(source) for source in sources]
    in_files = sum(size or 0 for size, each in zip(sizes, sources, strict=True) if each.path)
    return [
        in_files > ROW_LIMIT if source.path else size is None
        for source, size in zip(sources, sizes, strict=True)
    ]


def name_of(source: Source) -> str:
    """As rejects and errors have it."""
    if source.url is not None:
        from fyke.io.transports import shown

        return shown(source.url)
    return "stdin" if source.path == STDIN else source.path or source.type or "rows"


def place_of(source: Source) -> str:
    """As its bookmark has it."""
    path = source.path
    return name_of(source) if path is None else path if path == STDIN else os.path.abspath(path)
