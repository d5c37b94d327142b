from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

import fyke
from fyke.testing import Coverage, Scenario

rules, paged = fyke.RuleSet(), []


@rules.event(time="ts")
@dataclass
class Order:
    ts: datetime
    ref: str
    cost: float


@rules.event(time="ms", unit="ms")
@dataclass
class Paid:
    ms: int
    ref: str


@rules.fact(key="ref")
@dataclass
class Hold:
    ref: str


@rules.fact
@dataclass
class Held:
    ref: str


def page(ref):
    paged.append(ref)


@rules.rule
def unpaid(r: fyke.Rule, order: Order, paid: Paid):
    r.where((order.cost > 100) | (order.ref == "vip"))
    r.absent(paid, paid.ref == order.ref, after=order, within="10m")
    r.emit("Unpaid", ref=order.ref, cost=order.cost)


@rules.rule
def dear(r: fyke.Rule, order: Order):
    r.where(order.cost > 5000)
    r.call(page, order.ref)


@rules.rule
def held(r: fyke.Rule, hold: Hold):
    r.emit(Held, ref=hold.ref)


def failure(scenario, *records, **how):
    with pytest.raises(AssertionError) as caught:
        scenario.expect(*records, **how)
    return str(caught.value)


def test_only_the_test_moves_the_clock():
    with Scenario(rules, now="2026-03-01T10:00:00Z") as s:
        s.insert(Order, {"ref": "a", "cost": 200})
        s.insert({"@type": "Order", "ref": "b", "cost": 200})
        s.advance("10m")
        s.insert(Paid, {"ref": "b"})
        assert "still waiting until 2026-03-01 10:10:00" in failure(
            s, {"@type": "Unpaid", "ref": "a"}
        )
        s.advance(timedelta(seconds=1))
        assert s.now == datetime(2026, 3, 1, 10, 10, 1, tzinfo=UTC)
        s.expect({"@type": "Unpaid", "ref": "a", "@end": "2026-03-01T10:10:00Z"})
        s.expect()
        with pytest.raises(fyke.UsageError, match="only moves forward"):
            s.advance(timedelta(seconds=-1))


def test_each_kind_of_difference_is_told():
    with Scenario(rules) as s:
        s.insert(Order(s.now, "a", 200))
        s.insert(Order(s.now, "b", 80))
        s.insert(Hold("h"))
        s.insert(Order, {"ref": "c", "cost": "much"})
        s.drain()
        text = failure(
            s,
            {"@type": "Unpaid", "ref": "a", "cost": 201},
            {"@type": "Unpaid", "ref": "b"},
            {"@type": "Unpiad"},
        )
    assert "cost: expected 201, found 200.0" in text
    assert 'missing      {"@type": "Unpaid", "ref": "b"}' in text
    assert "order.cost = 80.0" in text
    assert "did you mean 'Unpaid'?" in text
    assert 'unexpected   {"@type": "Held", "ref": "h"}\n    by rule held' in text
    assert "rejected" in text and "much" in text


def test_a_withdrawal_of_what_was_expected_earlier_must_be_expected_too():
    with Scenario(rules) as s:
        first, second = s.insert(Hold("a")), s.insert(Hold("b"))
        s.expect(Held("b"), Held("a"))
        s.retract(first)
        assert '"@op": "-"' in failure(s)
        s.retract(second)
        s.expect({"@type": "Held", "@op": "-", "ref": "b"})
        s.retract(s.insert(Hold("c")))
        assert "and then withdrawn" in failure(s, Held("c"))


def test_order_counts_only_if_asked():
    with Scenario(rules) as s:
        s.insert(Hold, [{"ref": "a"}, {"ref": "b"}])
        assert "result 1 is out of place" in failure(s, Held("b"), Held("a"), ordered=True)


def test_calls_are_recorded_and_not_made():
    with Scenario(rules) as s:
        s.insert(Order, {"ref": "a", "cost": 5000})
        assert "order.cost = 5000.0" in failure(s, {"@type": "call page"})
        s.insert(Order, {"ref": "b", "cost": 5001})
        s.expect({"@type": "call page", "arg1": "b"})
    assert paged == []


def test_rejects_are_expected_by_reason():
    with Scenario(rules) as s:
        s.advance("1h")
        s.insert(Order, {"ts": 0, "ref": "a", "cost": 1})
        s.expect(rejects="late")
        assert "not rejected" in failure(s, rejects=["late"])


