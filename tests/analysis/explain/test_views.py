"""`why` and `why_not` for queries and for rules over triples."""

import pytest
import rdflib

import fyke
import fyke.rdf
from fyke.model.errors import UsageError

PREFIX = "PREFIX : <http://e/>\n"
STREAM = "http://e/s"


def triples(text):
    return sorted(rdflib.Graph().parse(data=f"{PREFIX}{text} .", format="turtle"))


def opened(query, facts=None, **settings):
    session, changes = fyke.rdf.Session(facts and triples(facts), **settings), []
    session.register(PREFIX + query, name="q").subscribe(changes.append)
    return session, changes


def texts(tree, kind):
    return [each.text for each in tree.walk() if each.kind == kind]


def first_miss(session, name="q", **where):
    answer = session.why_not(name, **where)
    assert not answer.firings
    return answer.misses[0]


def test_a_solution_rests_on_packets_the_background_and_what_was_absent():
    session, changes = opened(
        "SELECT * {\n?who :in ?room .\n?room :heat ?t FILTER(?t > 50)\n"
        "OPTIONAL { ?who :phone ?n } MINUS { ?room a :Safe ; :by ?x } }",
        ":lab :heat 80",
    )
    session.add(triples(":ann :in :lab"), time=3, id="p1")
    session.remove("p1")
    tree = session.why(changes[0].id[:8])
    assert texts(tree, "triple") == [
        ":ann :in :lab  [packet p1 at t=3]",
        ":lab :heat 80  [background]",
    ]
    assert texts(tree, "absent") == [
        "nothing matched :ann :phone []",
        "nothing matched MINUS { :lab rdf:type :Safe . :lab :by ?x }",
    ]
    assert tree.withdrawn == "withdrawn at t=3"
    test = next(each for each in tree.to_dict()["conditions"] if each["text"] == "?t > 50")
    assert (test["line"], test["values"]) == (4, {"?t": f'"80"^^<{rdflib.XSD.integer}>'})


def test_equal_solutions_and_members_of_a_group_each_have_their_own_triples():
    session, changes = opened("SELECT ?room { ?who :in ?room }")
    counts = []
    session.register(f"{PREFIX}SELECT (COUNT(*) AS ?n) {{ ?w :in ?r }}").subscribe(counts.append)
    session.add(triples(":ann :in :lab . :bo :in :lab"), id="p")
    both = [":ann :in :lab  [packet p at t=0]", ":bo :in :lab  [packet p at t=0]"]
    assert sorted(t for each in changes for t in texts(session.why(each.id), "triple")) == both
    assert sorted(texts(session.why(counts[-1].id), "triple")) == both


def test_an_inference_is_followed_through_rules_and_a_regime_and_never_in_a_circle(tmp_path):
    (rules := tmp_path / "x.rules").write_text(
        "@prefix : <http://e/> .\n[spread: (?a rdf:type :Hot) (?a :next ?b) -> (?b rdf:type :Hot)]"
    )
    facts = f":a :next :b . :b :next :a, :c . :Fire <{rdflib.RDFS.subClassOf}> :Hot"
    session, changes = opened("SELECT ?x { ?x a :Hot }", facts, rules=rules, entail="rdfs")
    session.add(triples(":a a :Fire"), id="p")
    tree = session.why(next(each.id for each in changes if each.data["x"].endswith("/c")))
    found = [(each.rule.name, each.rule.line) for each in tree.walk() if each.kind == "inferred"]
    assert found == [("spread", 2), ("spread", 2), ("rdfs9 of rdfs", 0)]
    assert session.why_not("spread", b=":c").firings == 1
    (cause,) = first_miss(session, x=":z").because
    assert (cause.rule, cause.text) == ("spread", "nothing matched ?a :next :z")


def test_owl_explains_an_inconsistency_and_names_the_triple_that_a_class_lacks():
    owl = f"<{rdflib.OWL}"
    facts = f":A {owl}disjointWith> :B . :C {owl}intersectionOf> (:A :D)"
    (session, _), found = opened("SELECT ?x { ?x a :C }", facts, entail="owl-rl"), []
    session.subscribe("Inconsistent", found.append)
    session.add(triples(":x a :A, :B"), id="p")
    assert len(texts(session.why(found[0].id), "triple")) == 3
    (cause,) = first_miss(session, x=":x").because
    assert (cause.rule, cause.text) == ("cls-int1 of owl-rl", "nothing matched :x rdf:type :D")


def test_a_long_path_gives_each_link():
    links = " . ".join(f":n{n} :to :n{n + 1}" for n in range(1, 1100))
    session, changes = opened("ASK { :n0 :to+ :n1100 }", links)
    session.add(triples(":n0 :to :n1"))
    assert len(texts(session.why(changes[-1].id), "triple")) == 1100


def test_a_triple_of_a_registered_stream_is_explained_by_its_query():
    session, changes = opened("SELECT ?x { STREAM :hot [RANGE 5s] { ?x a :Hot } }")
    source = "REGISTER ISTREAM :hot AS CONSTRUCT { ?x a :Hot } WHERE { ?x :heat ?t }"
    session.register(PREFIX + source, name="source")
    session.add(triples(":lab :heat 9"), time=1, id="p")
    (made,) = session.why(changes[0].id).because
    assert (made.rule.name, texts(made, "triple")) == (
        "source",
        [":lab :heat 9  [packet p at t=1]"],
    )


WINDOWED = "SELECT ?who {{ ?who :in ?room STREAM :s [{}] {{ ?room :heat ?t }} FILTER(?t > 50) }}"


