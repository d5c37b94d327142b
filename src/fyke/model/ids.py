"""The ids of derived facts, and the byte encoding of values that they are hashed from.

docs/semantics.md gives the layout. Users store these ids, so it must never change.
"""

import struct
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from hashlib import blake2b

from fyke.model.caches import Recent
from fyke.model.steps import Fact
from fyke.model.times import MICROSECOND, to_datetime, to_micros
from fyke.model.types import Value
from fyke.model.values import DECIMAL_PLACES, EXACT, fit_decimal

_SIZED = struct.Struct("<cI")
_WORD = struct.Struct("<cq")
_REAL = struct.Struct("<cd")
_STAMP = struct.Struct("<qq")
_NAN = b"d" + struct.pack("<Q", 0x7FF8 << 48)


def _text(value: str) -> bytes:
    data = value.encode()
    return _SIZED.pack(b"s", len(data)) + data


def _decimal(value: Decimal) -> bytes:
    return b"c" + int(value.scaleb(DECIMAL_PLACES, EXACT)).to_bytes(16, "little", signed=True)


def _record(value: dict[str, Value]) -> bytes:
    members = b"".join(_text(name) + encode(value[name]) for name in sorted(value))
    return _SIZED.pack(b"r", len(value)) + members


_ENCODERS: dict[type, Callable[[Value], bytes]] = {
    type(None): lambda value: b"n",
    bool: lambda value: b"b\1" if value else b"b\0",
    int: lambda value: _WORD.pack(b"i", value),
    float: lambda value: _REAL.pack(b"d", value + 0.0) if value == value else _NAN,
    Decimal: _decimal,
    str: _text,
    bytes: lambda value: _SIZED.pack(b"y", len(value)) + value,
    datetime: lambda value: _WORD.pack(b"t", to_micros(value)),
    timedelta: lambda value: _WORD.pack(b"u", value // MICROSECOND),
    list: lambda value: _SIZED.pack(b"l", len(value)) + b"".join(map(encode, value)),
    dict: _record,
}


def encode(value: Value) -> bytes:
    """A tag byte, then the value. There is one zero and one NaN."""
    return _ENCODERS[type(value)](value)


def pack(value: Value) -> bytes:
    """As `encode`, but `decode` gives back the sign of a zero and the order of a dict's keys."""
    if type(value) is float and value == 0:
        return _REAL.pack(b"d", value)
    if type(value) is list:
        return _SIZED.pack(b"l", len(value)) + b"".join(map(pack, value))
    if type(value) is dict:
        members = b"".join(_text(name) + pack(each) for name, each in value.items())
        return _SIZED.pack(b"r", len(value)) + members
    return encode(value)


def decode(data: bytes) -> Value:
    return _decode(data, 0)[0]


def _decode(data: bytes, at: int) -> tuple[Value, int]:
    tag = data[at : at + 1]
    if tag == b"n":
        return None, at + 1
    if tag == b"b":
        return bool(data[at + 1]), at + 2
    if tag == b"d":
        return _REAL.unpack_from(data, at)[1], at + 9
    if tag == b"c":
        units = int.from_bytes(data[at + 1 : at + 17], "little", signed=True)
        return fit_decimal(Decimal(units).scaleb(-DECIMAL_PLACES, EXACT)), at + 17
    if tag in b"itu":
        word = _WORD.unpack_from(data, at)[1]
        value = word if tag == b"i" else to_datetime(word) if tag == b"t" else MICROSECOND * word
        return value, at + 9
    size, at = _SIZED.unpack_from(data, at)[1], at + 5
    if tag in b"sy":
        return data[at : at + size].decode() if tag == b"s" else data[at : at + size], at + size
    items = []
    for _ in range(size if tag == b"l" else 2 * size):
        item, at = _decode(data, at)
        items.append(item)
    return items if tag == b"l" else dict(zip(items[::2], items[1::2], strict=True)), at


def consequence_tag(rule: str, position: int, type_name: str) -> bytes:
    """Sixteen bytes that stand for one consequence of one rule. A call has the empty type name."""
    return blake2b(encode([rule, position, type_name]), digest_size=16).digest()


def derived_id(tag: bytes, causes: Iterable[Fact | None], values: Iterable[Value]) -> str:
    """`causes` are the joined facts, then each window's oldest member or None, in rule order."""
    parts = [tag]
    for cause in causes:
        parts.append(
            b"n" if cause is None else _text(cause.id) + _STAMP.pack(cause.version, cause.end or 0)
        )
    parts.extend(map(encode, values))
    return blake2b(b"".join(parts), digest_size=16).hexdigest()


_encoded = Recent(encode, 16_384)


def numberer(tag: bytes) -> Callable[..., str]:
    """Gives `derived_id` with no causes, but quicker: of cells, a number, and encoded values."""
    begun, first = blake2b(tag, digest_size=16).copy, encode(1)

    def id_of(cells: Iterable[str | bool | None], number: int, rest: bytes = b"") -> str:
        digest, data = begun(), b""
        for cell in cells:
            data += _encoded[cell]
        digest.update(data + (first if number == 1 else _WORD.pack(b"i", number)) + rest)
        return digest.hexdigest()

    return id_of


def set_member_id(
    type_name: str, start: int | None, end: int | None, values: Sequence[Value]
) -> str:
    """The id of a fact of a recursive type. `start` and `end` are None unless it is an event."""
    return blake2b(encode([type_name, start, end, *values]), digest_size=16).hexdigest()
