"""The results of one rule's branches come in firing order, in one block or in several."""

import json
from unittest.mock import patch

import pytest

import fyke
from fyke.model.steps import Fact, Step
from fyke.runtime.batch import distinct, report
from fyke.runtime.batch.placing import PlacingBatchRuntime
from fyke.runtime.rete.placing import PlacingReteRuntime
from fyke.session.ruleset import plan_of


@pytest.mark.parametrize(
    ("many", "body"), [(1, "a(K) or b(K)"), (10**6, "a(K) or b(K)"), (1, "b(K) or b(K)")]
)
def test_branches_are_interleaved_and_made_distinct_as_on_rete(tmp_path, many, body):
    (path := tmp_path / "rules.event").write_text(f"seen(K) <- {body}. other(K) <- a(K) seq c(K).")
    events = {
        name: [{"@time": n // each, "arg1": values[n % len(values)]} for n in range(120)]
        for name, each, values in (
            ("a", 2, [1, "one", 2.5, None, None]),
            ("b", 3, [1.0, 2, "one", 7]),
        )
    }
    rules = fyke.load(path)
    expected = rules.run(events, runtime="rete")
    assert 0 < len(expected) < 240
    with patch.object(report, "MANY", many), patch.object(distinct, "_MANY", many):
        for size, threads in ((1, 1), (7, 2), (1000, 1)):
            got = rules.run(events, runtime="batch", batch_size=size, threads=threads)
            assert list(got) == list(expected)


def test_interleaved_branches_are_placed_at_their_steps(tmp_path):
    (path := tmp_path / "rules.event").write_text("seen(K) <- a(K) or b(K).")
    network = plan_of(fyke.load(path)).network
    steps = [Step(n, [Fact("ab"[n % 3 == 0], f"e{n}", (n,), n, n)]) for n in range(1, 30)]
    expected = PlacingReteRuntime(network).apply(steps).places
    assert len(expected) == len(steps)
    with patch.object(report, "MANY", 1):
        places = PlacingBatchRuntime(network).apply(steps).places
    assert list(map(tuple, places.tolist())) == expected


def test_a_table_joins_the_results_of_small_batches(tmp_path):
    (path := tmp_path / "rules.event").write_text("seen(K) <- a(K).")
    events = [{"@id": f"e{n}", "@time": n, "arg1": n % 7} for n in range(90)]
    for n in (80, 41, 40, 3):
        events.insert(n + 9, {"@id": f"e{n}", "@op": "-"})
    rules = fyke.load(path)
    expected = rules.run({"a": events}, runtime="rete", revise_within="1h").table("seen")
    assert len(expected) == 86
    with patch("fyke.io.writers.tables._FEW", 6):
        results = rules.run({"a": events}, runtime="batch", batch_size=4, revise_within="1h")
        assert results.table("seen").equals(expected)
        table = rules.run({"a": events[:12]}, runtime="batch", batch_size=1).table("seen")
    assert (len(table), table["@id"].num_chunks) == (12, 2)


def test_causes_name_their_sources_when_types_meet_those_in_different_orders(tmp_path):
    (path := tmp_path / "rules.event").write_text("both(K) <- a(K) and b(K).")
    for name, types, first in (("x", "a", 0), ("y", "b", 5), ("z", "ab", 10)):
        events = (
            {"@type": types[n % len(types)], "@time": n, "arg1": (n + first) % 3}
            for n in range(first, 20)
        )
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, events)))
    rules, sources = fyke.load(path, policy="unrestricted"), sorted(tmp_path.glob("*.jsonl"))
    expected = list(rules.run(sources, runtime="rete"))
    assert {cause[0] for each in expected for cause in each.causes} == set("xyz")
    assert list(rules.run(sources, runtime="batch", batch_size=7)) == expected
