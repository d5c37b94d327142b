"""`fyke.rdf.Session`."""

import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial

import pytest
from rdflib import RDF, RDFS, BNode, Dataset, Graph, Literal, Namespace, URIRef

import fyke
from fyke.model import ids
from fyke.rdf import Session, nodes
from fyke.session.registry import MANY
from tests.rdf.runs import ALL, PREFIX, packet, run, write

E = Namespace("http://e/")
INTEGER = URIRef("http://www.w3.org/2001/XMLSchema#integer")
SUBJECTS = PREFIX + "SELECT ?s { ?s :p ?o }"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def about(name, value=1):
    return [(E[name], E.p, Literal(value))]


def heard(query):
    told = []
    query.subscribe(lambda change: told.append(change.op + change.data["s"].removeprefix(E)))
    return told


def test_it_is_there_after_import_fyke_which_loads_no_rdflib():
    code = "import fyke, sys; assert 'rdflib' not in sys.modules; fyke.rdf.Session().close()"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_a_query_sees_what_is_held_and_its_subscribers_what_changes_later():
    with Session(facts=about("fact")) as session:
        first = session.add(about("a"))
        query = session.register(SUBJECTS + "ORDER BY DESC(?s)", name="q")
        changes = []
        query.subscribe(changes.append)
        assert query.solutions() == [{"s": E.fact}, {"s": E.a}]
        assert session.add(about("b"), id=E.b) == "http://e/b"
        session.remove(first)
        session.remove(E.b)
    assert [(e.op, e.type, e.data) for e in changes] == [
        (op, "q", {"s": E[name]}) for op, name in ("+b", "-a", "-b")
    ]
    assert type(changes[0]) is fyke.Change
    assert changes[0].id == changes[2].id != changes[1].id
    with pytest.raises(fyke.UsageError, match="closed"):
        session.add(about("c"))


def test_terms_come_back_as_they_were_spelled():
    objects = [
        *(Literal(each, datatype=INTEGER, normalize=False) for each in ("01", "1", "x")),
        *(Literal('a"\n\\\t'), Literal("a", lang="en"), Literal(E.a[:]), E.a, BNode("own")),
    ]
    session = Session(facts=[(E.s, E.p, each) for each in objects])
    found = session.register(PREFIX + "SELECT ?o ?unbound { :s :p ?o }").solutions()
    assert {each["o"] for each in found} == set(objects)
    assert all(list(each) == ["o"] for each in found)
    assert session.register("ASK {}").solutions() == [{"ask": True}]


def test_facts_can_be_graphs_datasets_and_files():
    dataset, graph = Dataset(), Graph().add(*about("graph"))
    dataset.add(*about("default"))
    dataset.graph(E.g).add(*about("named"))
    session = Session(facts=[dataset, graph, write("s.ttl", PREFIX + ":file :p 1 .")])
    assert [e["s"] for e in session.register(SUBJECTS).solutions()] == [E.default, E.file, E.graph]
    named = session.register(write("named.rq", "SELECT ?g ?s { GRAPH ?g { ?s :p 1 } }"))
    assert (named.name, named.solutions()) == ("named", [{"g": E.g, "s": E.named}])


def test_blank_nodes_are_local_to_a_packet():
    session, node = Session(), BNode()
    query = session.register(PREFIX + "SELECT DISTINCT ?s { ?s :p ?o }")
    session.add([(node, E.p, E.a), (node, E.p, E.b)])
    session.add([(node, E.p, E.a)])
    session.add([(node, E.p, E.a)])
    assert [type(each["s"]) for each in query.solutions()] == [BNode] * 3


def test_a_given_blank_node_is_never_that_of_a_file_or_a_packet():
    """Each session is given all the nodes of the one before, as triples or in a graph."""
    file, given = write("a.ttl", PREFIX + "[] :p 1 ."), [BNode("mine")]
    for as_graph in (False, True, False):
        triples, graph = [(each, E.p, Literal(1)) for each in given], Graph()
        graph += triples
        with Session([file, graph] if as_graph else [file, *triples]) as session:
            session.add([(BNode(), E.p, Literal(1))])
            found = [each["s"] for each in session.register(SUBJECTS).solutions()]
        assert len(set(found)) == len(given) + 2
        assert {each for each in given if each[0] != "p"} < set(found)
        given = found
    assert BNode("f1b1") in given


