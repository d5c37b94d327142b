"""`why` and `why_not` on flat rules, as a user asks them."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

import fyke
from fyke.cli.commands import execute
from tests.analysis.explain import cards
from tests.analysis.explain.cards import pay
from tests.analysis.inspecting.texts import load, python

CARDS = Path(cards.__file__)


def session_of(*payments, **options):
    session = cards.rules.session(**options)
    session.insert("Trusted", {"@id": "t4", "card": "c4"})
    for number, each in enumerate(payments, 1):
        pay(session, f"p{number}", *each)
    return session


def newest(session, type_name):
    return [each.id for each in session.poll() if each.type == type_name][-1]


def leaves(tree):
    return [each.id for each in tree.walk() if each.kind == "fact"]


def line_of(text):
    return next(n for n, line in enumerate(CARDS.read_text().splitlines(), 1) if text in line)


def loaded(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text)
    return fyke.load(tmp_path / name, **options)


@pytest.mark.parametrize("runtime", ["rete", "batch"])
def test_a_tree_reaches_the_input_through_other_rules(runtime):
    session = session_of((0, "c1", 1), (1, "c2", 1), (3, "c1", 700), runtime=runtime)
    tree = session.why(newest(session, "Freeze")[:8])
    (suspect,) = tree.because
    assert (tree.rule.name, suspect.rule.name) == ("freeze", "card_testing")
    assert leaves(tree) == ["p1", "p3"]
    big = next(each for each in suspect.conditions if each.text.startswith("big.amount"))
    assert (big.line, big.values) == (line_of("big.amount > 500"), {"big.amount": 700})
    absent = suspect.because[-1]
    assert (absent.kind, absent.type) == ("absent", "Trusted")
    assert absent.conditions[0].values == {"big.card": "c1"}


def test_a_window_has_its_members_and_no_other():
    session = session_of((0, "c1", 1), (2, "c1", 2), (3, "c2", 9), (4, "c1", 3), (7, "c1", 4))
    window = session.why(newest(session, "Burst")).because[-1]
    assert leaves(window) == ["p2", "p4", "p5"]
    assert window.data == {"count(past)": 3, "sum(past.amount)": 9}


@pytest.mark.parametrize(
    ("rule", "payments", "kind", "words", "code"),
    [
        ("card_testing", [(0, 1), (12, 600)], "bound", "came 2m over the 10m bound", "r.sequence"),
        ("card_testing", [(0, 1), (1, 480)], "filter", "big.amount = 480.0", "big.amount > 500"),
        ("card_testing", [(0, 600), (1, 1)], "order", "big came 1m before small", "r.sequence"),
        ("card_testing", [(0, 1)], "waiting", "until 2026-03-01 10:10", "big.card == small"),
        (
            "card_testing",
            [(5, 600), (4, 1)],
            "late",
            "the partner Payment p3 was rejected as",
            None,
        ),
        ("burst", [(0, 1), (1, 1), (9, 1)], "window", "count(past) = 2", "recent.count()"),
        ("burst", [(0, 1), (2, 1), (1, 1)], "late", "the member Payment p4 was rejected", None),
        ("quiet", [(0, 1)], "waiting", "still waiting until 2026-03-01 10:15", "absent(later"),
        ("refunded", [(0, 600), (1, 5)], "waiting", "until 2026-03-01 10:05", "r.exists"),
        ("refunded", [(0, 600), (7, -5)], "bound", "came 2m over the 5m bound", "r.exists"),
    ],
)
def test_the_nearest_miss(rule, payments, kind, words, code):
    session = session_of((0, "other", 30), *((m, "c1", amount) for m, amount in payments))
    answer = session.why_not(rule, card="c1")
    miss = answer.misses[0]
    assert (answer.firings, miss.kind) == (0, kind) and words in miss.text, answer
    assert (miss.condition and miss.condition.line) == (code and line_of(code))


def test_a_blocker_is_the_one_of_its_time():
    session = session_of((0, "c4", 1), (1, "c4", 600))
    session.retract("t4")
    miss = session.why_not(cards.card_testing).misses[0]
    assert miss.text == "blocked by Trusted t4"
    assert [each.id for each in miss.facts] == ["p1", "p2", "t4"]


def test_a_missing_input_is_followed_to_the_rule_that_makes_it():
    miss = session_of((0, "c1", 1), (12, "c1", 600)).why_not("freeze", card="c1").misses[0]
    assert (miss.kind, miss.text) == ("missing", "no Suspect with card = 'c1' came")
    assert [(each.rule, each.kind) for each in miss.because] == [("card_testing", "bound")]


def test_a_rule_that_fired_says_so_and_what_it_dropped():
    answer = session_of((0, "c1", 1), (1, "c1", 600), (2, "c1", 700)).why_not("Freeze")
    assert (answer.firings, answer.misses[0].kind) == (1, "throttled")
    assert "silent until 2026-03-01 11:01" in answer.misses[0].text


def test_the_one_miss_is_found_among_many_facts():
    session = session_of((0, "c1", 1), history=20_000)
    for number in range(3_000):
        pay(session, f"n{number}", 1, f"card {number % 700}", 30)
    pay(session, "big", 11, "c1", 600)
    for where in ({}, {"card": "c1"}, {"big.amount": "600"}, {"id": "p1"}):
        miss = session.why_not("card_testing", **where).misses[0]
        assert [each.id for each in miss.facts] == ["p1", "big"], where


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda s: s.why_not("card_tseting"), "did you mean 'card_testing'"),
        (lambda s: s.why_not("burst", crad="c1"), "did you mean 'card'"),
        (lambda s: s.why_not("card_testing", amount="much"), "of type float"),
        (lambda s: s.why("q1"), "the nearest are p1"),
        (lambda s: s.why("p"), "2 ids start with 'p'"),
        (lambda s: s.why(None), "takes the id"),
        (lambda s: cards.rules.session(history=0).why("p1"), "history="),
    ],
)
def test_a_bad_question_names_the_fix(ask, words):
    with pytest.raises(fyke.UsageError, match=words):
        ask(session_of((0, "c1", 1), (1, "c1", 2)))


def test_a_value_that_no_fact_has_gets_the_nearest():
    miss = session_of((0, "c1", 1)).why_not("burst", card="C1 ").misses[0]
    assert miss.kind == "missing" and "one has card = 'c1'" in miss.text


def test_a_plain_fact_that_came_too_late_or_had_gone_is_named():
    rules = fyke.RuleSet()
    rules.event(time="ts")(cards.Payment)
    rules.fact(key="card")(cards.Trusted)

    @rules.rule
    def joined(r: fyke.Rule, p: cards.Payment, t: cards.Trusted) -> None:
        r.where(t.card == p.card)
        r.emit("Known")

    @rules.rule
    def sought(r: fyke.Rule, p: cards.Payment, t: cards.Trusted) -> None:
        r.exists(t, t.card == p.card)
        r.emit("Known")

    session = rules.session()
    session.retract(session.insert("Trusted", {"@id": "t1", "card": "c1"}))
    pay(session, "p1", 0, "c1", 1)
    pay(session, "p2", 1, "c2", 1)
    session.insert("Trusted", {"@id": "t2", "card": "c2"})
    for rule in ("joined", "sought"):
        assert "Trusted t1 was gone" in session.why_not(rule, card="c1").misses[0].text
        assert "Trusted t2 came only after" in session.why_not(rule, card="c2").misses[0].text


def test_asking_makes_no_call_and_no_output():
    rules, calls = fyke.RuleSet(), []

    @rules.fact()
    @dataclass
    class Task:
        name: str

    @rules.rule
    def start(r: fyke.Rule, task: Task) -> None:
        r.call(calls.append, task.name)

    session = rules.session()
    session.insert(Task("a"))
    assert session.why_not("start").firings == 1
    assert calls == ["a"] and not list(session.poll())


def test_a_short_past_keeps_the_plain_facts_and_says_what_it_lacks():
    session = session_of((0, "c1", 1), (1, "c1", 600), history=20)
    old = newest(session, "Suspect")
    for number in range(200):
        pay(session, f"n{number}", 2, f"card {number}", 30)
    pay(session, "a", 3, "c4", 1)
    pay(session, "b", 4, "c4", 600)
    answer = session.why_not("card_testing", card="c4")
    assert answer.misses[0].text == "blocked by Trusted t4" and "history=" in answer.note
    with pytest.raises(fyke.UsageError, match="no longer kept"):
        session.why(old)


def test_a_resumed_session_explains_from_what_the_rules_held(tmp_path):
    with session_of((0, "c1", 1), state=tmp_path):
        pass
    with cards.rules.session(state=tmp_path) as session:
        pay(session, "p2", 1, "c1", 600)
        assert leaves(session.why(newest(session, "Freeze"))) == ["p1", "p2"]


def test_a_result_is_explained_by_the_rules_that_made_it(tmp_path):
    old = loaded(tmp_path, "old.event", "up(X) <- a(X) seq b(Y) where Y > X.")
    session = old.session()
    for time, (name, value) in enumerate([("a", 1), ("b", 5)]):
        session.insert(name, {"@time": time, "arg1": value})
    made = newest(session, "up")
    session.replace_rules(loaded(tmp_path, "new.event", "up(X) <- a(X) seq b(Y) where Y < X."))
    assert "Y > X" in str(session.why(made))
    for time, (name, value) in enumerate([("a", 2), ("b", 7)], 2):
        session.insert(name, {"@time": time, "arg1": value})
    assert session.why_not("up", X=2).misses[0].text == "Y < X is false: Y = 7, X = 2"


def test_a_revision_shows_in_both_answers():
    session = session_of((0, "c1", 1), (1, "c1", 600), revise_within="1h")
    made = newest(session, "Suspect")
    session.retract("p1")
    assert "Payment p1 was retracted" in session.why(made).withdrawn
    assert session.why_not("card_testing").misses[0].kind == "retracted"


ETALIS = """\
paid(K) <- (order(K) seq pay(K)).10 seq ship(K, To) where reach(depot, To).
total(S) <- open seq aggregate(sum(X), bid(X), S).
reach(X, Y) :- road(X, Y).
reach(X, Z) :- road(X, Y), reach(Y, Z).
road(depot, hill). road(hill, depot). road(hill, lake). road(moon, sea).
"""


def etalis_session(tmp_path, *events):
    session = loaded(tmp_path, "rules.event", ETALIS).session()
    for time, name, *values in events:
        fields = {f"arg{number}": value for number, value in enumerate(values, 1)}
        session.insert(name, {"@id": f"{name}{time}", "@time": time, **fields})
    return session


def test_a_goal_is_proved_from_the_background(tmp_path):
    session = etalis_session(tmp_path, (1, "order", 7), (2, "pay", 7), (3, "ship", 7, "lake"))
    tree = session.why(newest(session, "paid"))
    assert leaves(tree) == ["order1", "pay2", "ship3", "road(depot,hill)", "road(hill,lake)"]
    assert tree.because[-1].rule.line == 4


@pytest.mark.parametrize(
    ("events", "words"),
    [
        ([(1, "order", 7), (2, "pay", 7), (3, "ship", 7, "sea")], "reach(depot, To) has no answer"),
        ([(1, "order", 7), (13, "pay", 7), (14, "ship", 7, "lake")], "came 2s over the 10s bound"),
        ([(1, "order", 7), (13, "pay", 7)], "came 2s over the 10s bound"),
        ([(1, "order", 7), (2, "pay", 7)], "no ship with arg1 = 7 came"),
    ],
)
def test_a_miss_in_any_stage_of_an_etalis_rule(tmp_path, events, words):
    session = etalis_session(tmp_path, (0, "order", 8), *events)
    for where in ({"K": 7}, {"arg1": "7"}):
        misses = session.why_not("paid", **where).misses
        assert any(words in each.text for each in misses[0].walk()), misses


def test_a_long_run_is_one_level_of_the_tree(tmp_path):
    session = etalis_session(tmp_path, (0, "open"), *((n, "bid", 1) for n in range(1, 1_200)))
    tree = session.why(newest(session, "total"))
    assert len(tree.because) == len(leaves(tree)) == 1_200 and len(str(tree).split("\n")) < 20


def test_a_partner_that_was_passed_over_is_told_from_one_that_was_used_later(tmp_path):
    session = loaded(tmp_path, "rules.event", "pair(X, Y) <- a(X) seq a(Y) where Y > 2.").session()
    for number in range(1, 5):
        session.insert("a", {"@id": f"a{number}", "@time": number, "arg1": number})
    miss = session.why_not("pair", X=1, Y=3).misses[0]
    assert miss.text == "a a3 was paired with a a2 at t=3 under the policy recent"


DRL = """\
declare Order @role(event) @timestamp(at) id : int  at : long  total : double end
declare Ack @role(event) @timestamp(at) id : int  at : long end
declare Late id : int end
rule "no ack" when
    $o : Order(total > 100)
    not Ack(id == $o.id, this after[0s, 10s] $o)
