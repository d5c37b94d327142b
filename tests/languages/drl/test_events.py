from datetime import UTC, datetime
from itertools import combinations

import pytest

from fyke.languages.drl.cron import Cron
from fyke.languages.drl.temporal import limits
from fyke.model.times import format_instant, to_micros
from tests.languages.drl.running import clock, fact, load, logged

EVENTS = """
declare A @role(event) @timestamp(ts) @duration(len) ts : long  len : long  n : int end
declare B @role(event) @timestamp(ts) ts : long  n : int end
declare Go end
"""
OPERATORS = "after before during includes overlaps overlappedby coincides meets metby"
OPERATORS += " starts startedby finishes finishedby"


def holds(operator, a, b, bounds=()):
    edges = [{"start": start * 1000, "end": end * 1000} for start, end in (a, b)]
    return all(
        edges[i][left] - edges[j][right] <= micros
        for (i, left), (j, right), micros in limits(operator, bounds)
    )


def test_exactly_one_operator_holds_between_two_intervals():
    intervals = list(combinations(range(5), 2))
    for a in intervals:
        for b in intervals:
            assert sum(holds(each, a, b) for each in OPERATORS.split()) == 1


def test_parameters():
    assert holds("after", (15, 16), (0, 10), (9, 5))
    assert holds("after", (8, 16), (0, 10), (-2, 0))
    assert holds("during", (1, 6), (0, 10), (1, 2, 4, 5))
    assert not holds("during", (1, 8), (0, 10), (1, 2, 4, 5))


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("this after[0, 5ms] $a", ["1"]),
        ("$a before[0, 5ms] this", ["1"]),
        ("this not after[0, 5ms] $a", ["2"]),
        ("this after[1s] $a || n == 1", ["1"]),
        ("ts after[16ms] $a.ts", ["2"]),
    ],
)
def test_operators_in_any_position(test, expected):
    rule = f"{EVENTS} rule r when $a : A() B({test}, $n : n) then log($n); end"
    events = [fact("A", ts=0, len=10), fact("B", ts=15, n=1), fact("B", ts=16, n=2)]
    assert logged(rule, events) == expected


def test_a_not_waits_from_the_end_of_an_interval():
    rule = f"{EVENTS} rule r when $a : A() not B(this after[0, 5ms] $a) then log(1); end"
    assert logged(rule, [fact("A", ts=0, len=10), clock(15)]) == []
    assert logged(rule, [fact("A", ts=0, len=10), clock(16)]) == ["1"]


def test_a_named_window_is_filtered_before_the_patterns_own_tests():
    rule = f"""{EVENTS} declare window Last B(n > 0) over window:length(1) end
    rule r when accumulate(B(n < 5) from window Last; $c : count()) then log($c); end"""
    events = [fact("B", ts=1, n=1), fact("B", ts=2, n=0), fact("B", ts=3, n=9)]
    assert logged(rule, events) == ["0", "1", "0"]


@pytest.mark.parametrize(
    ("timer", "instants"),
    [
        ("duration(2s)", [2]),
        ("timer(int: 1s 3s)", [1, 4, 7]),
        ("timer(int: 1s 3s; repeat-limit=2)", [1, 4]),
        ('timer(expr: "2s", 1000 * 5)', [2, 7]),
        ("timer(cron: 0/4 * * * * ?)", [4, 8]),
    ],
)
def test_timers(timer, instants):
    now = "drools.getKieRuntime().getSessionClock().getCurrentTime() / 1000"
    rule = f"{EVENTS} rule r {timer} when Go() then log({now}); end"
    assert logged(rule, [clock(0), fact("Go"), clock(9_000)]) == list(map(str, instants))


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("0 15 10 ? * 2", "2026-01-05T10:15:00Z"),
        ("0 0 0 ? * 6#3", "2026-01-16T00:00:00Z"),
        ("0 0 0 ? * 6L", "2026-01-30T00:00:00Z"),
        ("0 0 0 L FEB ? 2028", "2028-02-29T00:00:00Z"),
    ],
)
def test_cron_counts_as_quartz_does(schedule, expected):
    start = to_micros(datetime(2026, 1, 1, tzinfo=UTC))
    assert format_instant(Cron(schedule).after(start)) == expected


def test_dates_of_effect_read_the_clock():
    rule = f'{EVENTS} rule r date-effective "01-Jan-2030" when Go() then log(1); end'
    assert logged(rule, [fact("Go")]) == []
    assert logged(rule, [fact("Go")], now="2030-01-01") == ["1"]


@pytest.mark.parametrize("runtime", ["rete", "batch"])
def test_an_event_without_a_timestamp_gets_the_clock(runtime):
    rule = f"""{EVENTS} declare Ping @role(event) end
    rule r when B($n : n, $b : this) Ping(this coincides $b) then log($n); end"""
    events = [fact("B", ts=5, n=1), fact("Ping"), fact("B", ts=6, n=2)]
    assert logged(rule, events, runtime=runtime) == ["1"]


def test_an_imported_type_in_a_window_is_an_event():
    rule = "rule r when accumulate(Tick() over window:length(2); $c : count()) then log($c); end"
    assert logged(rule, [fact("Tick")] * 3) == ["0", "1", "2", "2"]


@pytest.mark.parametrize("runtime", ["rete", "batch"])
def test_entry_points(runtime):
    rules = load(f"""{EVENTS} declare Hit n : int end
    rule atm when B($n : n) from entry-point atm then insert(new Hit($n)); end
    rule web when A($n : n) from entry-point web then insert(new Hit($n)); end
    rule plain when A($n : n) then insert(new Hit(-$n)); end""")
    with rules.session(runtime=runtime) as session:
        session.insert("B", {"ts": 1, "n": 1})
        session.insert("B", {"ts": 1, "n": 2}, entry="other")
        session.insert("A", {"ts": 1, "n": 3})
        session.insert("A", [{"ts": 1, "n": 4}], entry="web")
        assert [each.data["n"] for each in session.poll()] == [1, -3, 4]
        assert session.stats().skipped == {"B at entry point other": 1}
