import json
import random
from unittest.mock import patch

import pyarrow as pa
import pytest

from fyke.ingress import Source
from fyke.ingress.decoder import Decoder
from fyke.ingress.revisions import Revisions
from fyke.model import types as t
from fyke.model.errors import UsageError
from fyke.model.steps import Fact, Retraction
from fyke.model.types import Timing
from tests.ingress.harness import RATE, SECOND, TICK, both, fact_type, opened, program, run, saved

SPAN = fact_type("Span", Timing(), n=t.INT)
RULES = program(TICK, RATE, SPAN)
MINUTE = {"revise_within": 60 * SECOND}


def tick(id, ts, **more):
    return {"@id": id, "ts": ts, "ref": "r"} | more


def amend(id, ts, **more):
    return tick(id, ts, **more) | {"@op": "~"}


def retract(id, **more):
    return {"@op": "-", "@id": id} | more


def lines(folder, records):
    return saved(folder, "in.jsonl", "".join(json.dumps(each) + "\n" for each in records), "Tick")


def told(outcome):
    """Each step that changes something, as `clock: +id@end -id@end`, in seconds."""

    def word(change):
        end = "" if change.end is None else f"@{change.end // SECOND}"
        return f"{'+' if isinstance(change, Fact) else '-'}{change.id}{end}"

    steps = [step for step in outcome.steps if step.changes]
    return [f"{s.clock // SECOND}: {' '.join(map(word, s.changes))}" for s in steps]


@pytest.mark.parametrize(
    ("records", "last"),
    [
        ([retract("a")], ["20: -a@10"]),
        ([retract("a"), retract("a")], ["20: -a@10", "20: -a"]),
        ([retract("a", **{"@type": "Span"})], ["20: -a"]),
        ([tick("a", 30), retract("a")], ["30: +a@30", "30: -a@10 -a@30"]),
        ([tick(None, 30), retract("in.jsonl:3")], ["30: +in.jsonl:3@30", "30: -in.jsonl:3@30"]),
        ([tick("c", 70), retract("a")], ["70: +c@70", "70: -a@10"]),
        ([tick("c", 71), retract("a")], ["71: +c@71", "71: -a"]),
        ([amend("a", 10), amend("a", 15)], ["20: -a@10 +a@10", "20: -a@10 +a@15"]),
        ([amend("b", 20), retract("b")], ["20: -b@20 +b@20", "20: -b@20"]),
        ([amend("a", 25), tick("a", 25)], ["25: -a@10 +a@25"]),
        ([retract("b"), tick("b", 20)], ["20: -b@20"]),
    ],
)
@pytest.mark.parametrize("delay", [None, 0, 5 * SECOND])
def test_an_id_is_resolved_to_the_events_within_the_horizon(tmp_path, records, last, delay):
    source = lines(tmp_path, [tick("a", 10), tick("b", 20), *records])
    outcome = both(RULES, source, max_delay=delay, **MINUTE)
    assert told(outcome) == ["10: +a@10", "20: +b@20", *last]
    assert not outcome.rejects


def test_a_retraction_spares_an_event_on_a_later_line(tmp_path):
    source = lines(tmp_path, [tick("a", 10), tick("b", 20), retract("a"), tick("a", 12)])
    assert told(both(RULES, source, **MINUTE))[1:] == ["12: +a@12", "20: +b@20", "20: -a@10"]


@pytest.mark.parametrize("record", [amend("x", 90), amend("a", 90), amend("b", 10)])
def test_a_rejected_amendment_inserts_nothing(tmp_path, record):
    source = lines(tmp_path, [tick("a", 10), tick("b", 100), record, record])
    outcome = both(RULES, source, **MINUTE)
    assert told(outcome) == ["10: +a@10", "100: +b@100"]
    for position, reject in enumerate(outcome.rejects, 3):
        assert (reject.reason, reject.position) == ("unknown_id", position)
        assert "--revise-within" in reject.message and record.items() <= reject.record.items()
    assert len(outcome.rejects) == 2


@pytest.mark.parametrize("options", [{}, MINUTE])
def test_an_unknown_id_names_the_option(options):
    ingress, outcome = opened(RULES, **options)
    ingress.reject_unknown(Retraction("x", None, "in.jsonl", 4))
    [reject] = outcome.rejects
    assert reject.reason == "unknown_id" and "--revise-within" in reject.message


def test_a_late_event_is_a_revision_once(tmp_path):
    records = [tick("a", 100), tick("b", 50), tick("b", 50), retract("b"), tick("b", 50)]
    source = lines(tmp_path, [*records, tick("c", 39)])
    outcome = both(RULES, source, max_delay=5 * SECOND, late="revise", **MINUTE)
    assert told(outcome) == ["95: +b@50", "100: +a@100", "100: -b@50"]
    [reject] = outcome.rejects
    assert reject.reason == "late" and "--revise-within 61s" in reject.message.replace("1m1", "61")
    assert outcome.counts.redelivered == 2


