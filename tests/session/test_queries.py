from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fyke
from fyke import Query, Rule
from fyke.analysis.description.components import describe
from fyke.session.ruleset import plan_of


@dataclass
class Edge:
    src: int
    dst: int
    cost: int = 1


@dataclass
class Label:
    node: int
    text: str | None = None
    since: datetime | None = None
    extra: Any = None


def graph_rules(shape="right", visited=None):
    """`visited` gets the source of each edge that the first clause looks at."""
    rules = fyke.RuleSet()
    rules.fact(Edge)
    rules.fact(Label, key="node")

    def visit(node: int) -> bool:
        visited.append(node)
        return True

    @rules.query
    def path(q: Query, e: Edge) -> None:
        if visited is not None:
            q.where(fyke.opaque(visit, e.src))
        q.answer(src=e.src, dst=e.dst)

    def right(q: Query, e: Edge) -> None:
        q.answer(src=e.src, dst=q.ask(path, e.dst).dst)

    def left(q: Query, e: Edge) -> None:
        q.answer(src=q.ask(path, ..., e.src).src, dst=e.dst)

    def double(q: Query) -> None:
        first = q.ask(path)
        q.answer(src=first.src, dst=q.ask("path", src=first.dst).dst)

    rules.query(name="path")({"right": right, "left": left, "double": double}[shape])
    return rules


def session_of(rules, runtime, *edges, **options):
    return rules.session(runtime=runtime, facts={Edge: [Edge(*each) for each in edges]}, **options)


def pairs(rows):
    return [tuple(row.values()) for row in rows]


@pytest.mark.parametrize("shape", ["right", "left", "double"])
def test_any_column_can_be_bound_and_cycles_end(runtime, shape):
    with session_of(graph_rules(shape), runtime, (3, 1), (1, 2), (2, 3), (3, 4), (7, 8)) as s:
        assert s.query("path", 3) == [{"src": 3, "dst": dst} for dst in (1, 2, 3, 4)]
        assert pairs(s.query("path", dst=4)) == [(1, 4), (2, 4), (3, 4)]
        assert s.query("path", ..., 8) == s.query("path", 7, 8) == [{"src": 7, "dst": 8}]
        assert s.query("path", 4) == s.query("path", 1, 8) == s.query("path", None) == []
        assert len(s.query("path")) == 13


@pytest.mark.parametrize("shape", ["right", "left"])
def test_a_call_looks_only_at_what_it_leads_to(runtime, shape):
    visited = []
    ring = [(n, (n + 1) % 40) for n in range(40)]
    elsewhere = [(n, n + 1) for n in range(100, 2_000)]
    with session_of(graph_rules(shape, visited), runtime, *ring, *elsewhere) as s:
        assert pairs(s.query("path", 5)) == [(5, n) for n in range(40)]
    assert set(visited) <= set(range(40))
    assert len(visited) <= 2 * 40


def test_answers_follow_insertions_retractions_and_keys(runtime):
    rules = graph_rules()

    @rules.query
    def named(q: Query, start: int, label: Label) -> None:
        q.ask("path", start, label.node)
        q.answer(text=label.text)

    with session_of(rules, runtime, (1, 2)) as s:
        assert s.query(named, 1) == []
        s.insert(Label(3, "old"))
        s.insert(Label(2))
        bridge = s.insert(Edge(2, 3))
        assert pairs(s.query(named, 1)) == [(1, "old"), (1, None)]
        s.insert(Label(3, "new"))
        assert pairs(s.query(named, start=1)) == [(1, "new"), (1, None)]
        s.retract(bridge)
        assert pairs(s.query(named, 1)) == [(1, None)]


def test_it_sees_what_rules_derive_and_withdraw(runtime):
    rules = graph_rules()

    @rules.rule
    def tunnel(r: Rule, label: Label) -> None:
        r.emit(Edge, src=label.node, dst=0)

    with session_of(rules, runtime, (1, 2)) as s:
        label = s.insert(Label(2))
        assert pairs(s.query("path", 1)) == [(1, 0), (1, 2)]
        s.retract(label)
        assert pairs(s.query("path", 1)) == [(1, 2)]


def test_absent_exists_unless_and_ids(runtime):
    rules = graph_rules()

    @rules.query
    def dead_end(q: Query, e: Edge, onward: Edge, label: Label) -> None:
        q.absent(onward, onward.src == e.dst)
        q.exists(label, label.node == e.dst)
        q.unless("path", 1, e.dst)
        q.answer(node=e.dst, by=fyke.id_of(e))

    with session_of(rules, runtime, (1, 2), (5, 6), (6, 7)) as s:
        s.insert(Label, [Label(2), Label(6), Label(9)])
        last = s.insert(Edge(6, 9))
        assert s.query("dead_end") == s.query("dead_end", by=last) == [{"node": 9, "by": last}]


@pytest.mark.parametrize(
    "table",
    [
        pa.table({"src": pa.array([2, 1, 2, None, 9], pa.int32())}),
        pa.table({"src": ["2", "1"]}),
        pd.DataFrame({"src": [2.0, 1.0, None]}, index=[5, 3, 9]),
        pl.DataFrame({"src": [2, 1]}),
        duckdb.sql("select * from (values (2), (1)) t(src)"),
        [{"src": 2}, {"src": 1}],
        [(2,), (1, ...)],
    ],
    ids=lambda table: type(table).__name__,
)
def test_a_table_of_arguments_gives_one_table(runtime, table):
    with session_of(graph_rules(), runtime, (1, 2), (2, 3), (3, 4)) as s:
        got = s.query("path", table)
    assert got.to_pydict() == {"src": [1, 1, 1, 2, 2], "dst": [2, 3, 4, 3, 4]}


