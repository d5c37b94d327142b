"""Events that go straight to the runtime give what the general path gives.

A limit on state has every step measured, and so keeps a session on the general path.
"""

from dataclasses import dataclass, make_dataclass
from datetime import UTC, datetime, timedelta, timezone
from enum import Enum
from random import Random
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

import fyke
from fyke import Rule
from fyke.ingress import Ingress
from tests.effort import seeds
from tests.session import shop
from tests.session.shop import Order, Paid, Stock

GENERAL = {"max_state": 10**9}


class Ref(Enum):
    A = "a"


@pytest.fixture
def straight(monkeypatch):
    """The events that have gone that way."""
    events, pass_through = [], Ingress.pass_through

    def noting(*arguments):
        event = pass_through(*arguments)
        events.extend([event] if event else [])
        return event

    monkeypatch.setattr(Ingress, "pass_through", noting)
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
    assert stats.redelivered == expected.summary.redelivered > 3
    assert len(straight) > 6


def test_a_closed_session_takes_none(straight):
    with shop.rules.session() as session:
        for ts in range(300):
            session.insert(Order(ts, "a"))
    assert straight
    with pytest.raises(fyke.UsageError, match="closed"):
        session.insert(Order(300, "a"))
