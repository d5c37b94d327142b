"""A table of arguments gets the same answer from a query's flat form as from the query itself."""

import random
import sys
from itertools import combinations
from unittest.mock import patch

import pyarrow as pa
import pytest

from fyke.analysis.description.queries import describe_queries
from fyke.session.ruleset import plan_of
from fyke.session.runtimes import ChosenRuntime
from tests.effort import seeds
from tests.languages.drl.flat.sides import load

TYPES = """
declare Link  thing : String  place : String  end
declare Item  name : String = "b"  size : int  rank : Long  weight : double  end
declare Alarm @role(event)  name : String  end
"""
INSIDE = """
query inside(String x, String y) Link(x, y;) or (Link(z, y;) and inside(x, z;)) end
"""
QUERIES = f"""{TYPES}{INSIDE}
query above(String x, String y) Link(x, y;) or (Link(x, z;) and ?above(z, y;)) end
query twice(String x, String y) Link(x, y;) or (twice(x, z;) and twice(z, y;)) end
query cyclic(String x) inside(x, x;) end
query inA(String x) inside(x, "a";) end
query named(String name, int size) Item(name := name, size : size, $r : rank) end
query placed(String thing, String place) Link(thing, place;) Link(place, thing;) end
query ranked(Long r, String n) Item(r := rank, n := name, weight > 0.5 || size in (1, 2)) end
query sized(int s) Item(s := size) Item($n : name, s := rank) end
query larger(int s, String n) Item(size > s, n := name, name != "c") end
query other(String x, String y) Link(thing == x, y := place, place != x) end
query before(String x, String y) Link(x, y;) Item(name < y || name == null) eval(x != y) end
query root(String x) Link(z, x;) not Link(x, w;) exists Item(name == x, rank >= 0) end
query lacks(String x) not Item(x, 1;) end
query via(String n, int s) Item(s := rank) larger(s, n;) inside(n, $up;) end
"""
INPUTS = {"larger": {"s"}, "other": {"x"}, "lacks": {"x"}}
NAMES, NUMBERS = [None, "", "a", "b", "c", "é"], [None, 0, 1, 2, -1]


def change(draw, sessions, ids):
    if ids and draw.random() < 0.25:
        gone = ids.pop(draw.randrange(len(ids)))
        for each in sessions:
            each.retract(gone)
        return
    kind, pools = draw.choice(
        [
            ("Link", {"thing": NAMES, "place": NAMES}),
            ("Item", {"name": NAMES, "size": NUMBERS, "rank": NUMBERS, "weight": [0.0, 1.0]}),
        ]
    )
    fields = {name: draw.choice(pool) for name, pool in pools.items() if draw.random() < 0.9}
    for _ in range(draw.choice([1, 1, 2])):
        ids.append(f"f{draw.random()}")
        for each in sessions:
            each.insert(kind, fields | {"@id": ids[-1]})


def on_columns(session, name, table):
    with patch.object(ChosenRuntime, "query", side_effect=AssertionError("ran on rows")):
        return session.query(name, table)


@pytest.mark.parametrize("seed", seeds(3))
def test_both_forms_give_one_table(seed):
    draw, rules, ids, rows = random.Random(seed), load(QUERIES), [], 0
    program = plan_of(rules).program
    assert [each.reason for each in program.production_queries if each.reason] == []
    kinds = {q.name: {f.name: str(f.type) for f in q.columns} for q in program.queries}
    with rules.session(runtime="batch") as flat, load(QUERIES, False).session() as plain:
        for _ in range(3):
            for _ in range(10):
                change(draw, (flat, plain), ids)
            for query in program.production_queries:
                name = query.name
                for bound in (c for n in (1, 2) for c in combinations(query.parameters, n)):
                    if not INPUTS.get(name, set()) <= set(bound):
                        continue
                    pools = {p: NAMES if kinds[name][p] == "string" else NUMBERS for p in bound}
                    table = pa.table({p: [*draw.choices(v, k=6), v[2]] for p, v in pools.items()})
                    wanted = plain.query(name, table)
                    assert on_columns(flat, name, table).equals(wanted), (name, table, wanted)
                    assert on_columns(flat, name, table.to_pylist()).equals(wanted)
                    rows += len(wanted)
    assert rows > 100


