"""`why` and `why_not` for DRL whose meaning depends on the order of firing."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

import fyke
from fyke.model.errors import UsageError

TYPES = """declare Order id : int  total : int  state : String = "new" end
declare Hold id : int end
declare Out id : int end
declare Ping @role(event) id : int end
declare Pong @role(event) id : int end
rule m when $o : Order(id < 0) $p : Ping() $q : Pong() then delete($o); delete($p); delete($q); end
"""
MISSES = tomllib.loads(Path(__file__).with_name("production_misses.toml").read_text())["case"]
OUT = "then insert(new Out($i)); end"


@pytest.fixture
def opened(tmp_path):
    def open(text, *facts, **settings):
        (path := tmp_path / "rules.drl").write_text(TYPES + text)
        session = fyke.load(path).session(**settings)
        for number, (kind, data) in enumerate(facts, 1):
            session.insert(kind, {"@id": f"f{number}", **data})
        return session

    return open


def order(id, total=10):
    return "Order", {"id": id, "total": total}


def last_id(session, kind="Out"):
    return [each.id for each in session.poll() if each.op == "+" and each.type == kind][-1]


def test_a_chain_of_modifies_shows_each_version_as_it_was(opened):
    session = opened(
        "rule twice when $o : Order($t : total, total < 40)\n"
        "then modify($o) { setTotal($t * 2) } end\n"
        f"rule big when Order(total >= 40, $i : id) not Hold(id == $i) {OUT}",
        order(1),
    )
    tree = session.why(last_id(session))
    versions = [each for each in tree.walk() if each.type == "Order"]
    assert [(e.data["total"], e.rule and e.rule.name) for e in versions] == [
        (40, "twice"),
        (20, "twice"),
        (10, None),
    ]
    assert versions[0].text.endswith("modified: total was 20")
    assert [(e.text, e.line, e.values) for e in versions[0].conditions] == [
        ("total < 40", 7, {"total": 20})
    ]
    assert tree.because[1].text == "not Hold(id == $i) held: there was none"


def test_a_logical_fact_says_when_it_lost_its_support(opened):
    session = opened(
        "rule r when Order($i : id) Integer($n : intValue > 1) from [1, 2]\n"
        "then insertLogical(new Out($n)); end",
        order(1),
    )
    session.retract("f1")
    tree = session.why(last_id(session))
    assert tree.withdrawn == "withdrawn, when it lost its support"
    assert [each.kind for each in tree.because] == ["fact", "item"]


def test_an_absence_has_the_time_that_it_covers(opened):
    rule = f"rule r when $a : Ping($i : id) not Pong(this after[2s, 10s] $a) {OUT}"
    session = opened(rule, ("Ping", {"id": 1, "@time": 1000}))
    session.drain()
    _, absent = session.why(last_id(session)).because
    assert (absent.type, absent.start.timestamp(), absent.end.timestamp()) == ("Pong", 3, 11)


def test_firings_past_the_first_replays_allowance_are_read_by_another(opened):
    session = opened(
        "rule r when $o : Order(state == 'new', $i : id)\n"
        "accumulate(Hold(id == $i); $n : count(1))\n"
        "then insert(new Out($i)); modify($o) { setState('done') } end",
        *(each for n in range(700) for each in (("Hold", {"id": n}), order(n))),
    )
    _, window = session.why(last_id(session)).because
    assert [each.data for each in window.because] == [{"id": 699}]


@pytest.mark.parametrize("case", MISSES, ids=lambda case: case["kind"])
def test_the_nearest_miss_names_what_failed(opened, case):
    facts = [(each["type"], {n: each[n] for n in each if n != "type"}) for each in case["facts"]]
    answer = opened(case["rules"], *facts).why_not("r")
    miss = answer.misses[0]
    assert (answer.firings, miss.kind) == (0, case["kind"]), answer
    assert miss.text.startswith(case["text"]), answer
    assert miss.condition.code.startswith("rule r ")


def test_a_blocker_that_has_long_been_freed_is_still_the_one_blamed(opened):
    rule = f"rule r when $a : Ping($i : id) not Pong(id == $i, this after[0s, 2s] $a) {OUT}"
    events = ((kind, {"id": n, "@time": 5000 * n}) for n in range(80) for kind in ("Ping", "Pong"))
    session = opened(rule, *events)
    assert [each.text for each in session.why_not("r", id=3).misses] == ["blocked by Pong f8"]
    assert {each.kind for each in session.why_not("r").misses} == {"blocked"}


def test_no_loop_is_named_where_it_kept_a_rule_from_firing_again(opened):
    rule = "rule r no-loop when $o : Order(total < 99) then modify($o) { setTotal(11) } end"
    answer = opened(rule, order(1)).why_not("r")
    assert (answer.firings, [each.kind for each in answer.misses]) == (1, ["no-loop"])


def test_a_fact_is_judged_as_it_was_and_a_derived_partner_is_followed_to_its_rule(opened):
    session = opened(
        "rule hold salience 2 when Order(total > 50, $i : id)\n"
        "then insertLogical(new Hold($i)); end\n"
        f"rule r salience 1 when Order(state == 'new', $i : id) Hold(id == $i) {OUT}\n"
        "rule close when $o : Order(state == 'new') then modify($o) { setState('done') } end",
        *(order(n, 20 if n == 7 else 80) for n in range(150)),
    )
    answer = session.why_not("r", id=7)
    (miss,) = answer.misses
    assert miss.facts[0].data == {"id": 7, "total": 20, "state": "new"}
    assert [(e.rule, e.text) for e in miss.because] == [("hold", "total > 50 is false: total = 20")]
    assert session.why_not("Out", id="8").firings == 1
    assert session.why_not("r", **{"@id": "f8"}).misses == answer.misses
    assert session.why_not("r", **{"Order.total": 20}).misses == answer.misses
    assert session.why_not("r", id=999).misses[0].kind == "missing"
    with pytest.raises(UsageError, match="did you mean 'total'"):
        session.why_not("r", totl=1)


def test_an_error_in_a_consequence_is_given(opened):
    session = opened("rule r when Order($i : id) then insert(new Out(1 / $i)); end", order(0))
    assert session.why_not("r").misses[0].kind == "error"


@pytest.mark.parametrize("slots", [False, True])
def test_a_modified_object_is_still_the_one_that_others_refer_to(opened, slots):
    @dataclass(eq=False, slots=slots)
    class Person:
        age: int

    @dataclass
    class Ban:
        who: Person

    session = opened(
        "rule up when $p : Person(age < 20) then modify($p) { setAge($p.getAge() + 1) } end\n"
        f"rule r when $p : Person(age >= 20, $i : age) not Ban(who == $p) {OUT}"
    )
    for each in (Ban(person := Person(18)), person):
        session.insert(each)
    assert session.why_not("up").firings == 2
    answer = session.why_not("r")
    assert (answer.firings, answer.misses[0].kind, person.age) == (0, "blocked", 20)


def test_a_replay_neither_prints_nor_changes_the_users_objects(tmp_path, capsys):
    (path := tmp_path / "rules.drl").write_text(
        "global java.util.List log; declare Order total : int end\n"
        "rule r when $o : Order(total < 2) then System.out.println('x'); log.add(1);\n"
        "modify($o) { setTotal($o.getTotal() + 1) } end"
    )
    log = []
    with fyke.load(path, bind={"log": log}).session() as session:
        session.insert("Order", {"@id": "o", "total": 0})
        capsys.readouterr()
        assert session.why("o").data == {"total": 2}
        assert session.why_not("r").firings == 2
    assert (log, tuple(capsys.readouterr())) == ([1, 1], ("", ""))


def test_the_partner_with_the_key_is_nearer_than_a_stranger_that_passes_all_else(opened):
    session = opened(
        f'rule big when Hold($i : id) Order(id == $i, total > 50, state == "paid") {OUT}',
        ("Order", {"id": 2, "total": 99, "state": "paid"}),
        order(1),
        ("Hold", {"id": 1}),
    )
    miss = session.why_not("big", **{"Hold.id": 1}).misses[0]
    assert [each.id for each in miss.facts] == ["f3", "f2"]
    assert [each.condition.text for each in (miss, *miss.also)] == ["total > 50", 'state == "paid"']
