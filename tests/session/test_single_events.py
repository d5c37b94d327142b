"""Events that go straight to the runtime give what the general path gives.

A limit on state has every step measured, and so keeps a session on the general path.
"""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, make_dataclass
from datetime import UTC, datetime, timedelta, timezone
from enum import Enum
from random import Random
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

import fyke
from fyke import Rule
from fyke.ingress.door import Door
from fyke.runtime.rete import ReteRuntime
from fyke.testing import Scenario
from tests.effort import seeds
from tests.session import shop
from tests.session.shop import Order, Paid, Stock

GENERAL = {"max_state": 10**9}


class Ref(Enum):
    A = "a"


@pytest.fixture
def straight(monkeypatch):
    """The positions of the events that have gone that way."""
    events, passed = [], Door.passed

    def noting(door, position, time):
        events.extend(range(door.position, position))
        passed(door, position, time)

    monkeypatch.setattr(Door, "passed", noting)
    return events


def shopping(seed, **options):
    rng, now, ids, heard = Random(seed), 100, [], []
    with shop.rules.session(**options) as session:
        session.subscribe("Unpaid", lambda change: heard.append((len(ids), change)))
        session.subscribe("Dear", lambda change: ids.append(session.insert(Paid(now, "z"))))
        for _ in range(500):
            now += rng.choice([0, 0, 1, 4])
            ts, choice = now - 7 * (rng.random() < 0.1), rng.random()
            ref = rng.choice([*"abcdefé", Ref.A, None, 5])
            if choice < 0.45:
                order = Order(ts, ref, rng.choice([1.0, 500.0, 700, "x"]), rng.randrange(3))
                ids.append(session.insert(order))
            elif choice < 0.7:
                ids.append(session.insert(rng.choice([Paid, "Paid"]), {"ts": ts, "ref": ref}))
            elif choice < 0.8:
                ids.append(session.insert("Paid", {"ts": ts, "ref": "a", "@id": "same"}))
            elif choice < 0.85:
                ids.append(session.insert(Stock("nut", rng.randrange(5))))
            elif choice < 0.9:
                with session.packet():
                    ids += [session.insert(Order(now, "b")), session.insert(Paid(now, "c"))]
            elif choice < 0.93:
                session.insert("Paid", pa.table({"ts": [ts, now], "ref": ["a", "b"]}))
            elif choice < 0.99:
                session.advance(now := now + 1)
            else:
                session.replace_rules(shop.rules)
        results, stats = session.poll(), session.stats()
        why = [session.why(change.id).to_dict() for _, change in heard[-1:]]
        counts = stats.read, stats.added, stats.rejected, stats.redelivered, stats.pending
        return ids, heard, list(results), list(results.rejects), counts, why


@pytest.mark.parametrize("seed", seeds(3))
@pytest.mark.parametrize("options", [{"runtime": "rete"}, {"runtime": "rete", "history": 90}])
def test_any_mixture_of_input_gives_the_same(seed, options, straight):
    expected = shopping(seed, **options, **GENERAL)
    assert not straight
    assert all(expected)
    assert shopping(seed, **options) == expected
    assert len(straight) > 100


@dataclass
class Ping:
    at: datetime


@pytest.mark.parametrize(
    "zone", [UTC, ZoneInfo("UTC"), ZoneInfo("Asia/Tokyo"), timezone(timedelta(hours=-3)), None]
)
def test_a_time_is_held_in_utc(zone, straight):
    rules = fyke.RuleSet()
    rules.event(time="at")(Ping)

    @rules.rule
    def echo(r: Rule, ping: Ping) -> None:
        r.emit("Echo", at=ping.at)

    times = [datetime(2026, 3, day, tzinfo=zone) for day in (1, 2, 3)]
    with rules.session(runtime="rete") as session:
        for each in times:
            session.insert(Ping(each))
        session.insert(Ping(datetime.min.replace(tzinfo=timezone(timedelta(hours=5)))))
        results = session.poll()
    expected = [each.replace(tzinfo=zone or UTC) for each in times]
    assert [(each.data["at"], each.end) for each in results] == [(e, e) for e in expected]
    assert {each.data["at"].tzinfo for each in results} == {UTC}
    assert [each.reason for each in results.rejects] == ["invalid"]
    assert len(straight) == 2