@pytest.mark.parametrize(
    ("time", "fix"),
    [
        (1e18, "give it in seconds since 1970"),
        (10**18, "give it in seconds since 1970"),
        ("soon", "write it as 2026-03-01T10:00:00Z"),
        ("03/04/17 10:00", "swapped; write ISO 8601 dates"),
    ],
)
def test_a_bad_time_is_not_sent_to_a_decorator_that_packets_lack(time, fix):
    session = Session()
    for call in (partial(session.add, about("a"), time=time), partial(session.advance, time)):
        with pytest.raises(fyke.UsageError, match=f"{fix}$"):
            call()
    if "/" not in str(time):
        done = run(write("q.rq", ALL), "-i", write("p.jsonl", [packet("", time=time)]))
        assert [each["message"].endswith(fix) for each in done.rejects] == [True]


@pytest.mark.parametrize(
    ("bad", "options"),
    [
        ([(Literal(1), E.p, E.o)], {}),
        ([(E.s, BNode(), E.o)], {}),
        ([(E.s, E.p, "http://e/p")], {}),
        ([(E.s, E.p, [])], {}),
        ([(E.s, E.p, URIRef("a> <b"))], {}),
        ([(E.s, E.p, Literal("\ud800"))], {}),
        ([(E.s, E.p)], {}),
        ([E.s], {}),
        ([], {"stream": "rfid"}),
        ([], {"stream": 1}),
        ([], {"time": "soon"}),
        ([], {"time": float("nan")}),
        ([], {"id": 1}),
        ([], {"id": "\ud800"}),
    ],
)
def test_a_bad_packet_raises_and_is_never_seen(bad, options):
    session = Session()
    query = session.register(ALL)
    with pytest.raises(fyke.UsageError):
        session.add([*about("a"), *bad], **options)
    assert (query.solutions(), session.stats().read) == ([], 0)


@pytest.mark.parametrize("delay", [None, "1s"])
def test_time_in_any_form(delay, caplog):
    session = Session(max_delay=delay)
    told = heard(session.register(PREFIX + "SELECT ?s { STREAM :s [RANGE 10s] { ?s :p ?o } }"))
    session.add(about("a"), stream=E.s, time=1)
    session.add(about("b"), stream="http://e/s", time=datetime.fromtimestamp(2.5, UTC))
    for _ in range(2):
        session.add(about("c"), stream=E.s, time="1970-01-01T00:00:03Z", id="c")
    session.add(about("d"), stream=E.s)
    session.add(about("late"), stream=E.s, time=1.5)
    session.advance(12.5)
    assert told == ["+a", "+b", "+c", "+d", "-a"]
    session.drain()
    session.remove("c")
    assert told[5:] == ["-b", "-c", "-d"]
    assert [each.reason for each in session.rejects] == ["late", "unknown_id"]
    assert session.rejects[0].record["turtle"].startswith("<http://e/late>")
    assert "no live packet has the id 'c'" in caplog.text
    assert session.stats().redelivered == 1


def test_rules_and_a_regime():
    rules = write("x.rules", "@prefix : <http://e/> . [(?s :p ?o) -> (?s rdf:type :B)]")
    query = write("q.rq", "SELECT ?s { ?s a :C }")
    session = Session([(E.B, RDFS.subClassOf, E.C)], rules=[rules, query], entail="rdfs")
    told = heard(session.queries["q"])
    session.remove(session.add(about("a")))
    session.add([(E.b, RDF.type, E.B)])
    assert told == ["+a", "-a", "+b"]


def test_registering_leaves_other_queries_alone_and_does_not_copy_the_background():
    session = Session(facts=about("fact"))

    def held():
        runtime = session._session._engine.runtime
        graphs = runtime.export().knowledge.background
        return [*(each.values[1] for each in graphs), runtime.answers()["kept"]._table]

    told = heard(session.register(SUBJECTS, name="kept"))
    before = held()
    other = session.register(ALL)
    other_told = heard(other)
    session.add(about("a"))
    other.unregister()
    other.unregister()
    session.add(about("b"))
    assert (told, other_told) == (["+a", "+b"], ["+a"])
    assert [old is new for old, new in zip(before, held(), strict=True)] == [True, True]
    with pytest.raises(fyke.UsageError, match="not registered"):
        other.solutions()


