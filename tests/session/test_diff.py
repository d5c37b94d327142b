"""`fyke diff` and `fyke.diff`, on input, on a store and on a running engine's past."""

import json
import random
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pytest

import fyke
from fyke.cli.commands import execute
from fyke.session.comparing import on_recording
from fyke.session.ruleset import plan_of
from tests.cli.command import fyke as command
from tests.cli.command import lines
from tests.cli.conftest import in_an_empty_folder  # noqa: F401
from tests.session import shop

SHOP = Path(shop.__file__).read_text()
ORDERS = [{"ts": n, "ref": f"o{n}", "cost": cost} for n, cost in enumerate([60, 80, 150, 300])]
RECORDS = [{"@type": "Order", **each} for each in ORDERS]
DRL = """
declare Order @role(event) @timestamp(ts) ts: long  ref: String  cost: double end
declare Dear ref: String end
rule dear when $o: Order(cost > 100) then insert(new Dear($o.getRef())); end
"""
PREFIX = "PREFIX : <http://e.org/>\n"
TRIPLES = [
    {"@type": "Packet", "@time": n, "turtle": f"{PREFIX}:o{n} :cost {each['cost']} ."}
    for n, each in enumerate(ORDERS)
]
LANGUAGES = {
    "py": (SHOP, RECORDS),
    "drl": (DRL, RECORDS),
    "event": (
        "dear(Ref) <- order(Ref, Cost) where (Cost > 100).",
        [{"@type": "order", "@time": e["ts"], "arg1": e["ref"], "arg2": e["cost"]} for e in ORDERS],
    ),
    "rq": (PREFIX + "SELECT ?o WHERE { ?o :cost ?c FILTER(?c > 100) }", TRIPLES),
}


def saved(name, text, *edits):
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def edited(*edits, text=SHOP, ending="py"):
    return saved(f"old/dear.{ending}", text), saved(f"new/dear.{ending}", text, *edits)


def counts(answer):
    return answer.added, answer.removed, answer.changed, answer.unchanged


def rule(answer, name):
    return next(each for each in answer.to_dict()["rules"] if each["rule"] == name)


def past_of(path, records, **settings):
    with fyke.load(path).session(**settings) as session:
        for each in records:
            session.insert(each["@type"], each)
        return session._recording()


def on_the_past(recording, path):
    return on_recording(recording, plan_of(fyke.load(path)).program)


@pytest.mark.parametrize("ending", LANGUAGES)
def test_a_lower_limit_adds_and_a_higher_one_removes_on_input_store_and_past(ending):
    text, records = LANGUAGES[ending]
    old, lower = edited(("> 100", "> 70"), text=text, ending=ending)
    higher = saved(f"higher/dear.{ending}", text, ("> 100", "> 200"))
    fyke.load(old).run(records, store="past.db")
    past = past_of(old, records)
    for new, expected in [(lower, (1, 0, 0, 2)), (higher, (0, 1, 0, 1)), (old, (0, 0, 0, 2))]:
        answers = fyke.diff(old, new, records), fyke.diff(old, new, store="past.db")
        for answer in (*answers, on_the_past(past, new)):
            assert counts(answer) == expected
            assert bool(answer) == (new != old)
            assert rule(answer, "dear")["status"] == ("same" if new == old else "edited")
    [example] = rule(fyke.diff(old, lower, records), "dear")["examples"]["added"]
    assert "o1" in json.dumps([value for key, value in example.items() if key[0] != "@"])


@pytest.mark.parametrize("runtime", ["rete", "batch"])
def test_the_counts_are_the_difference_between_two_real_runs(runtime):
    rng = random.Random(4)
    records = [
        {"@type": rng.choice(["Order", "Paid"]), "ts": n, "ref": f"o{rng.randrange(9)}"}
        | {"cost": rng.randrange(200)}
        for n in range(300)
    ]
    sides = edited(("> 100", "< 150"), ("p.ref == o.ref", "p.ref == o.ref, o.cost < 90"))
    old, new = (Counter((c.rule, c.id) for c in fyke.load(e).run(records)) for e in sides)
    answer = fyke.diff(*sides, records, runtime=runtime)
    for each in answer.to_dict()["rules"]:
        expected = [sum(key[0] == each["rule"] for key in own) for own in (new - old, old - new)]
        assert [each["added"], each["removed"]] == expected
    assert min(answer.added, answer.removed, answer.unchanged) > 10


