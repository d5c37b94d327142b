"""What a 2xx promises across `kill -9` and a signal, and what overload and failure look like."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.effort import FULL
from tests.server.conftest import FRAUD, PATIENCE, draft, eventually, payment

BLOCKING = """
import os, time
from dataclasses import dataclass
import fyke

rules = fyke.RuleSet()

@rules.event(time="ts", unit="ms")
@dataclass
class Payment:
    ts: int
    card: str

def block(payment):
    open("blocked", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.01)

@rules.rule
def blocks(r, p: Payment):
    r.where(p.card == "block")
    r.call(block, p)

@rules.rule
def seen(r, p: Payment):
    r.emit("Seen", card=p.card)
"""


def cards(records):
    return [each["card"] for each in records]


def test_every_acknowledged_event_survives_kill_9(serve, tmp_path):
    words = "fraud.drl", "--state", "state", "-o", "out.jsonl", "--checkpoint-interval", "1h"
    acknowledged, shown = [], []

    def send(server):
        with suppress(httpx.TransportError):
            while True:
                records = [payment("", 2000) for _ in range(500 if len(acknowledged) < 9 else 3)]
                server.post(*(each | {"card": str(each["ts"])} for each in records))
                acknowledged.extend(str(each["ts"]) for each in records)

    for _ in range(3 if FULL else 1):
        server, before = serve(*words, "--max-delay", "20ms"), len(acknowledged)
        assert server.lines()[: len(shown)] == shown
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(send, server)
            eventually(lambda: len(acknowledged) > before + 30 or sending.done())  # noqa: B023
            shown = server.lines()
            server.kill()
            sending.result()

    server = serve(*words, "--max-delay", "20ms")
    server.post({"@op": "clock", "@time": "2030-01-01T00:00:00Z"})
    found = eventually(lambda: set(cards(own := server.lines())) >= set(acknowledged) and own)
    assert len(set(cards(found))) == len(found)
    assert server.stop() == 0
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == found


def test_held_events_matches_and_edits_survive_kill_9(serve):
    words = "fraud.drl", "--state", "state", "--max-delay", "1h"
    server = serve(*words)
    extra = 'rule extra when Payment(amount == 600) then insert(new Alert("extra", 0)); end'
    server.post(payment("c", 1))
    edits = [*draft(FRAUD.replace("> 500", "> 400"))["files"], {"name": "extra.drl", "text": extra}]
    assert server.http.put("/rules", json={"files": edits}).json()["lasting"]
    server.post(payment("c", 450), payment("d", 600))
    rules = server.http.get("/rules").json()
    server.kill()

    server = serve(*words)
    assert server.http.get("/rules").json() == rules
    server.post({"@op": "clock", "@time": "2030-01-01T00:00:00Z"})
    assert cards(eventually(server.lines)) == ["c", "extra"]
    assert server.stop() == 0

    server = serve(*words, "--forget-edits")
    assert [each["text"] for each in server.http.get("/rules").json()["files"]] == [FRAUD]


def test_the_store_explains_a_result_from_before_a_restart(serve):
    words = "fraud.drl", "--state", "state", "--store", "events.db", "--max-delay", "0s"
    server = serve(*words)
    server.post(payment("c", 1), payment("c", 600))
    [alert] = server.lines()
    server.kill()
    why = serve(*words).http.get(f"/why/{alert['@id'][:8]}").json()
    assert [each["data"]["amount"] for each in why["because"]] == [1, 600]
    assert "replay of the store" in why["note"]


def test_a_reader_that_takes_nothing_does_not_spoil_a_stop(serve):
    server = serve("fraud.drl", "--max-delay", "0s")
    with server.http.stream("GET", "/results", headers={"Accept": "text/event-stream"}):
        server.post(*(payment("x" * 50_000, 2000) for _ in range(300)))
        assert server.stop() == 0
    assert [each.split()[0] for each in server.said.strip().splitlines()] == [
        *("serving", "stopped", "read", "results")
    ]


def test_with_no_state_a_signal_matches_what_is_held(serve, tmp_path):
    server = serve("fraud.drl", "--max-delay", "1h", "-o", "out.jsonl")
    server.post(payment("held", 2000))
    assert (server.lines(), server.stop()) == ([], 0)
    assert json.loads((tmp_path / "out.jsonl").read_text())["card"] == "held"


def test_overload_gets_429_and_takes_nothing(serve, tmp_path):
    (tmp_path / "rules.py").write_text(BLOCKING)
    server = serve("rules.py", "--max-delay", "0s", "--max-wait", "2s", "--max-queued", "100K")
    with ThreadPoolExecutor(1) as pool:
        blocked = pool.submit(server.post, payment("block", 0))
        eventually((tmp_path / "blocked").exists)
        waited = server.http.post("/events", json=payment("waited", 0))
        no_room = server.http.post("/events", json=payment("x" * 200_000, 0))
        assert [server.http.get(e).status_code for e in ("/healthz", "/metrics")] == [200, 200]
        (tmp_path / "go").touch()
        assert blocked.result()["accepted"] == 1
    for reply, why in ((waited, "too busy"), (no_room, "--max-queued")):
        assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")
        assert why in reply.text
    server.post(payment("after", 0))
    assert cards(server.lines()) == ["block", "after"]


def test_too_many_held_records_get_429_and_do_not_end_the_run(serve):
    server = serve("fraud.drl", "--max-delay", "1h", "--max-held", "3")
    server.post(payment("a", 2000), payment("b", 2000))
    assert server.http.post("/events", json=[payment("c", 1), payment("d", 1)]).status_code == 429
    server.post({"@op": "clock", "@time": "2030-01-01T00:00:00Z"})
    assert cards(eventually(server.lines)) == ["a", "b"]


def test_a_failure_is_told_to_the_sender_and_ends_the_server(serve):
    server = serve("fraud.drl", "--max-delay", "0s", "--firing-limit", "50", "--state", "state")
    loop = """
        rule loop when $a : Alert(amount != 0) then
            insert(new Alert("again", $a.getAmount() - 2));
        end
    """
    assert server.http.put("/rules/loop.drl", content=loop).status_code == 200
    reply = server.http.post("/events", json=payment("c", 2001))
    assert (reply.status_code, "loop" in reply.text) == (503, True)
    assert server.process.wait(PATIENCE) == 1
    assert "edits of loop.drl that came over HTTP" in server.said
