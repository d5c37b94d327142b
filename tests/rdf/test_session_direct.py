"""Packets that go straight to the views, and changes straight to subscribers. Nobody can tell."""

import copy
import pickle
import random
from dataclasses import asdict, replace

import pytest
from rdflib import Literal, Namespace

import fyke
from fyke.ingress.door import Door
from fyke.rdf import Session
from fyke.runtime.rete.views.queues import Queue
from fyke.runtime.rete.views.sleep import Sleep
from fyke.session.announcing import Announcer
from tests.effort import examples
from tests.rdf.runs import PREFIX, write

E = Namespace("http://e/")
WINDOWS = ["NOW", "RANGE 3s", "RANGE 40s", "COUNT 7", "TRIPLES 5", "ALL"]
RARE = [
    "SELECT ?o { STREAM :s [TRIPLES 1] { :star :at ?r } STREAM :s [{}] { ?o :at ?r } }",
    "SELECT ?o { STREAM :s [RANGE 3s] { :star :at ?r } ?o :at ?r }",
]
BUSY = [
    "SELECT ?x ?o { STREAM :s [NOW] { ?x :at ?r } ?r :by ?n STREAM :s [RANGE 3s] { ?o :at ?n } }",
    "SELECT ?r { STREAM :s [{}] { ?x :at ?r } }",
    "SELECT ?x ?y { STREAM :s [RANGE 3s] { ?x :at ?r . ?y :at ?r } }",
    "SELECT ?x ?n { STREAM :s [{}] { ?x :at ?r } OPTIONAL { ?r :by ?n } }",
    "SELECT ?x { STREAM :s [{}] { ?x :at ?r } } ORDER BY DESC(?r) LIMIT 3",
    "SELECT ?r (COUNT(?x) AS ?n) { STREAM :s [{}] { ?x :at ?r } } GROUP BY ?r",
    "SELECT ?x (NOW() AS ?t) { STREAM :s [RANGE 3s] { ?x :at :r1 } }",
    "SELECT DSTREAM ?x { STREAM :s [{}] { ?x :at ?r } }",
    "SELECT * { STREAM :s [{}] { :p1 :at :r1 } }",
]


def story(seed):
    """Queries with up to two subscribers, which now and then raise or use the session."""
    rng, seen, ids, queries = random.Random(seed), [], ["none"], []
    texts, sizes = (RARE, BUSY)[seed % 2], rng.choice([[1], [0, 1, 1, 3]])
    places = [E.r1, E.r2, Literal(7)]

    def hear(change):
        seen.append((len(ids), change))
        if (draw := rng.random()) < 0.01:
            ids.append(session.add([(E.p0, E.at, E.r2)], stream=E.s))
        elif draw < 0.015 and len(queries) > 1:
            queries.pop().unregister()
        elif draw < 0.02:
            raise KeyError(len(seen))

    def register(subscribers):
        text = rng.choice(texts).replace("{}", rng.choice(WINDOWS))
        queries.append(session.register(PREFIX + text))
        for _ in range(subscribers):
            queries[-1].subscribe(hear)

    with Session([(E.r1, E.by, E.r2), (E.r2, E.by, E.r1)]) as session:
        register(1)
        register(rng.randrange(3))
        for time in range(100 if texts is BUSY else 300):
            whos = (E.star if rng.random() < 0.02 else E[f"p{rng.randrange(9)}"] for _ in range(3))
            triples = [(who, E.at, rng.choice(places)) for who in whos][: rng.choice(sizes)]
            try:
                stream = None if rng.random() < 0.1 else E.s
                ids.append(session.add(triples, stream=stream, time=float(time)))
                if (draw := rng.random()) < 0.01:
                    session.remove(rng.choice(ids[-30:]))
                elif draw < 0.015:
                    register(rng.randrange(3))
            except KeyError as error:
                seen.append(error.args)
        answers = [each.solutions() for each in queries]
    return seen, ids, answers, replace(session.stats(), seconds=0)


def counted(monkeypatch, kind, name):
    calls, method = [], getattr(kind, name)
    monkeypatch.setattr(kind, name, lambda *given: (calls.append(name), method(*given))[1])
    return calls


def test_a_session_shows_the_same_as_one_whose_packets_go_through_the_engine(monkeypatch):
    announced = counted(monkeypatch, Announcer, "announce")
    folded = counted(monkeypatch, Queue, "add_stretch")
    cases = range(max(examples(40), 10))
    quick, counts = list(map(story, cases)), (len(announced), len(folded))
    monkeypatch.setattr(Door, "_holds_nothing_up", lambda _: False)
    monkeypatch.setattr(Sleep, "try_for", lambda *_: None)
    assert quick == list(map(story, cases))
    assert (len(announced), len(folded)) == counts
    assert min(counts) > 20


def test_each_subscriber_gets_an_ordinary_change_of_its_own():
    session, changes = Session(), []
    query = session.register(PREFIX + "SELECT ?x { STREAM :s [NOW] { ?x :at ?r } }", name="q")
    for _ in range(5):
        query.subscribe(changes.append)
    for time in (1.0, 2.0):
        session.add([(E[f"p{time}"], E.at, E.r1)], stream=E.s, time=time)
    added, (first, second, third, fourth, fifth) = changes[0], changes[5:10]
    withdrawn = fyke.Change("-", "q", added.id, "q", None, None, (), {"x": E["p1.0"]})
    assert [pickle.loads(pickle.dumps(first)), copy.copy(second), third] == [withdrawn] * 3
    assert (repr(fourth), asdict(fifth)) == (repr(withdrawn), asdict(withdrawn))
    assert first.data is not second.data
    with pytest.raises(AttributeError):
        first.id = "other"


def test_packets_are_numbered_by_their_position_across_thousands():
    session, triples = Session(), [(E.ann, E.at, E.r1)]
    session.register(PREFIX + RARE[1])
    ids = [session.add(triples * (1 + (n % 7 == 0)), stream=E.s, time=n) for n in range(2_100)]
    assert ids == [f"session:{n + 1}" for n in range(2_100)]
    assert session.stats().read == 2_100


def test_what_expired_before_a_packet_that_loops_is_still_told(tmp_path):
    loop = "@prefix : <http://e/> . [(?a :n ?x), addOne(?x, ?y) -> (?a :n ?y)]"
    session, told = Session(rules=write(str(tmp_path / "a.rules"), loop), firing_limit=20), []
    query = session.register(PREFIX + "SELECT ?x { STREAM :s [NOW] { ?x :at ?r } }")
    query.subscribe(lambda change: told.append(change.op))
    session.add([(E.ann, E.at, E.r1)], stream=E.s, time=1.0)
    with pytest.raises(fyke.RunError, match="more than 20 new values"):
        session.add([(E.ann, E.n, Literal(1))], time=2.0)
    assert told == ["+", "-"]
    with pytest.raises(fyke.RunError, match="inside a step"):
        session.add([(E.ann, E.at, E.r1)], stream=E.s, time=3.0)
