from importlib import import_module
from random import Random
from unittest.mock import patch

import pyarrow as pa
import pytest

from fyke.columns.blocks import blocks_of
from fyke.io.writers.tables import net_table
from fyke.model import types as t
from tests.io.writers.changes import change


def table(*parts):
    types = dict.fromkeys(row.type for rows in parts for row in rows if row.type.name == "A")
    return net_table([blocks_of(rows) for rows in parts], "A", list(types))


def test_only_additions_that_last_are_rows():
    first = [change("A", "1"), change("B", "9"), change("A", "2"), change("A", "3")]
    second = [change("A", "1", "-"), change("A", "2", "-"), change("A", "1"), change("A", "7", "-")]
    assert table(first, second)["@id"].to_pylist() == ["3", "1"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("woven_from", [1, 1000])
def test_the_table_is_what_replaying_the_changes_leaves(seed, woven_from):
    import_module("fyke.runtime.batch")
    rng, live, parts = Random(seed), {}, []
    ids = [f"{prefix}{n}" for prefix in ("", "one long prefix ") for n in range(20)]
    ids += [rng.randbytes(16).hex() for _ in range(60)]
    for _ in range(12):
        parts.append([])
        for id in rng.choices(ids, k=rng.randrange(30)):
            gone = live.pop(id, None)
            live |= {} if gone else {id: True}
            fields = rng.choice([{}, {"n": (t.INT, 1)}])
            parts[-1] += [change("A", id, "-" if gone else "+", **fields), change("B", id, "-")]
    with patch.multiple("fyke.io.writers.netting", _MANY=32, _WEAVE_FROM=woven_from):
        net = table(*parts)
    net.validate(full=True)
    assert net["@id"].to_pylist() == list(live)
    assert net.equals(table(*parts))


def test_rules_that_give_one_name_different_fields_share_a_table_in_firing_order():
    rows = [
        change("A", "1", n=(t.INT, 1)),
        change("A", "2", n=(t.FLOAT, 2.5), tags=(t.ListOf(t.STRING), ["x"])),
        change("A", "3", n=(t.INT, 3)),
    ]
    assert table(rows).select(["n", "tags"]).to_pydict() == {
        "n": [1.0, 2.5, 3.0],
        "tags": [None, ["x"], None],
    }


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, None, 2], [1, None, 2]),
        ([{"a": [1]}, {"a": []}], [{"a": [1]}, {"a": []}]),
        ([1, "1"], ["1", '"1"']),
        ([2**53 + 1, 0.5], ["9007199254740993", "0.5"]),
    ],
)
def test_any_values_take_the_type_that_holds_them_all(values, expected):
    assert table([change("A", v=(t.ANY, value)) for value in values])["v"].to_pylist() == expected


def test_an_empty_table_has_its_columns():
    empty = net_table([], "A", [change("A", n=(t.INT, 1)).type])
    assert empty.column_names == ["n", "@id", "@rule", "@start", "@end", "@causes"]
    assert (empty.num_rows, empty["n"].type) == (0, pa.int64())
