import gc
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

import fyke
from fyke import Rule
from fyke.session import backlog
from fyke.session.runtimes import ChosenRuntime
from tests.session.shop import Order, Paid, Stock, rules


@dataclass
class Count:
    n: int


def brief(changes):
    return [(c.op, c.type, *c.data.values()) for c in changes]


def counting():
    own = fyke.RuleSet()
    own.fact(Count)

    @own.rule
    def seen(r: Rule, c: Count) -> None:
        r.emit("Seen", n=c.n)

    return own


def test_a_poll_gives_what_is_new(runtime):
    with rules.session(runtime=runtime) as session:
        id = session.insert(Stock("nut", 1))
        session.insert(Order, {"ts": 1, "ref": "a"})
        assert brief(session.poll()) == [("+", "Low", "nut", 1)]
        assert not session.poll()
        session.retract(id)
        session.advance(12)
        assert brief(session.poll()) == [("-", "Low", "nut", 1), ("+", "Unpaid", "a")]


def test_rejects_come_with_the_poll(runtime):
    with rules.session(runtime=runtime) as session:
        session.insert(Order(5, "a"))
        session.insert(Order(4, "b"))
        session.retract("nothing")
        late, unknown = session.poll().rejects
        assert (late.reason, unknown.reason) == ("late", "unknown_id")
        assert unknown.record == {"@op": "-", "@id": "nothing"}
        assert session.stats().rejected == {"late": 1, "unknown_id": 1}
        assert session.poll().rejects == []


def test_a_packet_is_one_step(runtime):
    with rules.session(runtime=runtime) as session:
        with session.packet():
            session.insert(Stock("nut", 1))
            assert not session.poll()
            session.insert("Stock", [Stock("nut", 9), Stock("bolt", 2)])
        assert brief(session.poll()) == [("+", "Low", "bolt", 2)]


def test_an_aborted_packet_applies_nothing(runtime):
    with rules.session(runtime=runtime) as session:
        id = session.insert(Stock("nut", 1))
        with pytest.raises(KeyError), session.packet():
            session.retract(id)
            session.insert(Order(100, "a", 500.0))
            raise KeyError
        session.insert(Order(1, "b", 500.0))
        assert brief(session.poll()) == [("+", "Low", "nut", 1), ("+", "Dear", "b")]


def test_drain_releases_held_events_and_runs_timers(runtime):
    with rules.session(runtime=runtime, max_delay="5s") as session:
        for event in (Paid(3, "a"), Order(1, "a"), Order(2, "b")):
            session.insert(event)
        assert session.stats().held == 3
        session.drain()
        assert brief(session.poll()) == [("+", "Unpaid", "b")]
        assert (session.stats().held, session.stats().pending) == (0, 0)


def test_closing_releases_held_events_and_leaves_timers(runtime):
    with rules.session(runtime=runtime, max_delay="5s") as session:
        session.insert(Order(1, "a", 500.0))
    session.close()
    assert brief(session.poll()) == [("+", "Dear", "a")]
    assert session.stats().pending == 1
    with pytest.raises(fyke.UsageError, match="closed"):
        session.insert(Order(2, "b"))


def test_a_subscriber_hears_only_of_later_changes_and_at_once(runtime):
    heard = []
    with rules.session(runtime=runtime) as session:
        session.insert(Stock("nut", 1))
        session.subscribe("Low", heard.append)
        session.insert(Stock("nut", 9))
        assert brief(heard) == [("-", "Low", "nut", 1)]
        assert len(session.poll()) == 2


def test_a_subscriber_may_insert_without_end_to_the_stack():
    first, second = [], []

    def go_on(change):
        first.append(change.data["n"])
        if change.data["n"] < 3_000:
            session.insert(Count(change.data["n"] + 1))

    with counting().session() as session:
        session.subscribe("Seen", go_on)
        session.subscribe("Seen", lambda change: second.append(change.data["n"]))
        session.insert(Count(0))
    assert first == second == list(range(3_001))