@pytest.mark.parametrize("runtime", ["rete", "batch"])
def test_null_is_a_value_and_a_table_is_a_set(runtime):
    with load(QUERIES).session(runtime=runtime) as session:
        for thing, place in [("key", None), ("key", None), (None, "desk"), ("", "bin")]:
            session.insert("Link", {"thing": thing, "place": place})
        found = session.query("inside", pa.table({"x": ["key", None, "key"]}))
        assert found.to_pydict() == {"x": ["key", "key", None], "y": ["desk", None, "desk"]}
        for _ in range(2):
            session.insert("Item", {"name": "key", "size": 3})
        assert len(session.query("named", "key")) == 2
        assert len(session.query("named", [("key",)])) == 1


def outcome(runtime, name, table):
    with load(QUERIES).session(runtime=runtime) as session:
        session.insert("Item", {"name": "7", "size": 3, "rank": 2**40})
        try:
            return session.query(name, table)
        except Exception as error:
            return type(error)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("named", {"name": [7]}),
        ("named", {"size": ["3"]}),
        ("named", {"size": [3.0]}),
        ("named", {"size": [2**32 + 3]}),
        ("via", {"s": [2**40]}),
        ("larger", {"s": [-(2**40)]}),
        ("named", {"name": pa.array(["7"]).dictionary_encode()}),
        ("named", {"name": pa.array([], pa.string())}),
        ("larger", {"n": ["7"]}),
    ],
)
def test_odd_arguments_fare_alike(name, columns):
    table = pa.table(columns)
    assert outcome("batch", name, table) == outcome("rete", name, table)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("query q(String x) Link(x, y;) end", "on columns"),
        ("query q(String x) Link(thing == x) end", "on columns, if it binds x"),
        ("query q(String x) Alarm(x;) end", "since Alarm is an event"),
        ("query q(String x) $l : Link(x, y;) end", "since $l is not a String"),
        ("query q(int x) Item(size / x > 1) end", "since `size / x > 1` has no exact form"),
        ("query q(String x) p(x;) end query p(String x) Alarm(x;) end", "since it calls p,"),
        (
            "query q(String x) Link(x, y;) end rule r when $l : Link() then delete($l); end",
            "since r can insert or change facts of Link",
        ),
    ],
)
def test_the_plan_says_how_a_table_runs(text, words):
    line = describe_queries(plan_of(load(TYPES + text)).program, "batch")[0]
    assert line.startswith("query q: a table of arguments runs")
    assert words in line


@pytest.mark.parametrize("bound", ["x", "y"])
def test_no_python_runs_per_row(bound):
    def python_calls(size):
        names = [f"n{n}" for n in range(size)]
        links = pa.table({"thing": [*names[size // 4 :], None], "place": names[: -size // 4 + 1]})
        calls = 0

        def count(frame, event, argument):
            nonlocal calls
            calls += 1

        with load(TYPES + INSIDE).session(runtime="batch", firing_limit=10) as session:
            session.insert("Link", links)
            session.poll()
            table = pa.table({bound: names})
            sys.setprofile(count)
            try:
                assert len(session.query("inside", table)) > size
            finally:
                sys.setprofile(None)
        return calls

    python_calls(400)
    assert python_calls(8_000) - python_calls(800) < 2_000


def test_a_long_chain_is_not_taken_for_endless():
    names = [f"n{n}" for n in range(30)]
    with load(QUERIES).session(runtime="batch", firing_limit=10) as session:
        session.insert("Link", pa.table({"thing": names[:-1], "place": names[1:]}))
        assert len(on_columns(session, "inside", pa.table({"x": ["n0"]}))) == 29
