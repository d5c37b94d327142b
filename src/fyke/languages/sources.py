"""The text of a rule file, and places in it. Every file decodes to something.

A place keeps only offsets; lines and columns are worked out when somebody asks for them.
"""

import re
from bisect import bisect_right
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from fyke.languages.texts import keep_lines
from fyke.model.encodings import wide_encoding
from fyke.model.errors import Span


class Source:
    """A file's name and its text, in which every line ends with a line feed."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def span(self, start: int, stop: int) -> Span:
        """Where `text[start:stop]` is. The width stops at the end of its first line."""
        line = bisect_right(self._line_starts, start)
        line_end = self.text.find("\n", start, stop)
        width = (stop if line_end < 0 else line_end) - start
        return Span(self.file, line, start - self._line_starts[line - 1] + 1, width)


class Place(NamedTuple):
    source: Source
    start: int
    stop: int

    @property
    def span(self) -> Span:
        return self.source.span(self.start, self.stop)


def decoded(data: bytes) -> str:
    """UTF-8, -16 or -32; else GB 2312 if it looks like that; else Windows-1252, line by line."""
    if wide := wide_encoding(data):
        return data.decode(wide, "replace")
    with suppress(UnicodeDecodeError):
        return data.decode()
    # Western text hardly ever has four accented letters in a row, and all the others in pairs.
    if re.search(rb"[\xa1-\xfe]{4}", data):
        with suppress(UnicodeDecodeError):
            return data.decode("gb2312")
    return "".join(map(_legacy, data.splitlines(keepends=True)))


def _legacy(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", "replace")


def source_of(text: str, file: str) -> Source:
    """Also leaves the lines where `Span.excerpt` looks, which could not decode them itself."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    printable = re.sub(r"[\0-\t\v-\x1f\x7f-\x9f]", " ", text)
    keep_lines(file, printable.split("\n"))
    return Source(file, text)