def test_an_empty_table_keeps_its_types(runtime):
    with session_of(graph_rules(), runtime) as s:
        for empty in ([], pa.table({"dst": pa.array([], pa.int64())}), pa.table({"src": [1]})):
            assert (
                s.query("path", empty) == pa.schema({"src": "int64", "dst": "int64"}).empty_table()
            )


def test_values_of_every_kind_come_sorted_and_as_copies(runtime):
    rules = graph_rules()

    @rules.query
    def extras(q: Query, after: datetime, label: Label) -> None:
        q.where(label.since > after)
        q.answer(extra=label.extra)

    since, values = datetime(2026, 1, 2, tzinfo=UTC), [True, 1, 2.5, "a", [1], {"a": 1}, None]
    with session_of(rules, runtime) as s:
        for node, value in enumerate([*values[::-1], 2.5]):
            s.insert(Label(node, since=since, extra=value))
        s.query(extras, "2026-01-01")[4]["extra"].append(2)
        assert [row["extra"] for row in s.query(extras, "2026-01-01")] == values
        assert s.query(extras, [{"after": "2026-01-01", "extra": "a"}])["extra"].to_pylist() == [
            "a"
        ]


def test_an_error_fails_the_call_alone_and_a_guard_prevents_it(runtime):
    rules = graph_rules()

    @rules.query
    def rate(q: Query, e: Edge) -> None:
        q.answer(src=e.src, rate=6 // e.cost)

    @rules.query
    def cheap(q: Query, e: Edge, label: Label) -> None:
        q.where(6 // e.cost > 2, label.node == e.src)
        q.answer(src=e.src)

    with session_of(rules, runtime, (1, 2, 2), (2, 3, 0)) as s:
        with pytest.raises(
            fyke.RunError, match=r"test_queries.py:\d+: query rate: division by zero"
        ):
            s.query(rate)
        assert pairs(s.query(rate, 1)) == [(1, 3)]
        s.insert(Label(1))
        assert pairs(s.query(cheap)) == [(1,)]
        s.insert(Label(2))
        with pytest.raises(fyke.RunError, match="query cheap: division by zero"):
            s.query(cheap)


def test_a_recursion_that_computes_without_end_is_stopped(runtime):
    rules = graph_rules()

    @rules.query
    def route(q: Query, e: Edge) -> None:
        q.answer(src=e.src, dst=e.dst, cost=e.cost)

    @rules.query(name="route")
    def longer(q: Query, e: Edge) -> None:
        before = q.ask(route, dst=e.src)
        q.answer(src=before.src, dst=e.dst, cost=before.cost + e.cost)

    with session_of(rules, runtime, (1, 2, 5), (2, 3, 7), (8, 8, 1), firing_limit=2_000) as s:
        assert pairs(s.query(route, 1)) == [(1, 2, 5), (1, 3, 12)]
        with pytest.raises(fyke.RunError, match="query route: its recursion keeps computing"):
            s.query(route, 8)


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        (["pth"], {}, "did you mean 'path'"),
        (["path", 1, 2, 3], {}, r"only the columns \(src, dst\)"),
        (["path"], {"scr": 1}, "did you mean 'src'"),
        (["path", 1], {"src": 1}, "src twice"),
        (["path", "one"], {}, "path.src: .one. is not a number"),
        (["costly"], {}, "needs a value for its input least"),
        (["costly", pa.table({"src": [1]})], {}, "needs a value for its input least"),
        (["path", pa.table({"scr": [1]})], {}, "did you mean 'src'"),
        (["path", pa.table({"src": [1.5]})], {}, "path.src: 1.5 is not of type int"),
        (["path", [{"src": 1}, {"dst": 1}]], {}, "bind the same columns in every row"),
        (["path", [1, 2]], {}, "row 1 .* give a dict or a tuple"),
        (["path", [(1,)]], {"dst": 2}, "comes alone"),
    ],
)
def test_a_wrong_call_names_the_fix(args, kwargs, message):
    rules = graph_rules()

    @rules.query
    def costly(q: Query, least: int, e: Edge) -> None:
        q.where(e.cost >= least)
        q.answer(src=e.src)

    with rules.session() as s, pytest.raises(fyke.UsageError, match=message):
        s.query(*args, **kwargs)


def test_the_plan_lists_queries():
    text = describe(plan_of(graph_rules()).network, "batch")
    assert "query path(src: int, dst: int): batch runtime, recursive" in text
    assert "ask path#1: path(src=e.dst)\n    answer src=e.src, dst=path#1.dst" in text


DRL = """
declare Link
    inner : String
    outer : String
end
query inside(String x, String y)
    Link(x, y;) or (Link(x, z;) and inside(z, y;))
end
query "links out of" (String x)
    $link : Link(inner == x)
end
"""


def test_drl_queries_are_asked_in_the_same_way(runtime, tmp_path):
    (tmp_path / "places.drl").write_text(DRL)
    links = [{"inner": a, "outer": b} for a, b in ("cb", "ba", "ab", "dz")]
    with fyke.load(tmp_path / "places.drl").session(runtime=runtime, facts={"Link": links}) as s:
        assert [row["y"] for row in s.query("inside", "c")] == ["a", "b"]
        assert [row["x"] for row in s.query("inside", y="z")] == ["d"]
        table = s.query("inside", pa.table({"x": ["d", "a"]}))
        assert table.select(["x", "y"]).to_pydict() == {"x": list("aad"), "y": list("abz")}
        assert s.query("links out of", "d") == [{"x": "d", "$link": links[3]}]
        s.insert("Link", links[3])
        assert len(s.query("links out of", "d")) == 2
        assert len(s.query("links out of", [("d",)] * 3)) == 1