@dataclass
class Call:
    at: datetime
    line: str | None
    long: bool


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("first", [(2026, 3, 27), (2026, 10, 23), (1969, 12, 28), (9999, 12, 26)])
def test_times_in_changing_zones_give_the_same(first, seed, straight):
    """Most of these events are idle, so only the past has them, in the zones that they came in."""
    rules, rng = fyke.RuleSet(), Random(seed)
    rules.event(time="at")(Call)

    @rules.rule
    def again(r: Rule, short: Call, long: Call) -> None:
        r.sequence(short, long, within="3h")
        r.where(short.line == "a", long.long, long.line == short.line)
        r.emit("Again", first=short.at, second=long.at)

    zones = [UTC, ZoneInfo("UTC"), ZoneInfo("Europe/Dublin"), timezone(-timedelta(seconds=3_601))]
    start, zone, calls = datetime(*first, tzinfo=UTC), UTC, []
    for minutes in range(0, 6 * 24 * 60, 30):
        zone = rng.choice(zones) if rng.random() < 0.03 else zone
        at = start + timedelta(minutes=minutes - 45 * (rng.random() < 0.1), microseconds=minutes)
        calls.append(Call(at.astimezone(zone), rng.choice(["a", "b", None]), rng.random() < 0.3))
    calls.append(Call(datetime.max.replace(tzinfo=zones[-1]), "b", False))

    def outcome(**options):
        with rules.session(runtime="rete", history=100, **options) as session:
            ids, results = list(map(session.insert, calls)), session.poll()
            misses = session.why_not("again", line="b").to_dict()
            return ids, repr(list(results)), results.rejects, misses, session.stats().read

    assert outcome() == outcome(**GENERAL)
    assert len(straight) > 200


@dataclass
class Move:
    ts: int
    kind: int
    who: str | None
    size: float | None


@pytest.mark.parametrize("seed", range(3))
def test_an_event_whose_joins_have_no_partner_takes_no_step(seed, monkeypatch):
    rules, rng, now, taken = fyke.RuleSet(), Random(seed), 0, []
    rules.event(time="ts")(Move)

    @rules.rule
    def pair(r: Rule, a: Move, b: Move) -> None:
        r.sequence(a, b, within="5s")
        r.where(a.kind == 0, b.kind == 1, a.who == b.who)
        r.emit("Pair", who=a.who, size=b.size)

    @rules.rule
    def triple(r: Rule, a: Move, b: Move, c: Move) -> None:
        r.sequence(a, b, c, within="20s")
        r.where(a.kind == 0, b.kind == 2, c.kind == 1, a.who == c.who, b.size == c.size)
        r.emit("Triple", size=a.size)

    rows, sizes = [], [0.0, -0.0, 1.0, 2.0, 3.0, float("nan"), None]
    for _ in range(600):
        now += rng.choice([0, 1, 1, 5])
        rows.append(Move(now, rng.randrange(4), rng.choice([*"abcd", None]), rng.choice(sizes)))
    take = ReteRuntime.take_event
    monkeypatch.setattr(ReteRuntime, "take_event", lambda *a: taken.append(a[1]) or take(*a))

    def outcome(**options):
        with rules.session(runtime="rete", **options) as session:
            return list(map(session.insert, rows)), list(session.poll())

    (ids, changes), expected = outcome(), outcome(**GENERAL)
    assert repr((ids, changes)) == repr(expected)
    assert {each.rule for each in changes} == {"pair", "triple"}
    assert any(each.end - each.start == timedelta(seconds=5) for each in changes)
    kinds = Counter(each.values[1] for each in taken)
    assert kinds[3] == 0 < kinds[1] < 0.7 * sum(each.kind == 1 for each in rows)


def test_a_field_may_have_any_name(straight):
    names = ["a1", "a0", "position", "id", "end", "größe", "record", "isascii"]
    rules, Odd = fyke.RuleSet(), make_dataclass("Odd", [(name, int) for name in names])
    rules.event(time="a1")(Odd)

    @rules.rule
    def echo(r: Rule, odd: Odd) -> None:
        r.emit("Echo", **{name: getattr(odd, name) for name in names})

    rows = [{name: 10 * n + at for at, name in enumerate(names)} for n in range(3)]
    with rules.session(runtime="rete") as session:
        for row in rows:
            session.insert(Odd(**row))
        assert [each.data for each in session.poll()] == rows
    assert len(straight) == 2


@pytest.mark.parametrize(
    ("kind", "times"),
    [
        (float, [1.0000005, 2.5, 2.5, 3, 1e300, float("nan"), 4.25]),
        (str, [f"2026-01-0{day}T00:00:00Z" for day in (1, 2, 2, 3, 0, 4)]),
    ],
)
@pytest.mark.parametrize("ids", [(str, ["a", "b", "", "é"]), (int, [0, 7, True, -1])])
def test_other_times_and_own_ids_give_the_same(kind, times, ids, straight):
    rules, Note = fyke.RuleSet(), make_dataclass("Note", [("at", kind), ("ref", ids[0])])
    rules.event(time="at", id="ref")(Note)

    @rules.rule
    def echo(r: Rule, note: Note) -> None:
        r.emit("Echo", ref=note.ref)

    rows = [{"at": at, "ref": ref} for at in [*times, times[1]] for ref in ids[1]]
    expected = rules.run({"Note": rows}, runtime="rete", max_delay="0s")
    with rules.session(runtime="rete") as session:
        for row in rows:
            session.insert(Note(**row))
        results, stats = session.poll(), session.stats()
    assert [(c.data, c.end) for c in results] == [(c.data, c.end) for c in expected]
    assert [r.reason for r in results.rejects] == [r.reason for r in expected.rejects]
    assert stats.redelivered == expected.stats().redelivered > 3
    assert len(straight) > 6


