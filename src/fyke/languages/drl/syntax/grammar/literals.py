"""Numbers, strings and durations."""

import math
import re
from decimal import Decimal

from fyke.languages.drl.syntax.expressions import Literal, LiteralKind
from fyke.languages.drl.syntax.grammar.cursor import Cursor
from fyke.languages.drl.syntax.grammar.tokens import NUMBER, STRING

_WHOLE = re.compile(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9][0-9]*)([lLI]?)")
_REAL = re.compile(r"((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?)([fFdDB]?)")
_ESCAPE = re.compile(r"\\(u+[0-9a-fA-F]{4}|[0-3][0-7]{2}|[0-7]{1,2}|.)", re.DOTALL)
_ESCAPED = dict(zip("btnfrs\"'\\", "\b\t\n\f\r \"'\\", strict=True))
_UNITS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1, "": 1}
_PART = re.compile(r"([0-9]{1,18})\s*(ms|[dhms]|$)\s*")
_LONGEST_NUMBER = 1000


def number(c: Cursor) -> Literal:
    """With its minus sign, without which the least long could not be written."""
    first = c.at
    sign = "-" if c.accept("-") else ""
    text = c.take().replace("_", "")
    if len(text) > _LONGEST_NUMBER:
        raise c.error("this number is too long", first)
    if whole := _WHOLE.fullmatch(text):
        value, kind = _whole(sign, *whole.groups())
        if kind != "BigInteger" and not -(2**63) <= value < 2**63:
            raise c.error("this number is too large for a long", first)
        return Literal(value, kind, place=c.since(first))
    real = _REAL.fullmatch(text)
    if not real or text.isdigit():
        raise c.error(f"{text!r} is not a number", first)
    if real[2] == "B":
        return Literal(Decimal(sign + real[1]), "BigDecimal", place=c.since(first))
    if math.isinf(float(real[1])):
        raise c.error("this number is too large for a double", first)
    kind = "float" if real[2] in ("f", "F") else "double"
    return Literal(float(sign + real[1]), kind, place=c.since(first))


def _whole(sign: str, digits: str, suffix: str) -> tuple[int, LiteralKind]:
    value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    bits = 64 if suffix else 32
    if digits[0] == "0" and suffix != "I" and value.bit_length() == bits:
        value -= 1 << bits  # other bases spell the bits, the sign among them
    value = -value if sign else value
    if suffix == "I":
        return value, "BigInteger"
    return value, "long" if suffix or not -(2**31) <= value < 2**31 else "int"


def string(c: Cursor, what: str = "a string") -> str:
    """An unknown escape keeps its backslash, as regular expressions in old rule files need."""
    if c.kind != STRING:
        raise c.expected(what)
    if c.token == '""' and c.source.text.startswith('"""', c.starts[c.at]):
        raise c.error("text blocks are not supported: join strings with +")
    text = c.take()[1:-1]
    if "\\" not in text:
        return text
    halves = _ESCAPE.sub(_unescaped, text).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")


def _unescaped(found: re.Match[str]) -> str:
    code = found[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[-4:], 16)) if len(code) > 1 else _ESCAPED.get(code, found[0])


def milliseconds(text: str) -> int | None:
    """The length of `1h30m`, `-5s` or a bare `250`; None if the text is no duration."""
    text = text.strip().strip('"').lower()
    digits = text.removeprefix("-") if text.startswith("-") else text.removeprefix("+")
    if not digits or _PART.sub("", digits):
        return None
    total = sum(int(count) * _UNITS[unit] for count, unit in _PART.findall(digits))
    return -total if text.startswith("-") else total


def duration(c: Cursor, spaced: bool = True) -> int:
    """In milliseconds. Unless `spaced`, a second number is not a part of it, as in `1m 30s`."""
    first = c.at
    text = c.take() if c.token in ("-", "+") else ""
    if c.kind not in (NUMBER, STRING):
        raise c.expected("a duration, such as 1m30s")
    text += c.take()
    while (spaced and c.kind == NUMBER) or c.token in _UNITS.keys() - {""}:
        text += " " + c.take()
    length = milliseconds(text)
    if length is None:
        raise c.error(
            f"{text!r} is not a duration: use whole d, h, m, s and ms, as in 1m30s", first
        )
    return length
