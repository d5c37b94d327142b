"""From the bytes of a rule file to its text. Every file decodes to something."""

import codecs
import linecache
import re
from contextlib import suppress

from fyke.languages.drl.syntax.source import Source

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNMARKED = {b"\1\0\1\0": "utf-16-le", b"\0\1\0\1": "utf-16-be"}
"""By which of the first bytes are not zero."""


def decoded(data: bytes) -> str:
    """UTF-8, -16 or -32; else GB 2312 if it looks like that; else Windows-1252, line by line."""
    marked = [name for mark, name in _MARKS if data.startswith(mark)]
    if wide := marked[0] if marked else _UNMARKED.get(bytes(map(bool, data[:4]))):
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
