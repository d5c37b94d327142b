"""GET /results: cursors, server-sent events, and readers that fall behind."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from tests.server.conftest import Server, payment


@pytest.fixture(scope="module")
def server(folder):
    with Server(["fraud.drl", "--max-delay", "0s", "--keep", "256K"], folder) as running:
        yield running


@pytest.fixture
def end(server):
    return int(server.http.get("/results?last=0").headers["Fyke-Cursor"])


def cards(records):
    return [each["card"] for each in records]


def events(server, count, resumed=None, **params):
    headers = {"Accept": "text/event-stream"} | ({"Last-Event-ID": resumed} if resumed else {})
    with server.http.stream("GET", "/results", params=params, headers=headers) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        return list(islice(parsed(reply.iter_lines()), count))


def parsed(lines):
    event = {}
    for line in lines:
        name, _, value = line.partition(": ")
        if line:
            event[name] = json.loads(value) if name == "data" else value
            continue
        if "data" in event:
            yield event
        event = {}


def test_pages_follow_each_other(server, end):
    server.post(*(payment(card, 2000) for card in "abcde"))
    pages = []
    for _ in range(4):
        reply = server.http.get("/results", params={"after": end, "limit": 2})
        pages.append("".join(cards(map(json.loads, reply.text.splitlines()))))
        end = reply.headers["Fyke-Cursor"]
    assert pages == ["ab", "cd", "e", ""]


def test_filters(server, end):
    server.post(payment("f", 1), payment("f", 600), payment('", "@rule": "probe', 2000))
    assert cards(server.lines(after=end, rule="probe")) == ["f"]
    assert len(server.lines(after=end, type="Alert")) == 2
    assert server.lines(after=end, type="Aler") == []
    [newest] = server.lines(after=end, last=1, cursors=True)
    assert (newest["@rule"], newest["@cursor"], newest["@rule_set"]) == ("big", end + 2, "main")


def test_a_misspelled_parameter_is_not_passed_over(server):
    reply = server.http.get("/results?afer=3")
    assert (reply.status_code, "afer" in reply.json()["detail"]) == (422, True)


def test_events_resume_with_nothing_lost_or_repeated(server, end):
    server.post(*(payment(card, 2000) for card in "abc"))
    first = events(server, 2, after=end)
    server.post(payment("d", 2000))
    second = events(server, 2, first[-1]["id"], after=end)
    assert cards(each["data"] for each in first + second) == list("abcd")


def test_readers_wait_for_what_is_yet_to_come(server, end):
    with ThreadPoolExecutor() as pool:
        streamed = pool.submit(events, server, 1, after=end, contains="woken")
        polled = pool.submit(server.lines, after=end, wait=60, contains="woken")
        server.post(payment("other", 2000))
        server.post(payment("woken", 2000))
        assert cards(polled.result()) == cards(e["data"] for e in streamed.result()) == ["woken"]


def test_a_cursor_of_another_server_is_refused(server, end):
    assert server.http.get("/results", params={"after": end + 1}).status_code == 410
    assert server.http.get("/results", params={"after": end, "run": "old"}).status_code == 410


def test_a_reader_that_takes_nothing_holds_up_nobody_and_is_told_what_it_missed(server, end):
    host, port = server.url.removeprefix("http://").split(":")
    with socket.socket() as slow:
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4_096)
        slow.connect((host, int(port)))
        ask = f"GET /results?after={end} HTTP/1.0\r\nAccept: text/event-stream\r\n\r\n"
        slow.sendall(ask.encode())
        for _ in range(200):  # Far more than the sockets' buffers take.
            server.post(*(payment("x" * 10_000, 2000) for _ in range(10)))
        server.post(payment("last", 2000))
        assert len(server.http.get("/results").content) <= 256 << 10

        seen = 0
        for event in parsed(each.rstrip("\r\n") for each in slow.makefile()):
            seen += event["data"].get("missed", 1)
            if event["data"].get("card") == "last":
                break
        assert (seen, int(event["id"])) == (2_001, end + 2_001)

    gone = server.http.get("/results", params={"after": end})
    assert gone.status_code == 410
    assert cards(server.lines(after=gone.json()["oldest"]))[-1] == "last"
    assert events(server, 1, after=end)[0]["event"] == "gap"