then insert(new Late($o.getId())); end
"""


def test_drl_is_quoted_as_written(tmp_path):
    session = loaded(tmp_path, "rules.drl", DRL).session()
    for id, total in ((1, 99), (2, 200), (3, 200)):
        session.insert("Order", {"id": id, "at": id, "total": total})
    session.insert("Ack", {"@id": "k", "id": 2, "at": 5})
    session.insert("Ack", {"id": 9, "at": 60_000})
    misses = [session.why_not("no ack", id=id).misses[0] for id in (1, 2)]
    assert [(each.text, each.condition.line) for each in misses] == [
        ("total > 100 is false: $o.total = 99.0", 5),
        ("blocked by Ack k", 6),
    ]
    _, absent = session.why(newest(session, "Late")).because
    assert absent.text.startswith("no Ack(id == $o.id, this after[0s, 10s] $o), from")


def test_the_command_gives_json_with_the_lines_of_the_input(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    rows = ["ts,card,amount", "2026-03-01T10:03Z,c1,700", "2026-03-01T10:00Z,c1,1"]
    Path("in.csv").write_text("\n".join(rows))

    def ask(*words):
        assert execute(["why", *words, str(CARDS), "-i", "Payment=in.csv", "--format", "json"]) == 0
        return json.loads(capfd.readouterr().out)

    answer = ask("--not", "card_testing", "--where", "card=c1")
    tree = ask(answer["results"][0]["id"][:6])
    assert [each["source"] for each in tree["because"][:2]] == [
        {"name": "in.csv", "position": line} for line in (3, 2)
    ]
    assert ask("--not", "quiet")["misses"][0]["kind"] == "waiting"
    assert ask("--not", "quiet", "--drain")["firings"] == 1
    assert execute(["why", "--not", "quite", str(CARDS), "-i", "Payment=in.csv"]) == 2
    assert "did you mean 'quiet'" in capfd.readouterr().err


def of_python(tmp_path, *rules):
    return load(tmp_path, "py", "".join(rules)).session()


def test_a_condition_that_raises_is_blamed_with_its_values(tmp_path):
    session = of_python(tmp_path, python("a: A", "r.where(10 / a.n > 2)", 'r.emit("Out")'))
    session.insert("A", {"ts": 1, "key": "k", "n": 0})
    (miss,) = session.why_not("one").misses
    assert (miss.kind, miss.condition.values) == ("error", {"a.n": 0})
    assert "division by zero" in miss.text


def test_a_match_behind_a_rule_that_halts_never_had_its_turn(tmp_path):
    first = python("p: P", "r.halt()", name="first")
    session = of_python(tmp_path, first, python("p: P", 'r.emit("Out")'))
    session.insert("P", {"@id": "p1", "key": "k", "n": 1})
    answer = session.why_not("one")
    assert (answer.firings, [each.kind for each in answer.misses]) == (0, ["agenda"])
    assert "first can halt" in answer.misses[0].text


def test_a_match_in_a_group_with_no_focus_never_had_its_turn(tmp_path):
    rule = python("p: P", 'r.emit("Out")').replace("rules.rule", 'rules.rule(group="late")')
    session = of_python(tmp_path, rule)
    session.insert("P", {"key": "k", "n": 1})
    (miss,) = session.why_not("one").misses
    assert miss.kind == "agenda" and "late" in miss.text


def test_one_lack_is_told_once_and_counted(tmp_path):
    joined = 'r.sequence(a, b, within="5s")', "r.where(a.key == b.key)", 'r.emit("Out")'
    session = of_python(tmp_path, python("a: A, b: B", *joined))
    for ts, key in enumerate("kkkj"):
        session.insert("B", {"ts": ts, "key": key, "n": 1})
    assert [(each.text, each.similar) for each in session.why_not("one").misses] == [
        ("no A with key = 'j' came", 0),
        ("no A with key = 'k' came", 2),
    ]


def test_a_hint_at_a_slip_is_of_a_fact_that_fits_otherwise(tmp_path):
    joined = 'r.sequence(a, b, within="5s")', "r.where(a.key == b.key, a.n == b.n)", 'r.emit("O")'
    session = of_python(tmp_path, python("a: A, b: B", *joined))
    session.insert("A", {"ts": 0, "key": "Key", "n": 1})
    session.insert("B", {"ts": 1, "key": "key", "n": 1})
    session.insert("B", {"ts": 1, "key": "key", "n": 2})
    first, second = (session.why_not("one", **{"b.n": n}).misses[0].text for n in (1, 2))
    assert first.endswith("came (one has key = 'Key')") and second.endswith("came")


def test_a_negated_goal_holds_and_an_interval_from_midnight_has_both_times(tmp_path):
    text = "out(X) <- (a(X) seq b(X)).60 where not(friend(X)).\nfriend(ann)."
    session = loaded(tmp_path, "r.event", text).session()
    session.insert("a", {"@time": "2026-03-01T00:00:00Z", "arg1": "bo"})
    session.insert("b", {"@time": "2026-03-01T00:00:10Z", "arg1": "bo"})
    tree = session.why(newest(session, "out"))
    assert tree.text.startswith("out('bo') from 2026-03-01 00:00:00 to 00:00:10")
    assert tree.because[-1].text == "not(friend(X)) holds, since the goal has no answer"
