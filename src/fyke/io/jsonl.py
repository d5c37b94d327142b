"""Reads JSON Lines. Each line stands alone, so a broken one harms no other."""

import json
from collections.abc import Iterator
from typing import Any

from fyke.io.records import Piece, Row, Unreadable, Wanted
from fyke.io.text import Block, TextReader


class Spelled(float):
    """A JSON number that still has all its digits, for a decimal field."""

    text: str


def _spelled(text: str) -> Spelled:
    number = Spelled(text)
    number.text = text
    return number


EXACT_JSON, _JSON = json.JSONDecoder(parse_float=_spelled), json.JSONDecoder()


def json_decoder(wanted: Wanted) -> json.JSONDecoder:
    return EXACT_JSON if wanted.exact else _JSON


def parse_line(line: str, decoder: json.JSONDecoder) -> Any:
    """A dict, an `Unreadable`, or None for a blank line."""
    if not (text := line.strip().lstrip("\ufeff")):
        return None
    try:
        if not text.isascii():
            text.encode()
        return as_record(decoder.decode(text), text)
    except UnicodeEncodeError:
        shown = text.encode(errors="surrogateescape").decode(errors="replace")
        return Unreadable("the line is not in UTF-8, as JSON must be; save it as UTF-8", shown)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    except (ValueError, RecursionError):
        problem = "a number is too long or the nesting is too deep"
    return Unreadable(f"the line is not JSON: {problem}; write one whole object on each line", text)


def as_record(value: object, text: object) -> Any:
    if isinstance(value, dict):
        return value
    return Unreadable('a record must be a JSON object, such as {"name": "value"}', text)


class JsonLinesReader(TextReader):
    by_lines = can_read_ahead = True

    def _parse(self, blocks: Iterator[Block], columns_from: int | None) -> Iterator[Piece]:
        decoder, parser = json_decoder(self._wanted), None
        for block in blocks:
            if (wanted := json_decoder(self._wanted)) is not decoder:  # The rules were replaced.
                decoder, parser = wanted, None
            piece = None
            if columns_from is not None and len(block.data) >= columns_from:
                from fyke.io.jsonl_columns import Parser

                parser = parser or Parser(decoder)
                piece = parser.parse(block)
            yield piece or Piece(_rows(block, decoder))


def _rows(block: Block, decoder: json.JSONDecoder) -> list[Row]:
    records = (parse_line(line, decoder) for line in block.lines())
    return [row for row in enumerate(records, block.first) if row[1] is not None]
