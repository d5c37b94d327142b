"""A network behind the server, and the routes that tell of it: /network, /metrics, why, queries."""

import json
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.server.conftest import Server, draft, eventually, payment

NETWORK = """
[options]
max_delay = "0s"
firing_limit = 50

[producers.tills]
source = "http"

[rule_sets.screening]
from = "tills"
rules = "fraud.drl"
store = "screening.db"

[channels.alerts]
from = "screening"
types = ["Alert"]

[rule_sets.cases]
from = "alerts"
rules = "cases.drl"

[consumers.desk]
from = "cases"
sink = "cases.jsonl"
"""
DEMO = ("screening.drl", "alerts.drl")
CASES = """
declare Alert card : String amount : double end
declare Case card : String end
rule open when $a : Alert(amount > 1500) then insert(new Case($a.getCard())); end
"""


@pytest.fixture(scope="module")
def server(folder):
    (folder / "network.toml").write_text(NETWORK)
    (folder / "cases.drl").write_text(CASES)
    with Server(["network.toml"], folder) as running:
        records = [payment("a", 2000), payment("b", 1200), payment("c", "x"), payment("d", 1)]
        running.post({"@type": "Trusted", "card": "007"}, *records)
        yield running


def test_results_say_whose_they_are(server):
    found = [(e["@rule_set"], e["@type"], e["card"]) for e in server.lines(cursors=True)]
    assert found == [
        ("screening", "Alert", "a"),
        ("screening", "Alert", "b"),
        ("cases", "Case", "a"),
    ]
    assert len(server.lines(rule_set="cases")) == 1
    assert [each["@rule_set"] for each in server.lines("/rejects", cursors=True)] == [None]


def test_the_network_has_its_parts_and_counts(server):
    def counted():
        found = server.http.get("/network").json()
        return found["parts"][0]["received"] and found["parts"][-1]["received"] and found

    network = eventually(counted)
    parts = {each["name"]: each for each in network["parts"]}
    assert {n: (e["kind"], e["received"], e["sent"]) for n, e in parts.items()} == {
        "tills": ("producer", 5, 4),
        "screening": ("rule_set", 4, 2),
        "alerts": ("channel", 2, 2),
        "cases": ("rule_set", 2, 1),
        "desk": ("consumer", 1, 1),
    }
    assert {"from": "screening", "to": "alerts", "types": ["Alert"]} in network["edges"]
    screening = parts["screening"]
    assert [(e["name"], e["firings"], e["state"]) for e in screening["rules"]] == [
        ("big", 2, 0),
        ("probe", 0, 1),
    ]
    assert (screening["rejected"], screening["types"][0]["time"]) == ({}, "ts")
    assert parts["tills"]["rejected"] == {"invalid": 1}


def counts_of(server):
    parts = server.http.get("/network").json()["parts"]
    return {each["name"]: (each["received"], each["sent"], each["rejected"]) for each in parts}