@pytest.mark.parametrize(
    ("window", "heat", "stream", "kind", "text"),
    [
        ("RANGE 60s", 20, STREAM, "filter", "?t > 50 is false: ?t = 20"),
        ("RANGE 60s", '"x"', STREAM, "filter", '?t > 50 is an error: ?t = "x"'),
        (
            "RANGE 3s",
            80,
            STREAM,
            "window",
            "packet hot had left :s [RANGE 3s]: it was 8s old at t=9",
        ),
        ("RANGE 60s", 80, "http://e/z", "stream", "packet hot came on stream :z, not on :s"),
        (
            "RANGE 60s STEP 30s",
            80,
            STREAM,
            "waiting",
            "still waiting until t=30, when :s [RANGE 1m STEP 30s] closes",
        ),
    ],
)
def test_what_failed_is_said_with_its_values(window, heat, stream, kind, text):
    session, _ = opened(WINDOWED.format(window))
    session.add(triples(f":lab :heat {heat}"), stream=stream, time=1, id="hot")
    session.add(triples(":ann :in :lab"), time=9)
    miss = first_miss(session, who=rdflib.URIRef("http://e/ann"))
    assert (miss.kind, miss.text, miss.condition.line) == (kind, text, 2)


def test_a_late_packet_and_a_removed_one_are_named():
    session, _ = opened(WINDOWED.format("RANGE 60s"))
    session.add(triples(":hall :heat 80"), stream=STREAM, time=8, id="gone")
    session.remove("gone")
    session.add(triples(":ann :in :lab . :bo :in :hall"), time=9)
    session.add(triples(":lab :heat 80"), stream=STREAM, time=1, id="slow")
    assert first_miss(session, who="ann").text == "packet slow was rejected as late"
    assert first_miss(session, room=":hall").text == "packet gone had been removed at t=8"


@pytest.mark.parametrize(
    ("query", "text"),
    [
        (
            "SELECT ?x { ?x :n ?v } GROUP BY ?x HAVING(SUM(?v) > 9)",
            "SUM(?v) > 9 is false: SUM(?v) = 3",
        ),
        (
            "SELECT ?x { ?x :n ?v } ORDER BY DESC(?v) LIMIT 1",
            "it is a solution, but LIMIT 1 left it out",
        ),
        ("SELECT ?x { ?x :n ?v MINUS { ?x :n 2 } }", "blocked by :a :n 2  [packet p at t=0]"),
        (
            "SELECT ?x (COUNT(*) AS ?c) { ?x :n ?v FILTER(?v > 5) } GROUP BY ?x",
            "?v > 5 is false: ?v = 2",
        ),
    ],
)
def test_a_silence_is_followed_into_groups_slices_and_negations(query, text):
    session, _ = opened(query)
    session.add(triples(":a :n 1, 2 . :b :n 30"), id="p")
    assert first_miss(session, x=":a").text == text


def test_an_equality_that_serves_as_a_key_is_blamed_too():
    session, _ = opened("SELECT ?x { ?x :n ?v . ?y :m ?w FILTER(?v = ?w) }")
    session.add(triples(":a :n 1 . :b :m 2"))
    assert "is false: ?" in first_miss(session, x=":a").text


def test_an_unknown_query_or_variable_gets_the_nearest_name():
    session, _ = opened("SELECT ?who { ?who :in ?room }")
    with pytest.raises(UsageError, match="did you mean 'room'"):
        session.why_not(session.queries["q"], rom=":lab")
    with pytest.raises(UsageError, match="no rule 'qq'"):
        session.why_not("qq")


def test_live_packets_outlast_the_history_and_a_change_of_queries():
    session, changes = opened("SELECT ?who { ?who :in ?room . ?room a :Danger }", history=8)
    session.add(triples(":ann :in :lab"), time=1, id="old")
    session.add(triples(":bo :in :lab"), time=1, id="left")
    session.remove("left")
    for n in range(40):
        session.add(triples(f":x :n {n}"), time=2 + n)
    session.add(triples(":lab a :Danger"), time=50)
    for _ in range(2):
        assert ":ann :in :lab  [packet old at t=1]" in texts(session.why(changes[0].id), "triple")
        assert session.why_not("q").firings == 1
        session.register(f"{PREFIX}SELECT * {{ ?x :n 7 }}")


def test_a_solution_from_before_a_checkpoint_is_explained(tmp_path):
    query = "SELECT ?who { ?who :in ?room }"
    session, changes = opened(query, state=tmp_path)
    session.add(triples(":ann :in :lab"), time=1, id="old")
    session.close()
    (file := tmp_path / "q.rq").write_text(PREFIX + query)
    for rules in ([file], []):
        with fyke.rdf.Session(rules=rules, state=tmp_path) as session:
            if not rules:
                session.register(file)
            found = texts(session.why(changes[0].id), "triple")
            assert found == [":ann :in :lab  [packet old at t=1]"]


def test_a_tree_goes_from_a_python_rule_through_a_query_down_to_packets():
    files = ("endangered.rq", "danger.rules", "rescue.py")
    rules = fyke.load(*(f"examples/building/{each}" for each in files))
    with rules.session(facts="examples/building/building.ttl") as session:
        for id, text in (("bob", ":bob :in :kitchen"), ("fire", ":d1 :reads 64")):
            turtle = f"@prefix : <http://example.org/> . {text} ."
            session.insert("Packet", {"@id": id, "@time": 1, "turtle": turtle})
        session.drain()
        tree = session.why(next(each.id for each in session.poll() if each.type == "Search"))
        assert [each.rule.name for each in tree.walk() if each.rule] == [
            "missing",
            "endangered",
            "burning",
        ]
        assert {each.id for each in tree.walk() if each.type == "Packet"} == {"bob", "fire"}
