"""An id that is written out for known types is the one that `derived_id` gives."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

from fyke.model import types as t
from fyke.model.ids import consequence_tag, derived_id
from fyke.model.steps import Fact
from fyke.model.values import MAX_INT, MIN_INT
from fyke.runtime.rete.ids import write_id
from fyke.runtime.rete.source import Source

VALUES = {
    t.STRING: ["", "a", "é😀\0", "x" * 300],
    t.INT: [0, -1, MIN_INT, MAX_INT, True],
    t.FLOAT: [0.0, -0.0, 1.5, float("inf"), float("nan"), -float("nan"), 2],
    t.BOOL: [True, False],
    t.BYTES: [b"", b"\xff"],
    t.DECIMAL: [Decimal("-1.50")],
    t.TIMESTAMP: [datetime(1969, 1, 1, tzinfo=UTC)],
    t.DURATION: [timedelta(seconds=-1)],
    t.ANY: [1, "a", [1.0, None], {"a": 1}],
}
CAUSES = [Fact("T", "é", (), -5, -3), Fact("T", "plain", (), version=7), Fact("T", "", (), 0, 0)]


def test_any_types_values_and_causes():
    rng, tag = Random(0), consequence_tag("rule", 1, "Made")
    for _ in range(60):
        kinds, width = rng.choices(list(VALUES), k=rng.randrange(5)), rng.randrange(4)
        source = Source("causes", "values")
        typed = [(f"values[{at}]", kind) for at, kind in enumerate(kinds)]
        id = write_id(source, tag, [f"causes[{at}]" for at in range(width)], typed)
        source.line(f"return {id}")
        written = source.build()
        for _ in range(20):
            causes = rng.choices([*CAUSES, *CAUSES, None], k=width)
            values = [rng.choice([*VALUES[kind], *VALUES[kind], None]) for kind in kinds]
            assert written(causes, values) == derived_id(tag, causes, values)