@pytest.mark.parametrize("in_a_network", [False, True])
def test_each_source_has_its_rejects_and_results_go_somewhere(serve, tmp_path, in_a_network):
    records = [payment("a", 2000), payment("b", "x"), payment("c", "y")]
    (tmp_path / "day-1.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records))
    (tmp_path / "network.toml").write_text(
        'producers = {input.source = "day-*.jsonl", http.source = "http"}\n'
        'rule_sets.main = {from = ["input", "http"], rules = "fraud.drl"}\n'
    )
    words = ["network.toml"] if in_a_network else ["fraud.drl", "-i", "day-*.jsonl"]
    server = serve(*words, "-o", "out.jsonl", "--max-delay", "0s")
    eventually(server.lines)
    server.post(payment("d", 3000), payment("e", "z"))
    assert counts_of(server) == {
        "input": (3, 1, {"invalid": 2}),
        "http": (2, 1, {"invalid": 1}),
        "main": (2, 2, {}),
        "output": (2, 2, None),
        "readers": (2, 2, None),
    }


def test_a_rule_holds_each_event_once_however_many_patterns_take_it(serve):
    files = [Path(__file__).parents[2] / "examples/console" / each for each in DEMO]
    server = serve(*files, "--max-delay", "0s")
    server.post(*(payment(str(n), 100, city="Oslo") for n in range(5)))
    [main] = (each for each in server.http.get("/network").json()["parts"] if each["rules"])
    held = {each["name"]: each["state"] for each in main["rules"]}
    assert (held["Two cities"], main["state"]) == (5, 5)


def test_metrics(server):
    def counted():
        families = text_string_to_metric_families(server.http.get("/metrics").text)
        found = {(e.name, *e.labels.values()): e.value for own in families for e in own.samples}
        return found["fyke_records_read_total",] and found

    samples = eventually(counted)
    assert samples["fyke_records_read_total",] == 5
    assert samples["fyke_rejects_total", "invalid"] == 1
    assert samples["fyke_results_total", "+", "cases", "Case"] == 1
    assert samples["fyke_rule_firings_total", "big", "screening"] == 2
    # Dashboards depend on these names, so none may go.
    assert {name.removeprefix("fyke_") for name, *_ in samples if name.startswith("fyke_")} == {
        *("records_read_total", "rejects_total", "records_skipped_total", "results_total"),
        *("part_records_total", "rule_firings_total", "http_replies_total", "rule_state"),
        *("state", "records_held", "pending", "clock_seconds", "figures_age_seconds"),
        *("http_queued_bytes", "http_readers"),
    }


def test_why_follows_a_result_upstream(server):
    [case] = server.lines(type="Case")
    why = server.http.get(f"/why/{case['@id'][:10]}").json()
    [alert] = why["because"]
    assert (why["rule"]["name"], alert["rule"]["name"]) == ("open", "big")
    assert alert["because"][0]["data"]["amount"] == 2000
    assert "amount > 1500" in server.http.get(f"/why/{case['@id']}?format=text").text
    assert server.http.get("/why/zzzz").status_code == 404


def test_why_not(server):
    found = server.http.get("/why-not/open?card=b").json()
    assert (found["firings"], "1500" in found["misses"][0]["text"]) == (0, True)
    assert server.http.get("/why-not/opne").status_code == 404
    assert server.http.get("/why-not/open?crad=b").status_code == 422


def test_queries(server):
    listed = {"rule_set": "screening", "name": "trusted", "parameters": ["name"]}
    assert server.http.get("/queries").json() == [listed]
    assert server.http.get("/queries/trusted?name=007").json()["rows"] == [{"name": "007"}]
    assert server.http.post("/queries/trusted", json={"name": "7"}).json()["rows"] == []
    assert server.http.get("/queries/trusted?nmae=1").status_code == 422


def test_a_preview_takes_the_store_if_there_is_one(server, folder):
    edit = draft((folder / "fraud.drl").read_text().replace("amount > 1000", "amount > 1500"))
    for basis, query in (("store", ""), ("history", "?basis=history")):
        found = server.http.post(f"/rules/diff{query}", json=edit).json()
        assert (found["basis"], found["removed"], found["unchanged"]) == (basis, 1, 1)


@pytest.mark.parametrize("basis", ["store", "history"])
def test_a_preview_has_the_limits_of_the_run(server, folder, basis):
    counting = """
    declare Count n : int end
    rule first when Payment(card == "a") then insert(new Count(0)); end
    rule next when $c : Count(n < 100) then insert(new Count($c.getN() + 1)); end
    """
    edit = draft((folder / "fraud.drl").read_text() + counting)
    reply = server.http.post(f"/rules/diff?basis={basis}", json=edit)
    assert reply.status_code == 422
    assert "more than 50 times" in reply.json()["detail"]


def test_rules_that_do_not_fit_their_place_are_refused(server):
    misfit = CASES.replace("card : String", "card : boolean")
    reply = server.http.put("/rules", json=draft(misfit, "cases.drl"))
    assert (reply.status_code, "Alert.card comes as string" in reply.text) == (422, True)
    doubtful = draft(CASES.replace("amount", "total"), "cases.drl")
    [warning] = server.http.post("/rules/check", json=doubtful).json()["findings"]
    assert "nothing fills Alert.total" in warning["message"]
