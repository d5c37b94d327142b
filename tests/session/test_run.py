import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest

import fyke
from fyke.languages.python import operations
from fyke.session.ruleset import plan_of
from tests.session import shop
from tests.session.shop import Order, Paid, Stock, rules


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def test_a_change_has_its_interval_causes_and_data(runtime):
    orders = [{"@id": "o1", "ts": 1, "ref": "a"}, {"@id": "o2", "ts": 2, "ref": "b"}]
    results = rules.run({"Order": orders, Paid: [Paid(3, "b")]}, runtime=runtime, drain=True)
    (change,) = results
    assert change == fyke.Change(
        "+", "Unpaid", change.id, "unpaid", at(1), at(11), ("o1",), {"ref": "a"}
    )
    assert results.table("Unpaid").to_pylist() == [
        {
            "ref": "a",
            "@id": change.id,
            "@rule": "unpaid",
            "@start": at(1),
            "@end": at(11),
            "@causes": ["o1"],
        }
    ]


def test_a_table_is_the_net_output_and_the_summary_counts_all(runtime):
    results = rules.run(
        [Stock("nut", 9), Order(1, "a", 500.0), {"@type": "Order", "ts": "soon", "ref": "b"}],
        facts={Stock: [Stock("nut", 1), Stock("bolt", 2)]},
        runtime=runtime,
    )
    assert [(c.op, c.type) for c in results] == [
        ("+", "Low"),
        ("+", "Low"),
        ("-", "Low"),
        ("+", "Dear"),
    ]
    assert len(results) == 4
    assert results.table("Low")["item"].to_pylist() == ["bolt"]
    assert results.table("Unpaid").num_rows == 0
    stats = results.stats()
    assert (stats.added, stats.withdrawn) == ({"Dear": 1, "Low": 2}, {"Low": 1})
    assert (stats.read, stats.rejected, stats.pending) == (5, {"invalid": 1}, 1)
    assert stats.runtime == runtime


def test_a_misspelt_type_gives_an_empty_table_and_a_warning():
    with pytest.warns(UserWarning, match="did you mean 'Dear'"):
        assert rules.run().table("Deer").num_rows == 0


def test_a_fault_is_a_reject_that_names_the_rule_and_the_facts(runtime):
    orders = [{"@id": "o1", "ts": 1, "ref": "a", "units": 0}, {"ts": 2, "ref": "b", "cost": 200}]
    results = rules.run({"Order": orders}, runtime=runtime)
    (reject,) = results.rejects
    assert (reject.reason, reject.message) == ("rule_error", "rule dear: division by zero (on o1)")
    assert reject.source.endswith("shop.py")
    assert [c.data["ref"] for c in results] == ["b"]


def test_a_call_that_raises_is_a_reject_and_later_calls_are_made(runtime):
    seen, own = [], fyke.RuleSet()
    own.event(time="ts")(Order)

    @own.rule
    def notify(r: fyke.Rule, o: Order) -> None:
        r.call(lambda order: seen.append(1 // order.units), o)

    results = own.run([Order(1, "a", units=0), Order(2, "b")], runtime=runtime)
    assert seen == [1]
    assert [r.reason for r in results.rejects] == ["rule_error"]
    assert "ZeroDivisionError" in results.rejects[0].message


def test_changing_a_result_does_not_change_the_next_reading():
    own = fyke.RuleSet()

    @own.fact
    @dataclass
    class Basket:
        items: list[str]

    @own.rule
    def copy(r: fyke.Rule, b: Basket) -> None:
        r.emit("Copy", items=b.items)

    results = own.run([Basket(["nut"])])
    next(iter(results)).data["items"].clear()
    assert [c.data for c in results] == [{"items": ["nut"]}]


def test_the_plan_is_kept_until_a_rule_is_added():
    own = fyke.load(shop.__file__)
    first = plan_of(own)
    assert plan_of(own) is first

    @own.event(time="ts")
    @dataclass
    class Ping:
        ts: int

    @own.rule
    def pong(r: fyke.Rule, p: Ping) -> None:
        r.emit("Pong")

    assert [c.type for c in own.run([Ping(1)])] == ["Pong"]


def many_orders(count, first=0):
    ts = np.arange(first, first + count)
    cost = np.where(ts % 10_000 == 0, 500.0, 1.0)
    return pa.table({"ts": ts, "ref": pa.array(ts).cast(pa.string()), "cost": cost})


@pytest.mark.usefixtures("columns_are_never_slow")
def test_auto_takes_columns_for_a_large_input_only():
    assert rules.run({"Order": many_orders(100)}).stats().runtime == "rete"
    assert rules.run({"Order": many_orders(270_000)}).stats().runtime == "batch"


@pytest.mark.usefixtures("columns_are_never_slow")
def test_an_auto_session_moves_to_columns_and_keeps_its_state():
    def outcome(runtime):
        with rules.session(facts=[Stock("nut", 1)], runtime=runtime) as session:
            session.insert(Order(0, "first"))
            session.insert("Order", many_orders(70_000, first=1))
            session.insert(Stock("nut", 5))
            results = session.poll()
            return session.stats().runtime, len(results), results.table("Unpaid")

    assert outcome("auto") == ("batch", *outcome("rete")[1:])


def test_a_small_run_and_a_session_import_nothing_heavy():
    script = f"""
import sys, fyke
rules = fyke.load({shop.__file__!r})
assert len(rules.run({{"Order": [{{"ts": 1, "ref": "a"}}]}}, drain=True)) == 1
with rules.session() as session:
    session.insert("Stock", {{"item": "nut", "left": 0}})
    assert len(list(session.poll())) == 1
print(*sorted({{"numba", "numpy", "pyarrow", "rich"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


def test_every_free_function_is_exported():
    assert all(getattr(fyke, name) is getattr(operations, name) for name in operations.__all__)
    assert all(hasattr(fyke, name) for name in fyke.__all__)


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ({"runtime": "bach"}, "did you mean 'batch'"),
        ({"batch_size": 0}, "from 1 to 10"),
        ({"max_delay": 5}, "with a unit"),
        ({"inputs": {"Ordr": []}}, "did you mean 'Order'"),
        ({"inputs": {"Order": {"ts": [1]}}}, "a list of rows"),
    ],
)
def test_a_wrong_argument_names_the_fix(arguments, fix):
    with pytest.raises(fyke.UsageError, match=fix):
        rules.run(**arguments)


def test_a_terminal_is_told_of_the_first_compilation(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for compiled in (False, True):
        monkeypatch.setattr("fyke.runtime.batch.is_compiled", lambda answer=compiled: answer)
        rules.run(runtime="batch")
        assert ("compiling" in capsys.readouterr().err) is not compiled