def test_the_last_query_can_go_and_the_packets_stay():
    session = Session(facts=about("fact"))
    query = session.register(SUBJECTS, name="q")
    session.add(about("a"))
    query.unregister()
    assert len(session.register(SUBJECTS, name="q").solutions()) == 2


def test_a_horizon_is_refused_before_there_is_a_query():
    with pytest.raises(fyke.RuleError, match="needs no horizon"):
        Session(revise_within="1h")


def test_an_empty_text_is_a_query_and_no_path():
    with pytest.raises(fyke.RuleError, match="expected SELECT"):
        Session().register("")


def test_a_failed_register_changes_nothing():
    session = Session(match_limit=50)
    told = heard(session.register(SUBJECTS, name="q"))
    id = session.add([each for n in range(20) for each in about("a", n)])
    for text, name in [
        ("SELECT { ?s", None),
        ("SELECT * { ?a ?b ?c . ?d ?e ?f }", None),
        ("missing.rq", None),
        (ALL, "q"),
    ]:
        with pytest.raises(fyke.FykeError):
            session.register(text, name=name)
    session.remove(id)
    assert (list(session.queries), told) == (["q"], ["+a"] * 20 + ["-a"] * 20)


def test_many_queries_start_together():
    session = Session(match_limit=50)
    session.add([each for n in range(20) for each in about("old", n)])
    texts = [f"{PREFIX} SELECT ?s {{ ?s :p {n} }}" for n in range(MANY + 4)]
    queries = list(map(session.register, texts))
    told = list(map(heard, queries))
    with pytest.raises(fyke.RuleError):
        session.register("SELECT * { SERVICE <a:a> {} }")
    session.register("SELECT * { ?a ?b ?c . ?d ?e ?f }", name="huge")
    queries[-1].unregister()
    session.add([each for n in range(20) for each in about("new", n)])
    assert told == [["+new"]] * (MANY + 3) + [[]]
    assert len(queries[-2].solutions()) == 2
    assert [each.source for each in session.rejects] == ["huge"]
    assert len(session.queries) == MANY + 3


def test_subscribers_can_call_back_in():
    session, seen = Session(), []
    query = session.register(SUBJECTS)

    def react(change):
        seen.append((change.op, change.data["s"], len(query.solutions())))
        if (change.op, change.data["s"]) == ("+", E.a):
            session.add(about("b"))
            session.remove("a")
            seen.append(len(session.register(ALL).solutions()))
        elif change.op == "-":
            raise KeyError("mine")

    query.subscribe(react)
    with pytest.raises(KeyError, match="mine"):
        session.add(about("a"), id="a")
    assert seen == [("+", E.a, 1), 1, ("+", E.b, 1), ("-", E.a, 1)]


def test_threads():
    session = Session()
    query = session.register(SUBJECTS)
    told = heard(query)

    def work(name):
        for n in range(200):
            id = session.add(about(f"{name}{n}"), stream=E[name])
            if n % 2:
                session.remove(id)
        return len(session.register(ALL).solutions())

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, "abcd")) >= 400
    assert (len(set(told)), len(query.solutions()), session.rejects) == (1_200, 400, ())


def test_a_query_that_utf8_cannot_hold_is_refused():
    with Session(state="state") as session:
        for text, name in [(ALL, "\ud800"), ('SELECT ("\ud800" AS ?x) {}', None)]:
            with pytest.raises(fyke.UsageError, match="half of a surrogate pair"):
                session.register(text, name=name)
        assert session.register(ALL, name="é").name == "é"


def test_nothing_piles_up(monkeypatch):
    monkeypatch.setattr(nodes, "_KEPT", 64)
    monkeypatch.setattr(ids._encoded, "_most", 64)
    session = Session(history=20)
    session.register(PREFIX + "SELECT ?s { STREAM :s [COUNT 2] { ?s :p ?o } }")

    def blocks_after(numbers):
        for n in numbers:
            session.add(about(f"s{n}", n), stream=E.s, time=n)
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(range(500))
    assert blocks_after(range(500, 3_500)) < before + 1_000
