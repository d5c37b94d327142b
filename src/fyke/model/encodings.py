"""Tells UTF-16 and UTF-32 from their first bytes, for rule files and input alike."""

import codecs

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNMARKED = {b"\1\0\1\0": "utf-16-le", b"\0\1\0\1": "utf-16-be"}
"""By which of the first bytes are not zero."""


def wide_encoding(head: bytes) -> str | None:
    """None if the text is in neither. It takes the first four bytes to tell."""
    marked = (name for mark, name in _MARKS if head.startswith(mark))
    return next(marked, None) or _UNMARKED.get(bytes(map(bool, head[:4])))