def test_other_values_for_the_same_match_are_a_change_also_downstream():
    chained = SHOP + (
        "@rules.event()\n@dataclass\nclass Dear:\n    ref: str\n"
        '@rules.rule\ndef page(r: Rule, d: Dear):\n    r.emit("Page", text=d.ref)\n'
        '@rules.rule\ndef beep(r: Rule, d: Dear):\n    r.emit("Beep")\n'
    )
    answer = fyke.diff(*edited(('Dear", ref=o.ref', 'Dear", ref="x"'), text=chained), RECORDS)
    assert counts(answer) == (0, 0, 4, 2)
    first = rule(answer, "page")["examples"]["changed"][0]
    assert (first["before"]["text"], first["after"]["text"], first["fields"]) == (
        "o2",
        "x",
        ["text"],
    )
    assert "  ~ Page(text='x') at t=2: text was 'o2'" in str(answer)


def test_a_new_name_changes_nothing():
    answer = fyke.diff(*edited(("def dear", "def costly")), RECORDS)
    assert not answer
    assert (rule(answer, "dear")["status"], rule(answer, "costly")["status"]) == ("gone", "new")
    assert answer.notes == ("costly now gives 2 results that dear gave",)


def test_what_is_withdrawn_before_the_end_still_counts():
    stock = [{"@type": "Stock", "item": "a", "left": left} for left in (4, 9)]
    answer = fyke.diff(*edited(("< 3", "< 5")), stock)
    assert counts(answer) == (1, 0, 0, 0)
    assert "withdrawn later" in str(answer)


def test_calls_are_compared_and_not_made():
    calling = SHOP.replace('r.emit("Dear", ref=o.ref)', "r.call(notify, o.ref)")
    calling = calling.replace("rules = ", 'def notify(ref):\n    open("called", "w")\nrules = ')
    answer = fyke.diff(*edited(("> 100", "> 70"), text=calling), RECORDS)
    assert "+ call notify('o1')" in str(answer)
    assert not Path("called").exists()


def test_a_rule_that_only_acts_is_compared_by_its_firings_and_does_not_act(capfd):
    acting = DRL.replace("insert(new Dear($o.getRef()));", 'System.out.println("!"); log.add(1);')
    log, paths = (
        [],
        edited(("> 100", "> 70"), text=f"global java.util.List log;{acting}", ending="drl"),
    )
    answer = fyke.diff(*(fyke.load(each, bind={"log": log}) for each in paths), RECORDS)
    assert answer
    assert "fired 2 times, and now 3" in str(answer)
    assert (log, *capfd.readouterr()) == ([], "", "")


def test_errors_rejects_and_pending_timers_are_told():
    sides = edited(("o.cost / o.units", "o.cost / (o.units - 1)"), ('"10s"', '"2s"'))
    answer = fyke.diff(*sides, [*RECORDS, {"@type": "Order", "ts": 5, "ref": "x", "cost": "?"}])
    assert rule(answer, "dear")["errors"] == {"old": 0, "new": 4, "first": "division by zero"}
    assert answer.rejected == (1, 1)
    assert answer.notes[0].startswith("both reject 1 record; the first is ")
    assert "4 timers of the old rules and 3 of the new" in answer.notes[1]


def test_input_that_can_be_read_only_once_and_objects_of_either_side():
    new = fyke.load(edited(("> 100", "> 70"))[1])
    objects = [shop.Order(**each) for each in ORDERS]
    for table in (iter(ORDERS), pa.Table.from_pylist(ORDERS).to_reader(), objects, iter(objects)):
        assert counts(fyke.diff(shop.rules, new, {shop.Order: table})) == (1, 0, 0, 2)


def test_a_type_that_only_one_side_declares_is_given_to_that_side():
    more = "@rules.fact()\n@dataclass\nclass Vip:\n    ref: str\n"
    more += '@rules.rule\ndef vip(r: Rule, v: Vip):\n    r.emit("Hello")\n'
    old, new = saved("old.py", SHOP), saved("new.py", SHOP + more)
    given = {"inputs": {"Order": ORDERS}, "facts": {"Vip": [{"ref": "a"}]}}
    assert counts(fyke.diff(old, new, **given)) == (1, 0, 0, 2)
    assert counts(fyke.diff(new, old, **given)) == (0, 1, 0, 2)
    assert "the past has no Vip" in on_the_past(past_of(old, RECORDS), new).notes[0]
    fyke.load(old).run(RECORDS, store="past.db")
    assert "no record of Paid, Stock, Vip" in str(fyke.diff(old, new, store="past.db"))


def test_a_range_of_a_store():
    sides = edited(("> 100", "> 0"))
    fyke.load(sides[0]).run(RECORDS, store="past.db")
    start, stop = (datetime.fromtimestamp(each, UTC) for each in (1, 2))
    assert counts(fyke.diff(*sides, store="past.db", from_=start, to=stop)) == (1, 0, 0, 1)