@pytest.mark.parametrize(
    ("records", "how", "message"),
    [
        ([], {"types": "Unpiad"}, "did you mean 'Unpaid'"),
        ([], {"types": []}, "nothing would be compared"),
        ([], {"rejects": "lat"}, "did you mean 'late'"),
        ([{"ref": "a"}], {}, 'needs a "@type"'),
        ([{"@type": "Held", "@time": 1}], {}, 'write "@end"'),
        ([Held("a")], {"types": "Unpaid"}, "not among types"),
        ([[Held("a")]], {}, "on its own"),
    ],
)
def test_an_expectation_that_would_check_too_little_is_refused(records, how, message):
    with Scenario(rules) as s, pytest.raises(fyke.UsageError, match=message):
        s.expect(*records, **how)


def test_coverage_adds_up_over_scenarios():
    coverage = Coverage()

    def gaps_after(*records):
        with Scenario(rules, coverage=coverage) as s:
            for each in records:
                s.insert(*each)
            s.drain()
        own = coverage.to_dict()["rules"]
        never = [each["text"] for rule in own for each in rule["never_held"]]
        return [each["name"] for each in own if not each["firings"]], never

    assert not coverage.complete
    unfired, never = gaps_after((Order, {"ref": "a", "cost": 200}))
    assert unfired == ["dear", "held"]
    assert never == [
        "order.ref == 'vip'",
        "what it must not find: Paid with paid.ref == order.ref",
        "order.cost > 5000.0",
    ]
    assert "nearest miss: order.cost > 5000.0 is false: order.cost = 200.0" in str(coverage)
    more = (Order, {"ref": "vip", "cost": 6000}), (Paid, {"ref": "vip"}), (Hold("a"),)
    assert gaps_after(*more) == ([], [])
    assert coverage.complete


@pytest.mark.parametrize(
    ("file", "text", "first", "result"),
    [
        (
            "a.drl",
            "declare A @role(event) @timestamp(at) at : long\n n : int end\n"
            "declare B @role(event) n : int end\ndeclare Late n : int end\n"
            "rule r when $a : A() not B(this after[0s, 1m] $a)\n"
            "then insert(new Late($a.getN())); end",
            ("A", {"n": 7}),
            {"@type": "Late", "n": 7},
        ),
        (
            "a.event",
            "exceptionAlarm(due(X), 60) <- a(X).",
            ("a", {"arg1": 7}),
            {"@type": "due", "arg1": 7},
        ),
        (
            "seen.rq",
            "SELECT ?v WHERE { STREAM <e:s> [RANGE 60s] { ?s <e:p> ?v } }",
            ("Packet", {"stream": "e:s", "turtle": "<e:a> <e:p> 7 ."}),
            {"@type": "seen", "@op": "-", "v": 7},
        ),
    ],
    ids=["drl", "etalis", "sparql"],
)
def test_the_clock_drives_each_language(tmp_path, file, text, first, result):
    (tmp_path / file).write_text(text)
    with Scenario(tmp_path / file, now="2026-03-01T10:00:00Z") as s:
        s.insert(*first)
        s.advance("59s")
        s.expect(*[{"@type": "seen", "v": 7}] * (file == "seen.rq"))
        s.advance("2s")
        s.expect(result)


@pytest.mark.parametrize(
    ("kind", "options", "value"),
    [
        (str, {}, "2026-03-01T10:00:00.500000Z"),
        (str, {"format": "%d/%m/%Y %H:%M:%S.%f"}, "01/03/2026 19:00:00.500000"),
        (Decimal, {}, Decimal("1772359200.5")),
        (float, {}, 1772359200.5),
        (int, {"unit": "ms"}, 1772359200500),
    ],
)
def test_the_clock_fills_a_time_field_of_any_type(kind, options, value):
    own = fyke.RuleSet()

    @own.event(time="ts", **options)
    @dataclass
    class Beat:
        ts: kind

    @own.rule
    def echo(r, beat: Beat):
        r.emit("Echo", ts=beat.ts)

    with Scenario(own, now="2026-03-01T10:00:00.5Z", timezone="Asia/Tokyo") as s:
        s.insert("Beat", {})
        s.expect({"@type": "Echo", "@end": s.now, "ts": value})


def test_a_value_can_be_expected_as_its_field_was_declared():
    own = fyke.RuleSet()

    @dataclass
    class Spot:
        x: int

    @own.fact
    @dataclass
    class Parcel:
        ref: UUID
        tags: set[str]
        spot: Spot

    @own.rule
    def echo(r, p: Parcel):
        r.emit("Echo", ref=p.ref, tags=p.tags, spot=p.spot)

    parcel = Parcel(UUID(int=1), {"a", "b"}, Spot(1))
    right = {"@type": "Echo", **vars(parcel)}
    with Scenario(own) as s:
        s.insert(parcel)
        s.expect(right)
        for wrong in ({"ref": UUID(int=2)}, {"tags": {"a"}}, {"spot": Spot(2)}):
            s.insert(parcel)
            with pytest.raises(AssertionError, match="changed"):
                s.expect(right | wrong)
