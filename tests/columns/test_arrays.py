from random import Random

import pytest

from fyke.columns.arrays import arrow_type, to_array, to_values
from fyke.model import types as t
from tests.laws.domains import any_value

INNER = t.Record(tuple(t.Field(str(kind), kind) for kind in t.Scalar))
KINDS = [
    *t.Scalar,
    *map(t.ListOf, t.Scalar),
    INNER,
    t.ListOf(t.ListOf(t.ANY)),
    t.Record((t.Field("items", t.ListOf(INNER)),)),
    t.Record(()),
]


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_values_come_back_exactly(kind):
    rng = Random(0)
    values = [any_value(rng, kind) for _ in range(300)]
    array = to_array(values, kind)
    assert array.type == arrow_type(kind)
    assert array.null_count == sum(each is None for each in values)
    assert list(map(repr, to_values(array, kind))) == list(map(repr, values))
    assert repr(to_values(array.slice(7, 5), kind)) == repr(values[7:12])
    assert to_values(to_array([], kind), kind) == []