def test_late_events_need_a_horizon():
    with pytest.raises(UsageError, match="--revise-within"):
        opened(RULES, late="revise")


def test_an_interval_cannot_end_before_it_starts(tmp_path):
    span = {"@type": "Span", "@id": "s", "@start": 9, "@end": 8, "n": 1}
    outcome = both(RULES, lines(tmp_path, [span, span | {"@op": "~"}]), **MINUTE)
    assert [each.reason for each in outcome.rejects] == ["invalid"] * 2 and not outcome.facts


@pytest.mark.parametrize("delay", [None, 5 * SECOND])
@pytest.mark.parametrize("table", [False, True])
def test_a_packet_amends_and_cancels(delay, table):
    ingress, outcome = opened(RULES, max_delay=delay, **MINUTE)
    first = [tick("a", 10), tick("b", 20)]
    outcome.take(
        ingress.door.insert_table(Source(pa.Table.from_pylist(first) if table else first, "Tick"))
    )
    with ingress.door.packet():
        ingress.door.retract("a")
        ingress.door.insert("Tick", tick("a", 10))
    with ingress.door.packet():
        ingress.door.insert("Tick", tick("c", 21))
        ingress.door.retract(ingress.door.insert("Tick", tick(None, 22)))
        ingress.door.retract("b")
    outcome.take(ingress.flush())
    assert told(outcome)[2:] == ["20: -a@10 +a@10", "21: +c@21 -b@20"]
    assert not outcome.rejects


def generated(rng, count):
    records, now, ids = [], 0, ["none"]
    for position in range(1, count + 1):
        now += rng.choice([0, 0, 1, 3])
        ts, old = now - rng.choice([0] * 6 + [2, 9, 30]), rng.choice(ids[-12:])
        again = None if ":" in old else old
        new = rng.choice([None, again, f"{position}", f"an id of many bytes, number {position}"])
        kind = {"@type": rng.choice(["Tick", "Span"]), "@time": ts}
        rate = {"@type": "Rate", "@id": old, "@op": rng.choice("+~")}
        choices = [tick(new, ts) | kind] * 8 + [retract(old), retract(old) | kind]
        records.append(rng.choice([*choices, amend(old, ts) | kind, rate, *records[-3:][:1]]))
        ids.append(records[-1]["@id"] or f"in.jsonl:{position}")
    return records


@pytest.mark.parametrize("seed", range(6))
def test_rows_and_columns_agree_and_every_revision_can_be_made(tmp_path, seed):
    options = [{}, {"max_delay": 3 * SECOND}, {"max_delay": SECOND, "late": "revise"}][seed % 3]
    source = lines(tmp_path, generated(random.Random(seed), 160))
    live = set()
    for step in both(RULES, source, revise_within=20 * SECOND, **options).steps:
        for change in (each for each in step.changes if each.end is not None):
            key = change.type, change.id, change.end
            assert 0 <= step.clock - change.end <= 20 * SECOND
            assert (key in live) == isinstance(change, Retraction)
            live ^= {key}


@pytest.mark.parametrize("given", [False, True])
def test_ordinary_revisions_stay_on_columns(given):
    rows = []
    for n in range(1, 3_001):
        id = f"e{n - 7}" if given else f"Tick:{n - 7}"
        rows.append({"@op": None} | tick(f"e{n}" if given else None, n))
        if n % 20 == 0:
            rows[-1] = amend(id, n - 7) if n % 40 else retract(id)
    with (
        patch("fyke.ingress.opener.PIECE", 100),
        patch.object(Decoder, "decode", side_effect=AssertionError),
        patch.object(Revisions, "resolved", side_effect=AssertionError),
    ):
        table = Source(pa.Table.from_pylist(rows), "Tick")
        outcome = run(RULES, table, batch_size=100, revise_within=2_000 * SECOND)
    assert told(outcome) == told(run(RULES, Source(rows, "Tick"), revise_within=2_000 * SECOND))
    assert sum("-" in each for each in told(outcome)) == 150


def test_what_is_past_the_horizon_is_forgotten():
    ingress, _ = opened(RULES, late="revise", **MINUTE)
    for n in range(0, 20_000, 100):
        table = pa.table({"@id": [f"t{n}"], "ts": [n], "ref": ["r"]})
        list(ingress.door.insert_table(Source(table, "Tick")))
        for ts in range(n, n + 100):
            ingress.door.insert("Tick", tick(f"r{ts}", ts))
        ingress.door.retract(f"r{n + 99}")
        ingress.door.release()
    revisions = ingress._sequencer.revisions
    assert sum(revisions.knows(f"r{ts}" for ts in range(20_000))) < 5_000
    assert revisions.ledger.hand_over(["t0", "t19000"]) == ([], [])
