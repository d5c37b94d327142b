"""Rules over HTTP: checked, previewed and applied; and what they cannot reach."""

from datetime import UTC, datetime

import pytest

from tests.server.conftest import FRAUD, Server, draft, eventually, payment

LOWER = FRAUD.replace("amount > 1000", "amount > 100, amount < 200")
PYTHON = """
from dataclasses import dataclass
import fyke

open("ran", "w").close()
rules = fyke.RuleSet()

@rules.event(time="ts", unit="ms")
@dataclass
class Ping:
    ts: int

@rules.rule
def pong(r, ping: Ping):
    r.emit("Pong", n=ping.ts)
"""
HOSTS = """
import logging
from pathlib import Path
from subprocess import getoutput

from pydantic import BaseModel

log = logging.getLogger("rules")

class Card(BaseModel):
    number: str = ""

    def masked(self):
        return "*" + self.number[-1]
"""
LOGGED = 'global Object log;\nrule logged when Trusted() then log.debug("trusted"); end'


@pytest.fixture(scope="module")
def running(folder):
    (folder / "hosts.py").write_text(HOSTS)
    (folder / "logged.drl").write_text(LOGGED)
    (folder / "secret.rules").write_text("[hunter2")
    words = ["fraud.drl", "logged.drl", "--bind", "hosts.py", "--max-delay", "0s"]
    with Server(words, folder) as server:
        yield server


@pytest.fixture
def server(running):
    yield running
    files = running.http.get("/rules").json()["files"]
    first = {"fraud.drl": FRAUD, "logged.drl": LOGGED}
    edits = [{"name": each["name"], "text": first.get(each["name"])} for each in files]
    assert running.http.put("/rules", json={"files": edits}).status_code == 200


def test_what_is_got_can_be_put(server):
    rules = server.http.get("/rules").json()
    assert {each["name"]: each["text"] for each in rules["files"]} == {
        "fraud.drl": FRAUD,
        "logged.drl": LOGGED,
    }
    applied = server.http.put("/rules", json=rules).json()
    assert (applied["version"], applied["kept"]) == (rules["version"], ["big", "probe", "logged"])


def test_a_change_keeps_facts_and_matches_in_progress(server, folder):
    server.post({"@type": "Trusted", "card": "t"}, payment("kept", 1))
    applied = server.http.put("/rules", json=draft(LOWER)).json()
    assert (applied["changed"], applied["kept"]) == (["big"], ["probe", "logged"])
    server.post(payment("kept", 600), payment("kept", 150), payment("kept", 5000))
    found = [(each["@rule"], each["amount"]) for each in server.lines(contains='"kept"')]
    assert found == [("probe", 600), ("big", 150)]
    assert server.http.get("/queries/trusted?name=t").json()["rows"] == [{"name": "t"}]
    assert (folder / "fraud.drl").read_text() == FRAUD


def test_a_preview_shows_the_difference_and_changes_nothing(server):
    server.post(payment("previewed", 123))
    before = server.http.get("/rules").json(), server.lines()
    [big] = (
        each
        for each in server.http.post("/rules/diff", json=draft(LOWER)).json()["rules"]
        if each["rule"] == "big"
    )
    assert "previewed" in [each["card"] for each in big["examples"]["added"]]
    assert (server.http.get("/rules").json(), server.lines()) == before


def test_an_error_has_its_place_and_the_old_rules_go_on(server):
    broken = draft(FRAUD.replace("amount > 1000", "amout > 1000"))
    checked = server.http.post("/rules/check", json=broken).json()
    [error] = checked["findings"]
    assert (checked["ok"], error["file"], error["rule"]) == (False, "fraud.drl", "big")
    line = broken["files"][0]["text"].split("\n")[error["line"] - 1]
    assert line[error["column"] - 1 : error["end_column"] - 1] == "amout"
    refused = server.http.put("/rules", json=broken)
    assert (refused.status_code, refused.json()["findings"]) == (422, [error])
    server.post(payment("still", 2000))
    assert len(server.lines(contains="still")) == 1


def test_a_warning_does_not_stand_in_the_way(server):
    never = draft(FRAUD.replace("amount > 1000", "amount > 1000, amount < 5"))
    checked = server.http.post("/rules/check", json=never).json()
    assert checked["ok"]
    assert ("warning", "big") in [(each["severity"], each["rule"]) for each in checked["findings"]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.drl", 'rule loop when Trusted() then insert(new Trusted("again")); end'),
        ("x.event", "loop(Y) <- loop(X) where Y is X + 1."),
    ],
)
def test_a_loop_that_the_text_proves_is_an_error(server, name, text):
    [error] = server.http.post("/rules/check", json=draft(text, name)).json()["findings"]
    assert (error["severity"], error["rule"], error["line"]) == ("error", "loop", 1)
    assert server.http.put(f"/rules/{name}", content=text).status_code == 422


def test_rules_that_would_loop_on_recent_events_are_refused(serve):
    server = serve("fraud.drl", "--max-delay", "0s", "--firing-limit", "50")
    server.post(payment("c", 30))
    text = """
        declare Step @role(event) left : double end
        rule start when $p : Payment() then insert(new Step($p.getAmount())); end
        rule down when $s : Step(left != 0) then insert(new Step($s.getLeft() - BY)); end
    """
    refused = server.http.put("/rules/x.drl", content=text.replace("BY", "4"))
    assert (refused.status_code, "recent events, the rules down" in refused.text) == (422, True)
    assert server.http.put("/rules/x.drl", content=text.replace("BY", "3")).status_code == 200
    server.post(payment("c", 6))
    assert [each["left"] for each in server.lines(type="Step")] == [6, 3, 0]


