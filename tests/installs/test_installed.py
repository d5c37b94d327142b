import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing

import httpx

from fyke.io.transports import open_receiver
from tests.examples.running import ROOT
from tests.installs.conftest import succeeded
from tests.io.transports.receiving import received

JOB = "run", "rules.py", "-i", "Payment=payments.csv"
FOUND = ["Burst", "CardTesting"]


def types_in(lines):
    return [json.loads(each)["@type"] for each in lines]


def output_of(done):
    return types_in(succeeded(done).splitlines())


def test_bare(install):
    own = install()
    assert output_of(own.fyke(*JOB)) == FOUND
    assert own.fyke(*JOB, "--runtime", "batch").stdout == own.fyke(*JOB).stdout
    assert "2 passed" in succeeded(own.fyke("test"))

    shutil.copy(ROOT / "examples" / "building" / "endangered.rq", own.folder)
    for extra, words in {
        "kafka": (*JOB, "-o", "kafka://127.0.0.1:1/alerts"),
        "mqtt": (*JOB, "-o", "mqtt://127.0.0.1:1/alerts"),
        "rdf": ("check", "endangered.rq"),
        "server": ("serve", "rules.py"),
        "spark": (*JOB, "--runtime", "spark"),
        "store": (*JOB, "--store", "history.db"),
        "svg": ("plan", "rules.py", "--format", "svg"),
    }.items():
        refused = own.fyke(*words)
        assert (refused.returncode, f"fyke[{extra}]" in refused.stderr) == (2, True), refused.stderr


def test_mypy_sees_the_installed_types(install):
    own = install()
    (own.folder / "wrong.py").write_text("import fyke\n\nfyke.RuleSet().run(drain='yes')\n")
    words = ["--python-executable", own.bin / "python", "--strict", "--no-error-summary"]
    command = [sys.executable, "-m", "mypy", *words, "rules.py", "wrong.py"]
    done = subprocess.run(command, cwd=own.folder, capture_output=True, text=True)
    [error] = done.stdout.splitlines()
    assert error.startswith('wrong.py:3: error: Argument "drain"')


def test_kafka(install, kafka):
    own, topic = install("kafka"), kafka.topic()
    succeeded(own.fyke(*JOB, "-o", kafka.url(topic)))
    assert types_in(kafka.committed(topic)) == FOUND


def test_mqtt(install, mosquitto):
    own, url = install("mqtt"), mosquitto.url("installed")
    with closing(open_receiver(url, None, {})) as alerts:
        succeeded(own.fyke(*JOB, "-o", url))
        assert types_in(body for _, body in received(alerts, "installed", 2)) == FOUND


def test_rdf(install):
    own = install("rdf")
    assert output_of(own.fyke(*JOB)) == FOUND
    shutil.copytree(ROOT / "examples" / "building", own.folder / "building")
    assert " passed" in succeeded(own.fyke("test", "building"))


def test_server(install):
    own = install("server")
    words = "serve", "rules.py", "--port", "0", "--max-delay", "0s"
    with own.start(*words, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
        try:
            url = re.search(r"serving on (\S+)", server.stderr.readline())[1]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                payments = (own.folder / "payments.csv").read_bytes()
                http.post("/events?type=Payment", content=payments).raise_for_status()
                assert types_in(http.get("/results").text.splitlines()) == FOUND
                assert "<title>" in http.get("/console/").text
        finally:
            server.kill()


def test_spark(install, java):
    own = install("spark")
    own.environment["PATH"] += os.pathsep + os.environ["PATH"]
    assert output_of(own.fyke(*JOB, "--runtime", "spark", "--master", "local[1]")) == FOUND


def test_store(install):
    own = install("store")
    assert output_of(own.fyke(*JOB, "--store", "history.db")) == FOUND
    assert output_of(own.fyke("replay", "rules.py", "--store", "history.db")) == FOUND


def test_svg(install):
    own = install("svg")
    assert output_of(own.fyke(*JOB)) == FOUND
    assert "card_testing" in succeeded(own.fyke("plan", "rules.py", "--format", "svg"))
