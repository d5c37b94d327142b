"""The example network under each command, and what passes between the languages."""

import json
import shutil
from pathlib import Path

import pytest

from fyke.cli.commands import execute
from tests.session.networks.plant import HEAD, declared, fyke_run, read, write

EXAMPLE = Path(__file__).parents[3] / "examples" / "cold_chain"
PREFIX = "PREFIX : <http://e.org/>\n"
COMES_AND_GOES = [
    {"@type": "Packet", "@id": "p", "@time": 1, "turtle": PREFIX + ":a :at 60 ."},
    {"@op": "-", "@id": "p"},
]


@pytest.fixture
def fyke(capfd):
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)

    def command(words, status=0):
        capfd.readouterr()
        assert execute(words.split()) == status, capfd.readouterr().err
        out, err = capfd.readouterr()
        return json.loads(out) if "--format json" in words else out + err

    return command


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def chain(*rules, types=""):
    sets = [
        f'[rule_sets.s{n}]\nfrom = "{f"s{n - 1}" if n else "in"}"\nrules = "{each}"\n'
        for n, each in enumerate(rules)
    ]
    write(net_toml=f'[producers.in]\nsource = "in.jsonl"\n{types}' + "".join(sets))
    return "net.toml"


def test_the_night_in_the_cold_store(fyke):
    assert [(e["@type"], e.get("room") or e["arg2"]) for e in fyke_run("network.toml")] == [
        ("ShutTheDoor", "dairy"),
        ("Fault", "fruit"),
        ("Fault", "fish"),
        ("Unanswered", "fish"),
        ("Fault", "meat"),
        ("Unanswered", "meat"),
        ("wake_manager", "meat"),
    ]


def test_check_warns_of_results_that_go_nowhere(fyke):
    assert fyke("check network.toml").endswith("ok: 3 rule sets, 0 warnings\n")
    edit("network.toml", '["diagnose", "escalate"]', '"escalate"')
    answer = fyke("check network.toml --rate Reading=1/s --rate 1/m --format json")
    assert "nothing reads the ShutTheDoor" in answer["warnings"][0]["message"]
    assert [each["rule"] for each in answer["rule_sets"]["watch"]["bounds"]] == ["warm"]
    edit("network.toml", '"spells", "staff"', '"spels", "staff"')
    [error] = fyke("check network.toml --format json", status=2)["errors"]
    assert "did you mean 'spells'" in error["message"]


def test_check_warns_of_a_field_that_drl_would_fill_with_its_default(fyke):
    edit("watch.py", "peak=", "top=")
    expected = "diagnose.drl:3: from watch to diagnose: nothing fills Warm.peak, so it has its"
    assert expected in fyke("check network.toml")


def test_plan_has_the_parts_and_each_rule_set(fyke):
    answer = fyke("plan network.toml --format json")
    assert {"from": "spells", "to": "diagnose"} in answer["network"]["edges"]
    assert list(answer["rule_sets"]) == ["watch", "diagnose", "escalate"]
    assert fyke("plan network.toml --format dot").count("->") == len(answer["network"]["edges"])
    assert "channel spells\n  from watch\n  carries Warm\n" in fyke("plan network.toml")
    assert fyke("plan network.toml --rule warm") == fyke("plan watch.py --rule warm")
    assert "did you mean 'warm'" in fyke("plan network.toml --rule worm", status=2)


def test_why_follows_a_result_through_every_rule_set(fyke):
    def walk(reason):
        return [reason, *(below for each in reason.get("because", ()) for below in walk(each))]

    tree = walk(fyke(f"why {fyke_run('network.toml')[-1]['@id'][:8]} network.toml --format json"))
    assert {(e["rule"]["rule_set"], e["rule"]["name"]) for e in tree if "rule" in e} == {
        ("escalate", "wake_manager"),
        ("diagnose", "unanswered"),
        ("diagnose", "fault"),
        ("watch", "warm"),
    }
    assert {e["source"]["name"] for e in tree if "source" in e} == {"readings.csv", "rooms.csv"}


