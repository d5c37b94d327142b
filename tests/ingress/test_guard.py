import json
import os
import random
from dataclasses import astuple, replace
from threading import Thread
from unittest.mock import patch

import pyarrow as pa
import pytest

from fyke.ingress import Source
from fyke.ingress.decoder import Decoder
from fyke.io.text import blocks_of
from fyke.model import types as t
from fyke.model.errors import RunError, UsageError
from fyke.model.rejects import REJECT
from fyke.model.types import Timing
from tests.ingress.harness import RATE, SECOND, TICK, both, fact_type, opened, program, run, saved

RULES = program(TICK, RATE)
ALL, TICKS = "open-sesame-1", "only-ticks-2"


def lines(folder, records):
    texts = (each if isinstance(each, str) else json.dumps(each) for each in records)
    return saved(folder, "in.jsonl", "\n".join(texts), "Tick")


def ticks(folder, times):
    return lines(folder, [{"ts": ts, "ref": "r"} for ts in times])


def reasons(outcome):
    return [(each.position, each.reason) for each in outcome.rejects]


@pytest.fixture
def tokens(tmp_path):
    path = tmp_path / "tokens"
    path.write_text(f"# senders\nroot {ALL}\n\nmeter {TICKS} Tick, Other\n")
    return path


def test_a_record_needs_a_token_that_covers_its_type(tmp_path, tokens):
    records = [
        {"ts": 1, "@token": ALL},
        {"ts": 2, "@token": TICKS},
        {"ts": 900},
        {"ts": 900, "@token": ALL[:-1]},
        {"ts": 900, "@token": 7},
        {"@type": "Rate", "@id": "r", "@token": TICKS},
        {"@op": "-", "@id": "r", "@token": TICKS},
        {"@op": "clock", "@time": 900, "@token": TICKS},
        {"@op": "-", "@type": "Tick", "@id": "r", "@token": TICKS},
        {"ts": 3, "@token": TICKS},
    ]
    outcome = both(RULES, lines(tmp_path, records), tokens=tokens, max_delay=0)
    assert outcome.column(0) == [1, 2, 3]
    assert reasons(outcome) == [(at, "unauthorized") for at in range(3, 9)]
    assert "sesame" not in repr(outcome.rejects) and TICKS not in repr(outcome.rejects)


def test_a_bearer_stands_in_and_tokens_are_checked_on_columns(tokens):
    source = Source(
        pa.table({"ts": [1, 2], "ref": ["a", "b"], "@token": [None, ALL]}), "Tick", token=TICKS
    )
    with patch.object(Decoder, "decode", side_effect=AssertionError):
        assert run(RULES, source, tokens=tokens).column(0) == [1, 2]
    assert TICKS not in repr(Source("-", token=TICKS))


def test_a_session_s_records_need_tokens_too(tokens):
    ingress, outcome = opened(RULES, tokens=tokens)
    ingress.door.insert("Tick", {"ts": 1, "ref": "a"})
    ingress.door.insert("Tick", {"ts": 2, "ref": "a", "@token": ALL})
    outcome.take(ingress.door.release())
    assert outcome.column(0) == [2] and reasons(outcome) == [(1, "unauthorized")]


@pytest.mark.parametrize(
    "line",
    [
        '{"ts": 1, "@token": "hush-hush"',
        '{"ts": 1, "@token": "hush-hu',
        '{"ts": 1, "@token": hush-hush, "ref": "r"}',
        '{"ts": 1, "@token" "hush,hush", "ref": "r"}',
        "{'@token': 'hush,hush'}",
        '[{"\\u0040token": "hush"}]',
        '{"ts": {"@token": "hush"}}',
    ],
)
def test_what_is_named_a_token_is_in_no_reject(tmp_path, line):
    [reject] = both(RULES, lines(tmp_path, [{"ts": 0}, line])).rejects
    assert "hush" not in repr(replace(reject, source=""))