def test_an_edit_of_an_older_version_is_refused(server):
    old = server.http.get("/rules")
    assert server.http.put("/rules/fraud.drl", content=LOWER).status_code == 200
    stale = draft(FRAUD, version=old.json()["version"])
    assert server.http.put("/rules", json=stale).status_code == 412
    tag = {"If-Match": old.headers["ETag"]}
    assert server.http.put("/rules", json=draft(FRAUD), headers=tag).status_code == 412


def test_etalis_and_sparql_can_be_added(server):
    query = "SELECT ?who WHERE { STREAM <urn:doors> [RANGE 1h] { ?who <urn:at> ?room } }"
    for name, text in {"pair.event": "pair(X) <- a(X) seq b(X).", "seen.rq": query}.items():
        reply = server.http.put(f"/rules/{name}", content=text)
        assert reply.status_code == 200, reply.text

    def now():
        return {"@time": datetime.fromtimestamp(payment("", 0)["ts"] / 1e3, UTC).isoformat()}

    packet = {"@type": "Packet", "stream": "urn:doors", "turtle": "<urn:ann> <urn:at> <urn:lab> ."}
    found = server.post(*({"@type": each, "arg1": 7, **now()} for each in "ab"), packet | now())
    assert found["rejects"] == []
    assert [each["arg1"] for each in server.lines(type="pair")] == [7]
    [result] = server.lines(type="seen")
    assert server.http.get("/queries/seen").json()["rows"] == [{"who": result["who"]}]


@pytest.mark.parametrize("route", ["/rules", "/rules/check", "/rules/diff"])
@pytest.mark.parametrize(
    ("name", "status"),
    [
        *((each, 403) for each in ("new.py", "NEW.PY", "a.drl.py")),
        *((each, 422) for each in ("hosts.py", "new", "new.txt", "../up.drl", "/x.drl", "a\0.drl")),
    ],
)
def test_python_is_refused_under_any_name(server, folder, route, name, status):
    reply = server.http.request(
        "PUT" if route == "/rules" else "POST", route, json=draft(PYTHON, name)
    )
    assert (reply.status_code, (folder / "ran").exists()) == (status, False)


def test_python_can_be_allowed(serve):
    server = serve("fraud.drl", "--allow-python", "--max-delay", "0s")
    assert server.http.put("/rules/ping.py", content=PYTHON).json()["added"] == ["pong"]
    server.post({"@type": "Ping", "ts": 3})
    assert [each["n"] for each in server.lines(type="Pong")] == [3]
    assert server.http.put("/rules/ping.py", content="raise SystemExit").status_code == 422


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.rules", "@include <secret.rules>."),
        ("x.rules", "@include <file://FOLDER/secret.rules>."),
        ("x.rules", "@include <hosts.py>."),
        ("x.event", ":- consult('secret.rules')."),
        ("x.event", "b <- a where shell('touch ran')."),
        (
            "x.rq",
            "SELECT * FROM <file://FOLDER/secret.rules> WHERE { SERVICE <urn:x> { ?s ?p ?o } }",
        ),
        ("x.drl", 'rule x when then new java.io.FileWriter("ran"); end'),
        ("x.drl", 'rule x when then Runtime.getRuntime().exec("touch ran"); end'),
        ("x.drl", 'rule x when then __import__("os").system("touch ran"); end'),
        ("x.drl", 'rule x when then getoutput("touch ran"); end'),
        ("x.drl", 'global Object getoutput; rule x when then getoutput.apply("touch ran"); end'),
        ("x.drl", 'rule x when then new Path("ran").touch(); end'),
    ],
)
def test_rules_reach_no_file_and_no_library(server, folder, name, text):
    reply = server.http.put(f"/rules/{name}", content=text.replace("FOLDER", str(folder)))
    assert reply.status_code == 422, reply.text
    assert ("hunter2" in reply.text, (folder / "ran").exists()) == (False, False)


def test_rules_have_the_methods_of_the_user_and_not_those_of_libraries(server, folder):
    (folder / "card.json").write_text('{"number": "hunter2"}')
    text = """
        rule own when Trusted(card == "own") then
            Card made = new Card(); made.setNumber("41"); log.debug("allowed");
            insert(new Alert(made.masked(), 0));
        end
        rule inherited when Trusted(card == "inherited") then
            insert(new Alert(new Card().parse_file("card.json").getNumber(), 0));
        end
    """
    assert server.http.put("/rules/x.drl", content=text).status_code == 200
    server.post(*({"@type": "Trusted", "card": each} for each in ("own", "inherited")))
    assert [each["card"] for each in server.lines(rule=["own", "inherited"])] == ["*1"]
    [error] = server.lines("/rejects", reason="rule_error")
    assert "parse_file" in error["message"]


def test_a_change_on_disk_wins_over_an_edit_of_that_file_alone(serve, tmp_path):
    server = serve("fraud.drl", "--watch")
    more = "rule more when Trusted() then end"
    server.http.put("/rules/fraud.drl", content=LOWER)
    server.http.put("/rules/more.drl", content=more)
    (tmp_path / "fraud.drl").write_text(saved := f"{FRAUD}\n// saved")
    eventually(lambda: "the changed rules are running" in server.said)
    assert [each["text"] for each in server.http.get("/rules").json()["files"]] == [saved, more]
    assert "its edit over HTTP is dropped" in server.said