def test_the_past_is_read_by_new_declarations():
    sides = edited(
        (
            "    ts: int\n    ref: str\n    cost",
            "    ref: str\n    ts: int\n    tip: int = 50\n    cost",
        ),
        ("o.cost / o.units", "o.cost + o.tip"),
    )
    answer = on_the_past(past_of(sides[0], RECORDS), sides[1])
    assert counts(answer) == (2, 0, 0, 2)
    assert "Order.tip has its default" in answer.notes[0]


def test_the_past_after_a_restart_has_the_facts_from_before_it():
    old, new = edited(("< 3", "< 2"))
    past_of(old, [{"@type": "Stock", "item": n, "left": int(n)} for n in "12"], state="state")
    answer = on_the_past(past_of(old, RECORDS, state="state"), new)
    assert counts(answer) == (0, 1, 0, 3)
    assert rule(answer, "low")["examples"]["removed"][0]["item"] == "2"


def test_the_past_has_its_revisions_worked_in():
    old, new = edited(("> 100", "> 50"))
    with fyke.load(old).session(revise_within="1m") as session:
        ids = [session.insert("Order", each) for each in ORDERS]
        session.retract(ids[0])
        assert counts(on_the_past(session._recording(), new)) == (1, 0, 0, 2)


def test_the_command_reads_a_pipe_and_several_files_a_side():
    types, _, text = DRL.partition("rule")
    saved("types.drl", types)
    old, new = edited(("> 100", "> 50"), text=f"rule{text}", ending="drl")
    sides = f"types.drl,{old}", f"types.drl,{new}"
    done = command("diff", *sides, "--examples", "1", input=lines(*RECORDS))
    assert done.returncode == 0
    assert done.stdout == (
        "dear (edited): 2 added, 2 unchanged\n"
        "  + Dear(ref='o0') at t=0, of stdin:1\n"
        "  + and 1 more\n\n"
        "2 added, 2 unchanged, on 4 records\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("old/dear.py -i in.jsonl", "name the old rules and the new"),
        ("old/dear.py new/dear.py -i in.jsonl --store a.db", "leave out -i"),
        ("old/dear.py new/dear.py -i in.jsonl --from 2026-01-01", "give --store too"),
        ("old/dear.py new/dear.py -i in.jsonl --follow", "unknown option --follow"),
        ("old/dear.py new/dear.py -i Ordr=in.jsonl", "did you mean 'Order'"),
        ("old/dear.py new/dear.py -i Order=in.csv", "with the new rules: in.csv: no column fills"),
        ("old/dear.py new/dear.py --store none.db", "none.db"),
    ],
)
def test_bad_usage_names_the_fix(arguments, message, capfd):
    edited(("    ref: str\n    cost", "    ref: str\n    shop: str\n    cost"))
    saved("in.jsonl", lines(*RECORDS))
    saved("in.csv", "ts,ref\n1,a\n")
    try:
        status = execute(["diff", *arguments.split()])
    except SystemExit as exit:
        status = exit.code
    assert status == 2
    assert message in capfd.readouterr().err


@pytest.mark.parametrize("ending", LANGUAGES)
def test_the_past_after_a_restart_a_change_of_rules_and_an_overflow(ending):
    text, records = LANGUAGES[ending]
    if ending == "drl":
        text += 'rule tally when $d: Dear(ref != "") then modify($d) { setRef("") } end'
    old, new = edited(("> 100", "> 70"), text=text, ending=ending)
    past_of(new, records[:1], state="state")
    with fyke.load(new).session(state="state") as session:
        session.replace_rules(fyke.load(old))
        for each in records[1:]:
            session.insert(each["@type"], each)
        past = session._recording()
    assert not on_the_past(past, old)
    assert rule(on_the_past(past, new), "dear")["added"] == 1

    clock = "ts" if "ts" in records[0] else "@time"
    many = [json.loads(json.dumps(records[1]).replace("o1", f"o{n}")) for n in range(60)]
    short = past_of(old, [each | {clock: n} for n, each in enumerate(many)], history=10)
    answer = on_the_past(short, new)
    assert not on_the_past(short, old)
    added = rule(answer, "dear")["added"]
    assert added >= 10
    assert ("the past begins at" in str(answer)) == (added < 60)


def test_a_default_that_cannot_be_made_is_a_reject_of_the_past():
    old, new = edited(
        ("import dataclass", "import dataclass, field"),
        ("units: int = 1", "units: int = 1\n    tax: int = field(default_factory=lambda: 1 // 0)"),
    )
    answer = on_the_past(past_of(old, RECORDS), new)
    assert (answer.removed, answer.to_dict()["rejected"]) == (2, {"old": 0, "new": 4})
