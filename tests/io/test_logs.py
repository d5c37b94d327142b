from datetime import UTC, datetime, timedelta

import pytest

from fyke.model import types as t
from fyke.model.errors import UsageError
from fyke.model.times import format_instant
from fyke.model.types import Timing
from tests.ingress.harness import TICK, both, fact_type, program, saved

STAMP = r"^(?P<ts>\w+ +\d+ [\d:]+) "
LOGIN = fact_type(
    "Login",
    Timing("ts"),
    {"line": STAMP + r"(ok|[(]bad[)]) (?P<user>\pL+) port (?P<port>\S+)$"},
    ts=t.TIMESTAMP,
    user=t.STRING,
    port=t.INT,
)
BAD = fact_type("Bad", Timing("ts"), {"line": STAMP + r"\(bad"}, ts=t.TIMESTAMP)


def times(folder, stamps, **options):
    text = "".join(f"{stamp} ok ann port 1\n" for stamp in stamps)
    outcome = both(program(LOGIN), saved(folder, "in.log", text), **options)
    return [format_instant(fact.end) for fact in outcome.facts]


@pytest.mark.parametrize("name", ["in.log", "in.txt", "messages.1"])
def test_each_type_that_is_found_gives_a_record(tmp_path, name):
    text = (
        "Mar  1 10:00:00 \x1b[32mok\x1b[0m zoë port 22 \r\nrestarting\n\n"
        "Mar  1 10:00:00 (bad) bob port 23\nMar  1 10:00:01 ok cy port none\n"
    )
    outcome = both(program(LOGIN, BAD), saved(tmp_path, name, text), year=2026)
    assert [(fact.type, fact.id, fact.values[1:]) for fact in outcome.facts] == [
        ("Login", f"{name}:1", ("zoë", 22)),
        ("Login", f"{name}:4", ("bob", 23)),
        ("Bad", f"{name}:4", ()),
    ]
    assert [(each.position, each.record) for each in outcome.rejects] == [
        (5, "Mar  1 10:00:01 ok cy port none")
    ]
    assert outcome.counts.skipped_lines == 1


def test_the_year_rolls_over_and_a_straggler_keeps_the_old_one(tmp_path):
    stamps = ["Dec 31 23:59:58", "Jan  1 00:00:01", "Dec 31 23:59:59"]
    stamps += ["Sep  1 00:00:00", "Feb  1 00:00:00"]
    assert times(tmp_path, stamps, year=2020) == [
        "2020-12-31T23:59:58Z",
        "2020-12-31T23:59:59Z",
        "2021-01-01T00:00:01Z",
        "2021-09-01T00:00:00Z",
        "2022-02-01T00:00:00Z",
    ]


def test_a_long_log_rolls_over_at_the_right_line(tmp_path):
    days = [datetime(2021, 11, 1) + timedelta(hours=30 * n) for n in range(400)]
    found = times(tmp_path, [f"{day:%b %d %H:%M:%S}" for day in days], year=2021)
    assert found == [f"{day.isoformat()}Z" for day in days]


def test_with_no_year_the_log_is_as_late_as_it_can_be_without_being_in_the_future(tmp_path):
    now = datetime.now(UTC)
    days = [now + timedelta(days=n) for n in (-4, 4)]
    days = [day + timedelta(days=(day.month, day.day) == (2, 29)) for day in days]
    stamps = [f"{day:%b %d} 00:00:00" for day in days]
    assert times(tmp_path, stamps[:1]) == [f"{days[0]:%Y-%m-%d}T00:00:00Z"]
    assert times(tmp_path, stamps) == [f"{day.year - 1}-{day:%m-%d}T00:00:00Z" for day in days]


def test_a_zone_completes_the_times(tmp_path):
    stamps = ["Mar  8 01:59:00", "Mar  8 03:00:00"]
    found = times(tmp_path, stamps, year=2026, timezone="America/New_York")
    assert found == ["2026-03-08T06:59:00Z", "2026-03-08T07:00:00Z"]


def test_a_log_needs_a_line_pattern(tmp_path):
    with pytest.raises(UsageError, match="line="):
        both(program(TICK), saved(tmp_path, "in.log", "Mar 1 10:00:00 hello\n", "Tick"))
