from fyke.columns.blocks import blocks_of
from fyke.model import types as t
from fyke.model.changes import ChangeRow, Output

X, Y = (t.FactType(name, (t.Field("n", t.INT),)) for name in "XY")
BARE = t.FactType("Bare", ())
ROWS = [
    ChangeRow("+", X, "1", "r", 1, 2, ("a", "b"), (7,)),
    ChangeRow("+", BARE, "2", "r", None, None, ("p",), ()),
    ChangeRow("+", Y, "3", "s", -5, 0, ("a",), (None,)),
    ChangeRow("-", BARE, "2", "r", None, None, ("p",), ()),
    ChangeRow("-", X, "1", "s", 1, 2, ("a", "b"), (7,)),
]


def test_types_with_the_same_fields_share_a_block():
    numbers, bare = blocks_of(ROWS).blocks
    assert (numbers.position.tolist(), bare.position.tolist()) == ([0, 2, 4], [1, 3])
    assert numbers.type_names().to_pylist() == ["X", "Y", "X"]
    assert numbers.rule_names().to_pylist() == ["r", "s", "s"]


def test_rows_come_back_in_firing_order():
    blocks = blocks_of(ROWS)
    assert len(blocks) == 5
    assert Output(blocks).rows() == ROWS
    assert blocks_of(blocks) is blocks
    assert blocks_of([]).rows() == []
