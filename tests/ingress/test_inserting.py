from datetime import UTC, datetime
from unittest.mock import patch

import pyarrow as pa
import pytest

from fyke.ingress import Source
from fyke.model.errors import UsageError
from tests.ingress.harness import RATE, SALE, SECOND, TICK, opened, program, run
from tests.ingress.test_order import story

RULES = program(TICK, RATE, SALE)


def insert(ingress, ts, id):
    return ingress.door.insert("Tick", {"ts": ts, "@id": id})


def test_events_are_held_for_the_delay():
    ingress, outcome = opened(RULES, max_delay=5 * SECOND)
    for ts, id in [(10, "a"), (8, "b"), (13, "c")]:
        assert insert(ingress, ts, id) == id
        outcome.take(ingress.door.release())
    assert (story(outcome), ingress.held, ingress.clock) == ([(8, "b")], 2, 8 * SECOND)
    outcome.take(ingress.flush())
    assert (story(outcome)[1:], ingress.held) == ([(10, "a"), (13, "c")], 0)


def test_an_advance_releases_up_to_its_time_and_never_goes_back():
    ingress, outcome = opened(RULES, max_delay=60 * SECOND)
    insert(ingress, 10, "a"), insert(ingress, 30, "b")
    ingress.door.advance("1970-01-01T00:00:20Z")
    ingress.door.advance(datetime(1970, 1, 1, tzinfo=UTC))
    insert(ingress, 19, "c")
    outcome.take(ingress.door.release())
    assert story(outcome) == [(10, "a"), (20,)]
    assert "advanced to 1970-01-01T00:00:20Z" in outcome.rejects[0].message
    with pytest.raises(UsageError, match="cannot advance the clock"):
        ingress.door.advance("later")


def test_a_packet_is_one_step_for_each_time():
    ingress, outcome = opened(RULES)
    with ingress.door.packet():
        insert(ingress, 7, "a")
        ingress.door.retract("old")
        with ingress.door.packet():
            table = pa.table({"ts": [5, 7], "ref": ["x", "y"]})
            outcome.take(ingress.door.insert_table(Source(table, "Tick")))
        ingress.door.insert("Rate", {"@id": "r"})
        assert not ingress.door.release()
    outcome.take(ingress.door.release())
    assert story(outcome) == [(5, "old", "session:3", "r"), (7, "a", "session:4")]


def test_an_exception_discards_its_packet():
    ingress, outcome = opened(RULES)
    with pytest.raises(KeyError), ingress.door.packet():
        insert(ingress, 9, "a")
        raise KeyError
    insert(ingress, 1, "b")
    outcome.take(ingress.door.release())
    assert story(outcome) == [(1, "b")]


def test_a_record_inserted_while_a_table_is_read_has_an_id_of_its_own():
    with patch("fyke.ingress.opener.PIECE", 1):
        ingress, outcome = opened(RULES, batch_size=1)
        for steps in ingress.door.insert_table(
            Source(pa.table({"ts": [1, 2], "ref": [None] * 2}), "Tick")
        ):
            outcome.take([steps])
            ingress.door.insert("Rate", {})
            outcome.take(ingress.door.release())
    assert [fact.id for fact in outcome.facts] == [f"session:{n}" for n in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("Tick", {"ts": 1, "ref": "é"}),
        ("Tick", {"ts": True, "ref": "a"}),
        ("Tick", {"ts": 2**62, "ref": "a"}),
        ("Tick", {"ts": None, "ref": "a"}),
        ("Tick", {"ts": 1, "REF": "a"}),
        ("Tick", {"ts": 1, "ref": "\ud800"}),
        ("Rate", {"code": None, "rate": 2}),
        ("Sale", {"ts": datetime(2026, 1, 1), "shop": "a", "amount": "1.5"}),
        ("Sale", {"ts": datetime(2026, 1, 1, tzinfo=UTC), "shop": "a", "amount": 1.5}),
    ],
)
def test_an_insertion_reads_a_record_as_a_run_does(name, record):
    ingress, outcome = opened(RULES)
    assert ingress.door.insert(name, record) == "session:1"
    outcome.take(ingress.door.release())
    expected = run(RULES, Source([record], name))
    assert [repr((f.values, f.start, f.end)) for f in outcome.facts] == [
        repr((f.values, f.start, f.end)) for f in expected.facts
    ]
    assert (outcome.problems(), outcome.counts) == (expected.problems(), expected.counts)


def test_an_unknown_type_is_a_usage_error():
    with pytest.raises(UsageError, match="did you mean 'Tick'"):
        opened(RULES)[0].door.insert("Tock", {})