@pytest.mark.parametrize("batch_size", [1, 2, 100])
def test_what_a_call_inserts_follows_the_whole_table(runtime, batch_size):
    own = counting()

    @own.rule
    def echo(r: Rule, c: Count) -> None:
        r.where(c.n < 10)
        r.call(lambda n: session.insert(Count(n + 10)), c.n)

    with own.session(runtime=runtime, batch_size=batch_size) as session:
        session.insert(Count, [Count(1), Count(2), Count(3)])
        session.insert(Count(4))
        assert [c.data["n"] for c in session.poll()] == [1, 2, 3, 11, 12, 13, 4, 14]


def test_a_subscriber_that_raises_holds_up_no_other():
    heard = []
    with counting().session() as session:
        session.subscribe("Seen", lambda change: 1 / change.data["n"])
        session.subscribe("Seen", heard.append)
        with pytest.raises(ZeroDivisionError):
            session.insert(Count, [Count(0), Count(1)])
        session.insert(Count(2))
    assert [c.data["n"] for c in heard] == [0, 1, 2]


def test_the_firing_limit_fails_the_insert_and_the_session(runtime):
    own = counting()

    @own.rule
    def again(r: Rule, c: Count) -> None:
        r.insert(Count, n=c.n + 1)

    with own.session(runtime=runtime, firing_limit=20) as session:
        with pytest.raises(fyke.RunError, match="again"):
            session.insert(Count(0))
        with pytest.raises(fyke.RunError, match="new session"):
            session.insert(Count(0))


def test_threads_lose_nothing_and_do_not_join_anothers_packet(runtime):
    def work(n):
        try:
            with session.packet():
                session.insert(Count(n))
                if n % 2:
                    raise KeyError
        except KeyError:
            return list(session.poll())
        return []

    with counting().session(runtime=runtime) as session, ThreadPoolExecutor(4) as pool:
        changes = [c for polled in pool.map(work, range(200)) for c in polled]
        changes += session.poll()
    assert sorted(c.data["n"] for c in changes) == list(range(0, 200, 2))


def test_single_inserts_reach_the_batch_runtime_together(monkeypatch):
    sizes, apply = [], ChosenRuntime.apply
    with rules.session(runtime="batch", batch_size=60) as session:
        monkeypatch.setattr(
            ChosenRuntime, "apply", lambda r, s: sizes.append(len(s)) or apply(r, s)
        )
        for n in range(100):
            session.insert(Order(n, "a", 500.0))
        assert session.poll().table("Dear").num_rows == 100
    assert sizes == [60, 40]


@pytest.mark.parametrize("polls", [True, False])
def test_a_long_session_does_not_grow(polls, monkeypatch):
    def size_after(times):
        for n in times:
            session.insert(Order(n, str(n), 500.0, n % 2))
            if polls:
                session.poll()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    monkeypatch.setattr(backlog, "UNPOLLED", 100)
    tracemalloc.start()
    try:
        with rules.session(history=1_000) as session:
            session.subscribe("Dear", id)
            early, late = size_after(range(3_000)), size_after(range(3_000, 9_000))
    finally:
        tracemalloc.stop()
    assert late - early < 200_000


def test_a_first_poll_tells_of_what_it_lacks(monkeypatch):
    monkeypatch.setattr(backlog, "UNPOLLED", 5)
    with counting().session() as session:
        session.subscribe("Seen", id)
        for n in range(20):
            session.insert(Count(n))
        with pytest.warns(UserWarning, match="lacks the oldest 14"):
            assert [c.data["n"] for c in session.poll()] == list(range(14, 20))
        for n in range(20):
            session.insert(Count(n))
        assert len(session.poll()) == 20


@pytest.mark.parametrize(
    ("misuse", "fix"),
    [
        (lambda s: s.insert({"ts": 1}), "@type"),
        (lambda s: s.insert(Paid, Order(1, "a")), "as a Paid"),
        (lambda s: s.retract(Stock("nut", 1)), "the id that insert gave"),
        (lambda s: s.subscribe("Deer", print), "did you mean 'Dear'"),
        (lambda s: s.subscribe("Dear", None), "a function"),
        (lambda s: s.poll().stats(), "stats"),
    ],
)
def test_misuse_names_the_fix(misuse, fix):
    with rules.session() as session, pytest.raises(fyke.UsageError, match=fix):
        misuse(session)
