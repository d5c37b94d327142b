"""From the bytes of a rule file to its text. Every file decodes to something."""

import linecache
import re
from contextlib import suppress

from fyke.languages.drl.syntax.source import Source
from fyke.model.encodings import wide_encoding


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
    linecache.cache[file] = (len(text), None, printable.split("\n"), file)
    return Source(file, text)
