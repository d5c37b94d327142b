"""Real servers, each a process on a free port of the loopback address."""

import json
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import count

import httpx
import pytest

PATIENCE = 120

FRAUD = """
declare Payment
    @role(event) @timestamp(ts)
    ts : long
    card : String
    amount : double
end

declare Trusted
    card : String @key
end

declare Alert
    card : String
    amount : double
end

rule big
when
    $p : Payment(amount > 1000)
then
    insert(new Alert($p.getCard(), $p.getAmount()));
end

rule probe
when
    $small : Payment(amount < 2)
    $big : Payment(card == $small.card, amount > 500, amount <= 1000, this after[0s, 10m] $small)
then
    insert(new Alert($big.getCard(), $big.getAmount()));
end

query trusted(String name)
    Trusted(name := card)
end
"""


_TIMES = count(1_772_359_200_000)


def payment(card, amount, **more):
    """Each is a millisecond after the one before."""
    return {"@type": "Payment", "ts": next(_TIMES), "card": card, "amount": amount, **more}


def draft(text, name="fraud.drl", **more):
    return {"files": [{"name": name, "text": text}], **more}


def eventually(find):
    """Its first value that is true."""
    until = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < until, "it never came"
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, arguments, folder, stdin=subprocess.DEVNULL):
        self._log = folder / f"server-{time.monotonic_ns()}.log"
        command = [sys.executable, "-m", "fyke", "serve", *map(str, arguments), "--port", "0"]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(command, cwd=folder, stdin=stdin, stderr=log)
        try:
            self.url = eventually(self._address)
        except BaseException:
            self.kill()
            raise
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)

    @property
    def said(self):
        return self._log.read_text()

    def post(self, *records, **params):
        text = "".join(f"{json.dumps(each)}\n" for each in records)
        reply = self.http.post("/events", content=text, params=params)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def lines(self, route="/results", **params):
        reply = self.http.get(route, params=params)
        assert reply.status_code == 200, reply.text
        return [json.loads(each) for each in reply.content.splitlines()]

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.kill()
        assert "Traceback" not in self.said, self.said

    def _address(self):
        assert self.process.poll() is None, self.said
        return (found := re.search(r"serving on (\S+)", self.said)) and found[1]


@pytest.fixture
def serve(tmp_path):
    """`serve(*arguments)` starts one in the test's folder, which has FRAUD as fraud.drl."""
    (tmp_path / "fraud.drl").write_text(FRAUD)
    with ExitStack() as stack:
        yield lambda *words, **more: stack.enter_context(Server(words, tmp_path, **more))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """For a server that a module's tests share."""
    made = tmp_path_factory.mktemp("served")
    (made / "fraud.drl").write_text(FRAUD)
    return made