def test_a_valid_token_is_hidden_wherever_it_strays(tmp_path, tokens):
    rows = [f"1,r,{ALL},extra", "1,r,hush,extra", f"{ALL},r,{ALL}", f"{'x' * 48}{ALL},r,{ALL}"]
    source = saved(tmp_path, "in.csv", "\n".join(["ts,ref,@token", *rows]), "Tick")
    shown = repr(both(RULES, source, tokens=tokens).rejects)
    assert shown.count("invalid") == 4 and "open-s" not in shown and "hush" not in shown
    with pytest.raises(UsageError) as error:
        run(RULES, saved(tmp_path, "bare.csv", f"1,r,{ALL}\n", "Tick"), tokens=tokens)
    assert ALL not in str(error.value)


@pytest.mark.parametrize("text", ["", "hush\n", "a hush\nb hush\n"])
def test_a_bad_file_of_tokens_is_refused_unquoted(tokens, text):
    tokens.write_text(text)
    with pytest.raises(UsageError) as error:
        opened(RULES, tokens=tokens)
    assert "hush" not in str(error.value).replace(str(tokens), "")


WATCHED = {"max_delay": 2 * SECOND, "max_future": 60 * SECOND}


@pytest.mark.parametrize(
    ("times", "wrong"),
    [
        ([1, 2, 9_000, 3, 4], [3]),
        ([9_000, 1, 2], [1]),
        ([1, 2, 9_000], [3]),
        ([1, 9_000, 9_001, 2, 3, 4], [2, 3]),
        ([1, 2, 500, 9_000, 501, 502], [4]),
        ([1, 500, 1_000, 1_001], []),
        ([*range(150), 9_000, *range(150, 300)], [151]),
    ],
)
def test_a_replay_tells_a_wrong_clock_from_a_quiet_spell(tmp_path, times, wrong):
    outcome = both(RULES, ticks(tmp_path, times), **WATCHED)
    assert reasons(outcome) == [(at, "future") for at in wrong]
    assert outcome.column(0) == [ts for ts in times if ts < 9_000]
    assert all("--max-future" in each.message for each in outcome.rejects)


def test_a_held_future_event_waits_for_its_time(tmp_path):
    outcome = both(RULES, ticks(tmp_path, [1, 9_000, 2, 3]), future="hold", **WATCHED)
    assert outcome.column(0) == [1, 2, 3, 9_000] and not outcome.rejects


def test_a_sorted_file_is_judged_by_when_it_is_read(tmp_path):
    with patch("fyke.ingress.present.wall_clock", lambda: 1_000 * SECOND):
        outcome = both(RULES, ticks(tmp_path, [900, 1_061, 1, 1_060]), max_future=60 * SECOND)
    assert reasons(outcome) == [(2, "future")]


def test_a_pipe_is_judged_by_the_wall_clock(tmp_path):
    text, pipe = ticks(tmp_path, [800, 990, 1_061, 991]).data.read_text(), tmp_path / "pipe"
    os.mkfifo(pipe)
    Thread(target=pipe.write_text, args=(text,), daemon=True).start()
    with patch("fyke.ingress.present.wall_clock", lambda: 1_000 * SECOND):
        outcome = run(RULES, Source(pipe, "Tick"), max_age=100 * SECOND, **WATCHED)
    assert outcome.column(0) == [990, 991] and reasons(outcome) == [(1, "late"), (3, "future")]
    assert "--max-age" in outcome.rejects[0].message


