"""Law 4 for input: a stop at any rest, and a new ingress, change nothing that comes out."""

import gzip
import json
import os
import random
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from decimal import Decimal
from unittest.mock import patch

import pyarrow as pa
import pytest
from pyarrow import parquet

from fyke.ingress import Source
from fyke.model import types as t
from fyke.model.errors import UsageError
from fyke.model.rejects import REJECT
from fyke.model.types import Timing
from tests.ingress.harness import (
    RATE,
    SALE,
    SECOND,
    TICK,
    Outcome,
    fact_type,
    opened,
    optional,
    program,
    saved,
)

RULES = program(TICK, RATE)


@contextmanager
def in_crumbs(columns):
    with ExitStack() as stack:
        for name, value in {
            "ingress.opener.ROW_LIMIT": -1 if columns else 10**9,
            "ingress.opener.PIECE": 7,
            "ingress.backlog.BUDGET": 900,
            "ingress.backlog.BLOCK": 5,
            "ingress.present.WITNESSES": 8,
            "io.streams.CHUNK": 500,
            "io.formats.CHUNK": 500,
        }.items():
            stack.enter_context(patch(f"fyke.{name}", value))
        yield


def resumed(rules, parts, **options):
    ingress, outcome = opened(rules, **options)
    if parts:
        ingress.restore(parts)
    return ingress, outcome


def run_from(parts, *sources, rules=RULES, **options):
    """The outcome, and the last checkpoint."""
    ingress, outcome = resumed(rules, parts, **options)
    outcome.take(ingress.run(sources))
    return outcome, ingress.export()


def rests(rules, parts, sources, **options):
    """The whole outcome, and at each rest a checkpoint with the outcome until then."""
    ingress, outcome = resumed(rules, parts, **options)
    found = []

    def rest():
        found.append((ingress.export(), Outcome(list(outcome.steps), list(outcome.rejects))))

    for steps in ingress.run(sources, rest=rest):
        outcome.take([steps])
        rest()
    rest()
    return outcome, found


def joined(*outcomes):
    steps = Outcome([step for each in outcomes for step in each.steps]).essence()[0]
    return steps, [reject for each in outcomes for reject in each.rejects]