def test_why_not_follows_a_missing_input_upstream(fyke):
    edit("watch.py", "recent.count() == 3", "recent.count() == 30")
    text = fyke("why --not fault network.toml")
    assert "└─ watch.warm: " in text
    assert "recent.count() == 30" in text


def test_diff_follows_a_change_downstream(fyke):
    shutil.copytree(EXAMPLE, "new")
    edit("new/diagnose.drl", "0s, 15m", "0s, 3m")
    rules = fyke("diff network.toml new/network.toml --format json")["rules"]
    found = {e["rule"]: (e["status"], e["added"]) for e in rules if e["added"] or e["removed"]}
    assert found == {"diagnose.unanswered": ("edited", 1), "escalate.wake_manager": ("same", 1)}


def test_a_rule_set_s_store_replays_what_it_was_given(fyke):
    edit("network.toml", 'rules = "diagnose.drl"', 'rules = "diagnose.drl"\nstore = "d.db"')
    own = [each for each in fyke_run("network.toml") if "room" in each]
    fyke("replay diagnose.drl --store d.db -o again.jsonl")
    assert read("again.jsonl") == own


def test_a_restart_takes_up_changed_rules_and_keeps_the_state_of_the_others(fyke):
    edit("network.toml", "drain = true", 'state = "state"')
    whole = Path("readings.csv").read_text().splitlines(keepends=True)
    Path("readings.csv").write_text(
        "".join(e for e in whole if e[0] == "t" or e < "2026-03-01T01:5")
    )
    first = fyke_run("network.toml")
    Path("readings.csv").write_text("".join(whole))
    edit("escalate.event", "wake_manager", "wake_owner")
    kinds = [each["@type"] for each in fyke_run("network.toml", "--drain")]
    assert [each["@type"] for each in first] == ["ShutTheDoor", "Fault", "Fault"]
    assert kinds == ["Unanswered", "Fault", "Unanswered", "wake_owner"]


def test_answers_of_a_query_are_facts_downstream_while_they_stand():
    write(
        hot_rq=PREFIX + "SELECT ?room ?degrees WHERE { ?room :at ?degrees FILTER(?degrees > 50) }",
        alarm_py=HEAD
        + declared("hot", "fact()", "room: str", "degrees: int")
        + '@rules.rule\ndef alarm(r: Rule, h: hot):\n    r.emit("Alarm", over=h.degrees - 50)\n',
        in_jsonl=COMES_AND_GOES,
    )
    found = fyke_run(chain("hot.rq", "alarm.py"))
    assert [(each["@op"], each["over"]) for each in found] == [("+", 10), ("-", 10)]


def test_constructed_triples_are_packets_downstream():
    write(
        hot_rq=PREFIX + "CONSTRUCT { ?r a :Hot } WHERE { ?r :at ?d FILTER(?d > 50) }",
        which_rq=PREFIX + "SELECT ?r WHERE { ?r a :Hot }",
        in_jsonl=COMES_AND_GOES,
    )
    found = fyke_run(chain("hot.rq", "which.rq"))
    assert [(e["@op"], e["r"]) for e in found] == [(op, "<http://e.org/a>") for op in "+-"]


def test_arguments_of_etalis_fill_fields_in_order():
    write(
        pair_event="pair(X, Y) <- a(X) seq b(Y).",
        sum_drl="declare pair @role(event) left: int right: int end declare Sum value: int end "
        "rule sum when pair($l: left, $r: right) then insert(new Sum($l * 10 + $r)); end",
        in_jsonl=[{"@type": name, "@time": n, "arg1": n} for n, name in enumerate("ab", 1)],
    )
    assert [each["value"] for each in fyke_run(chain("pair.event", "sum.drl"))] == [12]
