"""Each role on each route; and with no tokens, which pages and addresses are let in."""

import pytest

from fyke.cli import main
from tests.server.conftest import FRAUD, Server, draft, payment

TOKENS = """
till     send-secret
watcher  read-secret   role=read
both     both-secret   role=send,read
boss     admin-secret  role=admin
narrow   narrow-secret Trusted
"""
ROLES = {
    None: set(),
    "wrong": set(),
    "send-secret": {"send"},
    "read-secret": {"read"},
    "both-secret": {"send", "read"},
    "admin-secret": {"send", "read", "admin"},
}
SAME = {"json": {"files": []}}
ROUTES = {
    ("POST", "/events"): ("send", {"json": []}),
    ("GET", "/results"): ("read", {}),
    ("GET", "/rejects"): ("read", {}),
    ("GET", "/rules"): ("read", {}),
    ("PUT", "/rules"): ("admin", SAME),
    ("PUT", "/rules/{name}"): ("admin", {"content": FRAUD}),
    ("POST", "/rules/check"): ("admin", SAME),
    ("POST", "/rules/diff"): ("admin", SAME),
    ("GET", "/network"): ("read", {}),
    ("GET", "/why/{id}"): ("read", {}),
    ("GET", "/why-not/{rule}"): ("read", {}),
    ("GET", "/queries"): ("read", {}),
    ("GET", "/queries/{name}"): ("read", {}),
    ("POST", "/queries/{name}"): ("read", {"json": {}}),
    ("GET", "/metrics"): ("read", {}),
    ("GET", "/healthz"): (None, {}),
    ("GET", "/access"): (None, {}),
}


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


@pytest.fixture(scope="module")
def guarded(folder):
    (folder / "tokens.txt").write_text(TOKENS)
    with Server(["fraud.drl", "--tokens", "tokens.txt", "--max-delay", "0s"], folder) as running:
        yield running


@pytest.fixture(scope="module")
def unguarded(folder):
    with Server(["fraud.drl", "--max-delay", "0s"], folder) as running:
        yield running


def test_every_route_is_in_the_table(guarded):
    paths = guarded.http.get("/openapi.json").json()["paths"]
    assert {(method.upper(), path) for path in paths for method in paths[path]} == set(ROUTES)


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_each_role(guarded, method, route):
    role, body = ROUTES[method, route]
    record = payment("c", 5) | {"@id": (id := f"{method}{route}".replace("{", "").replace("}", ""))}
    guarded.http.post("/events", json=record, headers=bearer("send-secret"))
    path = route.format(id=id, rule="big", name="fraud.drl" if "rules" in route else "trusted")
    found = {
        token: guarded.http.request(method, path, headers=bearer(token), **body).status_code
        for token in ROLES
    }
    assert found == {
        token: 200 if role in (None, *roles) else 403 if roles else 401
        for token, roles in ROLES.items()
    }


def test_a_token_gives_only_its_types_and_is_never_shown(guarded):
    records = [{"@type": "Trusted", "card": "t"}, payment("narrow-secret", 2000)]
    found = guarded.http.post("/events", json=records, headers=bearer("narrow-secret")).json()
    assert (found["accepted"], found["rejects"][0]["reason"]) == (1, "unauthorized")
    for route in ("/rejects", "/network", "/metrics", "/rules", "/access"):
        assert "-secret" not in guarded.http.get(route, headers=bearer("read-secret")).text


def test_a_stranger_is_refused_before_the_body_is_read(guarded):
    assert guarded.http.put("/rules", content="{not json").status_code == 401


def test_with_tokens_any_name_reaches_it(guarded):
    headers = {"Host": "rules.example", **bearer("read-secret")}
    assert guarded.http.get("/rules", headers=headers).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example:8080"},
        {"Host": "127.0.0.1.example"},
        {"Origin": "https://page.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_without_tokens_another_page_can_do_nothing(unguarded, headers):
    http = unguarded.http
    replies = [
        http.post("/events", json=payment("foreign", 2000), headers=headers),
        http.put("/rules", json=draft(""), headers=headers),
        http.get("/results", headers=headers),
    ]
    assert [each.status_code for each in replies] == [403] * 3
    assert unguarded.lines(contains="foreign") == []


def test_its_own_pages_are_let_in(unguarded):
    own = {"Origin": unguarded.url, "Sec-Fetch-Site": "same-origin"}
    assert unguarded.http.post("/events", json=[], headers=own).status_code == 200
    page = unguarded.http.get("/", headers={"Host": "localhost"}, follow_redirects=True)
    assert page.text.startswith("<!doctype html>")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert unguarded.http.get("/console/%2e%2e/app.py").status_code == 404


def test_it_listens_on_loopback_unless_it_has_tokens(unguarded, folder, capfd):
    assert unguarded.url.startswith("http://127.0.0.1:")
    assert main(["serve", str(folder / "fraud.drl"), "--host", "0.0.0.0", "--port", "0"]) == 2
    assert "give --tokens FILE" in capfd.readouterr().err


def test_a_port_that_is_taken(unguarded, folder, capfd):
    port = unguarded.url.rpartition(":")[2]
    assert main(["serve", str(folder / "fraud.drl"), "--port", port]) == 2
    assert f"cannot listen on 127.0.0.1, port {port}" in capfd.readouterr().err
