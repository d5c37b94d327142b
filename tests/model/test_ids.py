"""Users store ids. The bytes here are spelled out from docs/semantics.md, not by `encode`."""

import math
import struct
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from hashlib import blake2b

import pytest

from fyke.model.ids import consequence_tag, decode, derived_id, encode, set_member_id
from fyke.model.steps import Fact

LAYOUT = [
    (None, "6e"),
    (True, "62 01"),
    (False, "62 00"),
    (258, "69 0201000000000000"),
    (-(2**63), "69 0000000000000080"),
    (1.5, "64 000000000000f83f"),
    (-math.inf, "64 000000000000f0ff"),
    (Decimal(1), "63 000064a7b3b6e00d 0000000000000000"),
    (Decimal("-1E-18"), "63 ffffffffffffffff ffffffffffffffff"),
    ("", "73 00000000"),
    ("aé", "73 03000000 61c3a9"),
    (b"\0\xff", "79 02000000 00ff"),
    (datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC), "74 40420f0000000000"),
    (timedelta(microseconds=-2), "75 feffffffffffffff"),
    ([None, [True]], "6c 02000000 6e 6c 01000000 6201"),
    ({"a": None, "b": {}}, "72 02000000 73 01000000 61 6e 73 01000000 62 72 00000000"),
]


def digest(*hex_parts):
    return blake2b(bytes.fromhex(" ".join(hex_parts)), digest_size=16).hexdigest()


@pytest.mark.parametrize(("value", "layout"), LAYOUT)
def test_a_value_is_a_tag_and_a_body(value, layout):
    assert encode(value) == bytes.fromhex(layout)
    assert repr(decode(bytes.fromhex(layout))) == repr(value)


def test_there_is_one_zero_and_one_nan():
    [other_nan] = struct.unpack("<d", bytes.fromhex("010000000000f8ff"))
    assert encode(-0.0) == bytes.fromhex("64 0000000000000000")
    assert encode(other_nan) == encode(math.nan) == bytes.fromhex("64 000000000000f87f")


def test_a_record_is_sorted_by_name():
    assert encode({"b": 1, "a": 2}) == encode({"a": 2, "b": 1})


def test_the_id_of_a_result():
    tag = digest("6c 03000000", "73 01000000 72", "69 0100000000000000", "73 01000000 58")
    expected = digest(
        tag,
        "73 02000000 6531 0000000000000000 fbffffffffffffff",  # the event e1, which ends at -5
        "73 01000000 70 0200000000000000 0000000000000000",  # version 2 of the plain fact p
        "6e",  # an empty window
        "69 0700000000000000 6e",
    )
    causes = [Fact("E", "e1", (), -9, -5), Fact("P", "p", (1,), version=2), None]
    assert derived_id(consequence_tag("r", 1, "X"), causes, [7, None]) == expected
    assert expected == "7dab04c1f010ca6f092bfe82325602f3"


def test_the_id_of_a_fact_of_a_recursive_type():
    name, value = "6c 04000000 73 01000000 54", "62 01"
    plain = digest(name, "6e 6e", value)
    event = digest(name, "69 0100000000000000 69 0200000000000000", value)
    assert set_member_id("T", None, None, [True]) == plain == "6210a53317c0faa5fccf6715e020f858"
    assert set_member_id("T", 1, 2, [True]) == event
