"""Chains that change key, on streams full of ties, where the order of derived events shows."""

import json
from dataclasses import dataclass
from random import Random

import pytest

import fyke
from fyke.analysis.description.stages import describe_stages
from fyke.cluster.streaming import group
from fyke.cluster.streaming.setup import streaming_job
from fyke.planner.stages import lay_out
from fyke.session.options import options_of
from tests.cluster.streaming import generated
from tests.cluster.streaming.test_same_output import streamed


@dataclass
class Move:
    ts: int
    a: int
    b: int


@dataclass
class Pair:
    a: int
    b: int


def by_a(r: fyke.Rule, first: Move, second: Move) -> None:
    r.sequence(first, second, within="3s")
    r.where(first.a == second.a)
    r.emit(Pair, a=first.a, b=first.b)


def crosswise(r: fyke.Rule, first: Move, second: Move) -> None:
    r.sequence(first, second, within="1s")
    r.where(first.a == second.b)
    r.emit(Pair, a=second.a, b=first.b)


def by_b(r: fyke.Rule, first: Move, second: Move) -> None:
    r.sequence(first, second, within="1s")
    r.where(first.b == second.b)
    r.emit(Pair, a=second.a, b=first.a)


def filtered(r: fyke.Rule, move: Move) -> None:
    r.where(move.a > 1)
    r.emit(Pair, a=move.b, b=move.a)


def timed(r: fyke.Rule, move: Move, later: Move) -> None:
    r.absent(later, later.a == move.a, after=move, within="1s")
    r.emit(Pair, a=move.a, b=move.b)


def counted(r: fyke.Rule, pair: Pair, past: Pair) -> None:
    recent = r.window(past, past.b == pair.b, last=3, at=pair)
    r.emit("Recent", all=recent.collect(past.a))


def lone(r: fyke.Rule, move: Move, pair: Pair) -> None:
    recent = r.window(pair, pair.b == move.b, last="1s", at=move)
    r.emit("Before", pairs=recent.count())


def unanswered(r: fyke.Rule, pair: Pair, move: Move) -> None:
    r.absent(move, move.b == pair.b, after=pair, within="1s")
    r.emit("Unanswered", b=pair.b)


@pytest.mark.parametrize(
    ("makers", "is_staged"),
    [([by_a], True), ([by_a, by_b, filtered], True), ([by_a, timed], False), ([crosswise], False)],
    ids=["keyed", "several", "a timer", "two keys for one type"],
)
def test_a_chain_gives_what_one_machine_does(makers, is_staged, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(group, "_MANY", 5)
    rules, rng = fyke.RuleSet(), Random(len(makers))
    rules.event(time="ts")(Move)
    rules.event(Pair)
    for each in (*makers, counted, lone, unanswered):
        rules.rule(each)
    moves = [
        {
            "@type": "Move",
            "@id": f"m{n}",
            "ts": n // 5,
            "a": rng.randrange(5),
            "b": rng.randrange(4),
        }
        for n in range(70)
    ]
    partitions = [[json.dumps(each).encode() for each in moves[first::2]] for first in (0, 1)]
    deployment = streaming_job(rules, options_of({"max_delay": "0s"}), 3, ()).deployed()
    wanted, rejects = generated.on_one_machine(deployment, partitions, tmp_path)
    query = streamed(deployment, partitions, rng)
    assert bool(deployment.layout.handed_on) == is_staged
    plan = describe_stages(lay_out(deployment.program, 3))
    blamed = f"{makers[-1].__name__} hands events on"
    assert (blamed in plan) == (blamed in caplog.text) == ("On a stream" in plan) == (not is_staged)
    assert {each["@type"] for each in wanted} == {"Pair", "Recent", "Before", "Unanswered"}
    assert generated.unordered(query.changes) == generated.unordered(wanted)
    assert query.rejects == rejects == []