def test_a_session_is_judged_by_its_own_clock():
    ingress, outcome = opened(RULES, max_future=60 * SECOND)
    for ts in (1, 500, 2):
        ingress.door.insert("Tick", {"ts": ts, "ref": "r"})
    with ingress.door.packet():
        ingress.door.insert("Tick", {"ts": 500, "ref": "r"})
    outcome.take(
        ingress.door.insert_table(Source(pa.table({"ts": [500, 3], "ref": ["r"] * 2}), "Tick"))
    )
    ingress.door.advance(490)
    ingress.door.insert("Tick", {"ts": 500, "ref": "r"})
    outcome.take(ingress.flush())
    assert outcome.column(0) == [1, 2, 3, 500]
    assert [each.reason for each in outcome.rejects] == ["future"] * 3


@pytest.mark.parametrize("options", [{}, {"max_delay": 0}, WATCHED])
def test_rules_can_read_rejects_as_events(tmp_path, options):
    records = [{"ts": "soon"}, {"ts": 5}, {"ts": 9}, "{broken", {"ts": 20}]
    outcome = both(program(TICK, REJECT), lines(tmp_path, records), **options)
    order = [(fact.type, fact.end // SECOND) for fact in outcome.facts]
    assert order == [("Reject", 5), ("Tick", 5), ("Tick", 9), ("Reject", 9), ("Tick", 20)]
    assert outcome.facts[0].values == (*astuple(outcome.rejects[0])[:4], '{"ts": "soon"}')
    assert outcome.facts[3].values[4] == "{broken"


def test_a_reject_is_an_event_in_a_session_and_with_no_other_event(tmp_path):
    rules = program(TICK, REJECT)
    assert both(rules, lines(tmp_path, [{"ts": "soon"}])).column(0) == ["invalid"]
    ingress, outcome = opened(rules)
    for ts in (5, 4, "soon"):
        ingress.door.insert("Tick", {"ts": ts, "ref": "r"})
        outcome.take(ingress.door.release())
    assert outcome.column(0) == [5, "late", "invalid"]


def test_a_user_s_own_type_named_reject_is_left_alone(tmp_path):
    own = fact_type("Reject", Timing("ts"), ts=t.INT)
    assert not both(program(TICK, own), lines(tmp_path, [{"ts": "soon"}])).facts


@pytest.mark.parametrize("place", range(3))
def test_a_long_line_costs_only_itself(tmp_path, place):
    records = [{"ts": 1}, {"ts": 2}]
    records.insert(place, {"ts": 1, "ref": "x" * 300})
    outcome = both(RULES, lines(tmp_path, records), max_record_size=100)
    assert outcome.column(0) == [1, 2] and reasons(outcome) == [(place + 1, "invalid")]
    assert "--max-record-size" in outcome.rejects[0].message


def test_long_lines_are_found_wherever_the_chunks_are_cut():
    rng = random.Random(0)
    for _ in range(300):
        texts = ["x" * rng.randrange(1, 14) for _ in range(8)]
        data, size = "\n".join(texts).encode(), rng.randrange(1, 40)
        blocks = blocks_of((data[at : at + size] for at in range(0, len(data), size)), 8)
        found = [each for block in blocks for each in enumerate(block.lines(), block.first)]
        assert found == list(enumerate([each if len(each) <= 8 else "" for each in texts], 1))


def test_nesting_has_a_limit(tmp_path):
    rules = program(fact_type("Tick", value=t.ANY))
    records = [f'{{"value": {"[" * depth}{"]" * depth}}}' for depth in (100, 101, 900, 50_000)]
    outcome = run(rules, lines(tmp_path, records))
    assert len(outcome.facts) == 1 and reasons(outcome) == [(at, "invalid") for at in (2, 3, 4)]
    assert "--max-depth" in outcome.rejects[0].message


def test_held_records_have_a_limit(tmp_path):
    options = {"max_delay": 60 * SECOND, "max_held": 5}
    with pytest.raises(RunError, match="--max-held"):
        run(RULES, ticks(tmp_path, range(9)), **options)
    ingress, _ = opened(RULES, **options)
    with pytest.raises(RunError, match="--max-held"):
        for ts in range(9):
            ingress.door.insert("Tick", {"ts": ts, "ref": "r"})
