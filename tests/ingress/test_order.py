import json
import random
import tracemalloc
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

from fyke.ingress import Source
from fyke.ingress.decoder import Decoder
from fyke.model import types as t
from fyke.model.errors import RunError, UsageError
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN
from fyke.model.types import Timing
from tests.ingress.harness import (
    RATE,
    SALE,
    SECOND,
    TICK,
    both,
    fact_type,
    opened,
    program,
    run,
    run_in_columns,
    saved,
)

RULES = program(TICK, RATE, unread=[SALE])


def lines(folder, records, name="in.jsonl"):
    return saved(folder, name, "\n".join(map(json.dumps, records)), "Tick")


def story(outcome):
    """Each step as its clock in seconds and the ids that it touches."""
    return [
        (None if clock == DAWN else clock // SECOND, *(each.id for each in changes))
        for clock, changes in outcome.steps
    ]


def tick(ts, id):
    return {"ts": ts, "@id": id}


def test_sources_are_merged_by_time_then_by_name_then_by_line(tmp_path):
    generator = random.Random(1)
    times = [[generator.randrange(-20, 20) for _ in range(150)] for _ in range(3)]
    sources = [lines(tmp_path, [{"ts": ts} for ts in times[n]], f"{n}") for n in range(2)]
    table = pa.table({"ts": times[2], "ref": pa.nulls(150)})
    expected = sorted((ts, n, at) for n in range(3) for at, ts in enumerate(times[n], 1))
    outcome = both(RULES, *sources, Source(table, "Tick"))
    assert story(outcome) == [(ts, f"{['0', '1', 'Tick'][n]}:{at}") for ts, n, at in expected]


@pytest.mark.parametrize("runner", [run, run_in_columns])
def test_no_batch_has_more_steps_than_asked(tmp_path, runner):
    outcome = runner(RULES, lines(tmp_path, [{"ts": n} for n in range(10)]), batch_size=4)
    assert max(map(len, outcome.batches)) <= 4 and len(outcome.steps) == 10


def test_a_line_with_no_time_follows_every_line_above_it(tmp_path):
    rate = {"@type": "Rate", "@id": "r"}
    records = [rate, tick(5, "a"), {"@op": "-", "@id": "r"}, tick(2, "b"), rate, tick(5, "c")]
    records += [{"@op": "clock", "@time": 9}, rate | {"@op": "~"}]
    outcome = both(RULES, lines(tmp_path, records))
    assert story(outcome) == [
        (None, "r"),
        (2, "b"),
        (5, "a"),
        (5, "r"),
        (5, "r"),
        (5, "c"),
        (9,),
        (9, "r", "r"),
    ]
    assert outcome.steps[3].changes[0] == Retraction("r", None, str(tmp_path / "in.jsonl"), 3)
    assert list(map(type, outcome.steps[-1].changes)) == [Retraction, Fact]


@pytest.mark.parametrize(
    ("record", "reason", "message"),
    [
        ({"@op": "*"}, "invalid", "is no operation"),
        ({"@op": "-"}, "invalid", "needs the @id"),
        ({"@op": "clock"}, "invalid", "needs a @time"),
        ({"@op": "~", "@type": "Rate"}, "invalid", "needs the @id"),
        ({"@op": "~", "@id": "a", "ts": 1}, "unknown_id", "cannot be amended"),
        ({"@id": [1], "ts": 1}, "invalid", "not an id"),
        ({"@type": 3}, "invalid", "names no type"),
    ],
)
def test_a_bad_envelope_is_rejected(tmp_path, record, reason, message):
    [reject] = both(RULES, lines(tmp_path, [record])).rejects
    assert reject.reason == reason and message in reject.message


def test_an_interval_comes_from_the_envelope_if_there_is_no_time_field(tmp_path):
    records = [{"@start": 1, "@end": 4}, {"@time": 2}, {"@start": 3, "@end": 2}, {}]
    outcome = both(program(fact_type("Tick", Timing(), n=t.INT)), lines(tmp_path, records))
    assert [(f.start // SECOND, f.end // SECOND) for f in outcome.facts] == [(2, 2), (1, 4)]
    assert [each.position for each in outcome.rejects] == [3, 4]


def test_an_event_that_no_rule_reads_is_counted_and_moves_the_clock(tmp_path):
    records = [{"@type": "Sale", "ts": 7, "amount": "unchecked"}, {"@type": "Other", "ts": 9}]
    outcome = both(RULES, lines(tmp_path, records))
    assert (story(outcome), outcome.rejects) == ([(7,)], [])
    assert outcome.counts.skipped == {"Sale": 1, "Other": 1}


def test_a_late_event_is_told_which_delay_would_have_let_it_in(tmp_path):
    records = [tick(100, "a"), tick(90, "b"), tick(10, "c"), tick(100, "d")]
    outcome = both(RULES, lines(tmp_path, records), max_delay=10 * SECOND)
    assert story(outcome) == [(90, "b"), (100, "a"), (100, "d")]
    [reject] = outcome.rejects
    assert (reject.reason, reject.position, reject.record) == ("late", 3, records[2])
    assert "--max-delay 1m30s" in reject.message
    assert not both(RULES, lines(tmp_path, records), max_delay=90 * SECOND).rejects


def test_each_source_is_late_only_against_itself(tmp_path):
    sources = lines(tmp_path, [tick(50, "a")], "a"), lines(tmp_path, [tick(1, "b")], "b")
    assert story(both(RULES, *sources, max_delay=0)) == [(1, "b"), (50, "a")]


@pytest.mark.parametrize("max_delay", [None, 0])
def test_a_redelivery_is_dropped_and_counted(tmp_path, max_delay):
    records = [tick(1, "a"), tick(1, "a"), {"ts": 1}, {"ts": 1}, tick(2, "a"), tick(1, "a")]
    outcome = both(RULES, lines(tmp_path, records), max_delay=max_delay)
    assert [fact.id for fact in outcome.facts] == ["a", "in.jsonl:3", "in.jsonl:4", "a"]
    assert (outcome.counts.redelivered, outcome.rejects) == (2, [])


def test_a_copy_from_too_long_ago_is_late(tmp_path):
    records = [tick(1, "a"), tick(2, "b"), tick(1, "a"), tick(1, "a")]
    with patch("fyke.ingress.arrivals.REMEMBERED", 2):
        outcome = both(RULES, lines(tmp_path, records), max_delay=0)
    assert (outcome.counts.redelivered, [each.position for each in outcome.rejects]) == (1, [4])


def test_reference_facts_are_one_packet():
    assert opened(RULES)[0].reference() == [Step(DAWN, [])]
    table = pa.table({"code": ["a", "b"], "rate": [1, 2]})
    ingress, outcome = opened(RULES)
    rows = [{"code": "c", "rate": 3}, {"@type": "Tick", "ts": 1, "ref": "x"}]
    outcome.take([ingress.reference([Source(table, "Rate"), Source(rows, "Rate")])])
    assert story(outcome) == [(None, "Rate:1", "Rate:2", "Rate#2:1")]
    assert "Tick is an event" in outcome.rejects[0].message
    with pytest.raises(UsageError, match="Tick is an event type"):
        ingress.reference([Source([], "Tick")])


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [("in.csv", "ts,ref\n", '{},"a b"\n'), ("in.jsonl", "", '{{"ts": {}, "ref": "a"}}\n')],
)
def test_only_the_bad_rows_are_decoded_in_python(tmp_path, name, header, line):
    text = header + "".join(line.format("x" if n % 100 == 50 else n) for n in range(1_000))
    with patch.object(Decoder, "decode", autospec=True, side_effect=Decoder.decode) as decode:
        outcome = run_in_columns(RULES, saved(tmp_path, name, text, "Tick"))
    assert (len(outcome.facts), len(outcome.rejects), decode.call_count) == (990, 10, 10)


def stream(batches, shuffled=False):
    generator = np.random.default_rng(0)
    schema = pa.schema({"ts": pa.int64(), "ref": pa.string()})

    def batch(n):
        times = generator.integers(10**6, size=20_000) if shuffled else np.full(20_000, n)
        return pa.record_batch([times, pa.repeat("a", 20_000)], schema=schema)

    return Source(pa.RecordBatchReader.from_batches(schema, map(batch, range(batches))), "Tick")


@pytest.mark.parametrize(("shuffled", "max_delay"), [(False, None), (True, None), (False, SECOND)])
def test_memory_does_not_grow_with_the_stream(shuffled, max_delay):
    def peak(batches):
        most = count = last = 0
        tracemalloc.start()
        for batch in opened(RULES, max_delay=max_delay)[0].run([stream(batches, shuffled)]):
            assert last <= batch.clock[0] and (np.diff(batch.clock) >= 0).all()
            count, last = count + len(batch), batch.clock[-1]
            most = max(most, pa.total_allocated_bytes())
        most += tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert count == batches * 20_000
        return most

    with patch("fyke.ingress.backlog.BUDGET", 1 << 23):
        assert peak(60) < 1.25 * peak(12)


def test_no_room_to_spill_is_an_error_with_the_fix(tmp_path):
    with patch("tempfile.tempdir", str(tmp_path / "gone")), pytest.raises(RunError, match="TMPDIR"):
        run_in_columns(RULES, stream(1), budget=1)


def test_progress_reaches_the_total_of_each_stage(tmp_path):
    source, reports = lines(tmp_path, [{"ts": 2}, {"ts": 1}]), []
    list(opened(RULES)[0].run([source], reports.append))
    last = {report.stage: report[1:] for report in reports}
    assert last == {"reading": (19, 19, "bytes"), "matching": (2, 2, "rows")}