@pytest.mark.parametrize(
    "look",
    [
        lambda session, _: session.stats().read,
        lambda session, _: session.why_not("again").to_dict(),
        lambda session, _: session.insert(Ping(datetime(2026, 1, 2, 12, tzinfo=UTC))),
        lambda session, _: session.insert(Move(1_767_355_200, 0, "a", 1.0)),
        lambda session, _: session.insert(Move(1_800_000_000, 0, "a", 1.0)),
        lambda session, _: session.retract("nothing"),
        lambda session, _: session.drain(),
        lambda session, _: session.close(),
        lambda session, rules: session.replace_rules(rules),
        lambda session, _: (session.stats().read, session._engine.runtime.export().clock),
        lambda session, _: session.now,
    ],
)
def test_whatever_comes_after_idle_events_knows_of_them(look, straight):
    rules = fyke.RuleSet()
    rules.event(time="at")(Ping)
    rules.event(time="at")(Call)
    rules.event(time="ts")(Move)

    @rules.rule
    def again(r: Rule, call: Call, move: Move, ping: Ping) -> None:
        r.where(call.long)
        r.emit("Again")

    def outcome(**options):
        with Scenario(rules, runtime="rete", **options) as session:
            for day in (1, 2, 3):
                session.insert(Call(datetime(2026, 1, day, tzinfo=ZoneInfo("UTC")), "a", False))
            return look(session, rules), session.poll().rejects, session.stats().read, session.now

    assert outcome() == outcome(**GENERAL)
    assert len(straight) >= 2


def test_threads_that_insert_lose_nothing_to_one_that_does_all_else(straight):
    def insert(thread):
        return [session.insert(Order(1, "a", 500.0 if n % 10 else 1.0)) for n in range(400)]

    interval, changes = sys.getswitchinterval(), []
    sys.setswitchinterval(1e-5)
    try:
        with shop.rules.session(runtime="rete") as session, ThreadPoolExecutor(3) as pool:
            inserted = pool.map(insert, range(3))
            for _ in range(10):
                changes += session.poll()
                session.replace_rules(shop.rules)
                session.insert(Paid, {"ts": 1, "ref": "other"})
            ids = [id for own in inserted for id in own]
    finally:
        sys.setswitchinterval(interval)
    changes += session.poll()
    assert (len(set(ids)), session.stats().read, session.stats().pending) == (1200, 1210, 1200)
    assert len({each.causes for each in changes}) == len(changes) == 1080
    assert len(straight) > 1000


@pytest.mark.parametrize("options", [{}, GENERAL])
def test_a_limit_that_no_insertion_met_does_not_stop_an_explanation(options):
    with shop.rules.session(runtime="rete", match_limit=20, **options) as session:
        ids = [session.insert(Order(20 * n, "a", 500.0)) for n in range(100)]
        *_, last = (each for each in session.poll() if each.type == "Dear")
        assert [each.id for each in session.why(last.id).because] == ids[-1:]


def test_a_closed_session_takes_none(straight):
    with shop.rules.session() as session:
        for ts in range(300):
            session.insert(Order(ts, "a"))
    assert straight
    with pytest.raises(fyke.UsageError, match="closed"):
        session.insert(Order(300, "a"))


@pytest.mark.parametrize(
    ("more", "is_straight"),
    [({"note": [1]}, True), ({"COST": 1}, True), ({"Price": 1}, False), ({"@id": "x"}, False)],
)
def test_further_keys_keep_a_record_on_its_shortcut_unless_they_count(more, is_straight, straight):
    rules = fyke.RuleSet()

    @rules.event(time="ts", columns={"cost": "Price"})
    @dataclass
    class Sale:
        ts: int
        cost: int

    @rules.rule
    def sold(r: Rule, sale: Sale):
        r.emit("Sold", cost=sale.cost)

    records = [{"ts": n, "cost": 5, **more} for n in range(4)]
    with rules.session(runtime="rete") as session:
        for record in records:
            session.insert(Sale, record)
        assert [e.data for e in session.poll()] == [e.data for e in rules.run({Sale: records})]
    assert bool(straight) == is_straight