def disordered(seed, count=45):
    """Events with ties, stragglers, copies, faults, revisions and plain facts among them."""
    chance, made = random.Random(seed), []
    for n in range(count):
        tick = {"@type": "Tick", "ts": n // 2 - chance.choice([0, 0, 1, 2, 9]), "ref": f"r{n}"}
        earlier = {"@id": f"{seed}-{n - chance.randrange(1, 9)}"}
        made += chance.choice(
            [
                *[[tick], [tick | {"@id": f"{seed}-{n}"}]] * 4,
                [tick | {"@id": f"{seed}-{n}"}] * 2,
                [chance.choice(made or [tick])],
                [tick | {"ts": "soon"}],
                [tick | {"ts": 10_000 + n}] if n == 20 else [],
                [{"@type": "Rate", "code": "x", "rate": n}],
                [{"@op": "-"} | earlier],
                [tick | {"@op": "~"} | earlier],
            ]
        )
    return lines(*made)


def lines(*records):
    return "".join(f"{json.dumps(each)}\n" for each in records)


def ticks(*times):
    return lines(*({"@type": "Tick", "ts": ts, "ref": "r"} for ts in times))


def ids(outcome):
    return [fact.id for fact in outcome.facts]


@pytest.mark.parametrize("columns", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_delay": 2 * SECOND, "max_future": 100 * SECOND},
        {"max_delay": SECOND, "revise_within": 12 * SECOND, "late": "revise"},
    ],
)
def test_a_stop_at_any_rest_is_invisible(tmp_path, columns, options):
    saved(tmp_path, "a1.jsonl", disordered(1))
    saved(tmp_path, "a2.jsonl.gz", gzip.compress(disordered(2).encode()))
    rows = "".join(f'{n // 2},"two\nlines {n}"\n' for n in range(50))
    parquet.write_table(pa.table({"ts": range(20), "ref": ["p"] * 20}), tmp_path / "c.parquet")
    sources = [
        Source(str(tmp_path / "a*")),
        saved(tmp_path, "b.csv", f"ts,ref\n{rows}", "Tick"),
        Source(tmp_path / "c.parquet", "Tick"),
    ]
    rules, options = program(TICK, RATE, REJECT), options | {"batch_size": 6}
    with in_crumbs(columns):
        whole, found = rests(rules, None, sources, **options)
        assert len(found) > 40 and len(whole.rejects) > 3
        for parts, before in found[:: 7 if columns else 2]:
            after, _ = run_from(parts, *sources, rules=rules, **options)
            assert joined(before, after) == joined(whole)
        # A run that has itself been resumed.
        parts, before = found[len(found) // 2]
        for again, between in rests(rules, parts, sources, **options)[1][:14:4]:
            after, _ = run_from(again, *sources, rules=rules, **options)
            assert joined(before, between, after) == joined(whole)


@pytest.mark.parametrize("columns", [False, True])
@pytest.mark.parametrize("delay", [None, SECOND])
def test_only_what_is_new_is_read(tmp_path, columns, delay):
    def again(parts):
        with in_crumbs(columns):
            return run_from(parts, Source(str(tmp_path / "*.jsonl")), max_delay=delay)

    path = saved(tmp_path, "m.jsonl", ticks(1, "bad", 5)).data
    first, parts = again(None)
    assert (ids(first), len(first.rejects)) == (["m.jsonl:1", "m.jsonl:3"], 1)
    with patch("fyke.ingress.opener.open_stream", side_effect=AssertionError):
        same, parts = again(parts)
    assert (same.steps, same.rejects) == ([], [])

    path.write_text(ticks(1, "bad", 5, 4, 5, 7))
    saved(tmp_path, "a.jsonl", ticks(3, 6))
    grown, parts = again(parts)
    assert ids(grown) == ["m.jsonl:5", "a.jsonl:2", "m.jsonl:6"]
    late = sorted((os.path.basename(r.source), r.position, r.reason) for r in grown.rejects)
    assert late == [("a.jsonl", 1, "late"), ("m.jsonl", 4, "late")]
    assert all("in an earlier run" in each.message for each in grown.rejects)

    path.write_text(ticks(8))
    replaced, parts = again(parts)
    assert ids(replaced) == ["m.jsonl:7"]

    path.rename(tmp_path / "old.jsonl")
    path.write_text(ticks(9))
    assert ids(again(parts)[0]) == ["m.jsonl#2:1"]


@pytest.mark.parametrize(("cut", "expected"), [(-9, [2, 3]), (-1, [3]), (None, [3])])
def test_an_unfinished_last_line_is_read_again_only_if_it_grew(tmp_path, cut, expected):
    source = saved(tmp_path, "m.jsonl", ticks(1, 2)[:cut])
    _, parts = run_from(None, source)
    source.data.write_text(ticks(1, 2, 3))
    after, _ = run_from(parts, source)
    assert (ids(after), after.rejects) == ([f"m.jsonl:{n}" for n in expected], [])


def test_a_file_that_was_half_given_out_must_be_there_unchanged(tmp_path):
    source = saved(tmp_path, "m.jsonl", ticks(3, 2, 1))
    found = rests(RULES, None, [source], batch_size=1)[1]
    parts = next(parts for parts, before in found if before.steps)
    with pytest.raises(UsageError, match=r"m\.jsonl is not among the input"):
        run_from(parts)
    source.data.write_text(ticks(7, 8, 9))
    with pytest.raises(UsageError, match=r"m\.jsonl has been changed"):
        run_from(parts, source)


def test_a_pipe_counts_on():
    parts, found = None, []
    for text in (ticks(1, 2), ticks(3)):
        read, write = os.pipe()
        os.write(write, text.encode())
        os.close(write)
        os.dup2(read, 99)
        outcome, parts = run_from(parts, Source("/dev/fd/99"))
        found += ids(outcome)
        os.close(read)
        os.close(99)
    assert found == ["99:1", "99:2", "99:3"]


def test_a_session_resumes_after_any_call():
    def packet(ingress):
        with ingress.door.packet():
            ingress.door.insert("Tick", {"ts": 6, "ref": "p"})
            ingress.door.insert("Rate", {"code": "x", "rate": 1.5})

    calls = [
        lambda i: i.door.insert("Tick", {"ts": "bad"}),
        lambda i: i.door.insert("Tick", {"@id": "a", "ts": 5, "ref": "a"}),
        packet,
        lambda i: i.door.insert("Tick", {"@id": "a", "ts": 5, "ref": "copy"}),
        lambda i: [
            *i.door.insert_table(Source(pa.table({"ts": [7, 6], "ref": ["t", "u"]}), "Tick"))
        ],
        lambda i: i.door.retract("session:3"),
        lambda i: i.door.advance(8),
        lambda i: i.door.insert("Tick", {"@id": "a", "ts": 5, "ref": "late copy"}),
        lambda i: i.door.insert("Tick", {"ts": 7, "ref": "late"}),
        lambda i: i.door.retract("a"),
        lambda i: i.door.insert("Tick", {"ts": 20, "ref": "z"}),
    ]

    def played(cut):
        rules, options = program(TICK, RATE, REJECT), {"max_delay": 3 * SECOND}
        ingress, outcome = opened(rules, revise_within=9 * SECOND, **options)
        outcomes = [outcome]
        for at, call in enumerate(calls):
            if at >= cut:
                ingress, outcome = resumed(
                    rules, ingress.export(), revise_within=9 * SECOND, **options
                )
                outcomes.append(outcome)
            before = ingress.progress()
            call(ingress)
            outcome.take(ingress.door.release())
            assert ingress.progress() != before
        outcome.take(ingress.flush())
        return joined(*outcomes)

    whole = played(len(calls))
    assert [each.reason for each in whole[1]] == ["invalid", "late"]
    assert played(0) == played(5) == whole


def test_a_held_fact_keeps_what_productions_see_of_it():
    rules = program(fact_type("Note", Timing(None), {"open": True}))
    ingress, _ = opened(rules, max_delay=SECOND)
    ingress.door.insert("Note", {"@time": 1, "price": Decimal("1.50"), "tags": ["a"]})
    ingress, outcome = resumed(rules, ingress.export(), max_delay=SECOND)
    outcome.take(ingress.flush())
    [subject] = [fact.subject for fact in outcome.facts]
    assert (str(subject["price"]), subject["tags"]) == ("1.50", ["a"])


@pytest.mark.parametrize("columns", [False, True])
@pytest.mark.parametrize("delay", [None, SECOND])
def test_new_types_are_read_from_the_change_on(tmp_path, columns, delay):
    sale = {"@type": "Sale", "shop": "s", "amount": 1}
    text = "".join(ticks(n) + lines(sale | {"ts": n}) for n in range(40))
    wider = replace(TICK, fields=(*TICK.fields, optional("extra", t.INT, 7)))
    with in_crumbs(columns):
        ingress, outcome = opened(program(TICK), max_delay=delay, batch_size=4)
        for number, steps in enumerate(ingress.run([saved(tmp_path, "m.jsonl", text)])):
            outcome.take([steps])
            if number == 2:
                count = len(outcome.facts)
                ingress.prepare_change(program(wider, SALE))()
    found = {name: [f for f in outcome.facts if f.type == name] for name in ("Tick", "Sale")}
    assert [fact.values for fact in found["Tick"]] == [
        (n, "r", 7)[: 2 if n < count else 3] for n in range(40)
    ]
    first = found["Sale"][0].end // SECOND
    assert [fact.end // SECOND for fact in found["Sale"]] == list(range(first, 40))
    assert count - 1 <= first <= count + 8, "at most the piece that was in hand is passed over"


def test_a_change_that_held_records_do_not_fit_changes_nothing():
    ingress, outcome = opened(RULES, max_delay=SECOND)
    ingress.door.insert("Tick", {"ts": 1, "ref": "a"})
    with pytest.raises(UsageError, match="have no ref of the type int"):
        ingress.prepare_change(program(fact_type("Tick", Timing("ts"), ts=t.INT, ref=t.INT)))()
    ingress.door.insert("Tick", {"ts": 2, "ref": "b"})
    outcome.take(ingress.flush())
    assert outcome.column(1) == ["a", "b"]
