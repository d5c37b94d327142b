"""A value that Arrow holds but that is no value is a reject, like any other bad record."""

from dataclasses import dataclass

import pyarrow as pa
import pytest
from pyarrow import parquet

import fyke


@dataclass
class Payment:
    ts: int
    card: str


@pytest.mark.parametrize("runtime", ["rete", "batch"])
@pytest.mark.parametrize("stored", [False, True])
def test_text_that_is_not_utf8_is_rejected_alone(tmp_path, runtime, stored):
    rules = fyke.RuleSet()
    rules.event(time="ts")(Payment)

    @rules.rule
    def seen(r: fyke.Rule, p: Payment):
        r.emit("Seen", card=p.card)

    source = pa.table({"ts": [1, 2, 3], "card": pa.array([b"a", b"\xff", b"c"]).view(pa.string())})
    if stored:
        parquet.write_table(source, source := tmp_path / "payments.parquet")
    results = rules.run({"Payment": source}, runtime=runtime)
    assert [change.data["card"] for change in results] == ["a", "c"]
    (reject,) = results.rejects
    assert (reject.reason, reject.position) == ("invalid", 2)
    assert "not UTF-8" in reject.message
