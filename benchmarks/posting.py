"""The client of the `http` row, a process of its own: `python -m benchmarks.posting PORT IN OUT`.

It prints the seconds from its first request until the last is matched, and the results by then.
"""

import json
import sys
from http.client import HTTPConnection
from pathlib import Path
from time import monotonic, perf_counter, sleep

PER_REQUEST = 1_000
_PATIENCE = 600


def main(port: int, events: Path, results: Path) -> None:
    lines = events.read_bytes().splitlines(keepends=True)
    bodies = [b"".join(lines[at : at + PER_REQUEST]) for at in range(0, len(lines), PER_REQUEST)]
    # A large request is answered once it is read. A small one waits until all is matched.
    bodies.append(json.dumps({"@op": "clock", "@time": json.loads(lines[-1])["ts"]}).encode())
    connection = _connected(port)
    start = perf_counter()
    for body in bodies:
        headers = {"Content-Type": "application/x-ndjson"}
        connection.request("POST", "/events?type=Payment", body, headers)
        reply = connection.getresponse()
        text = reply.read()
        if reply.status != 200 or json.loads(text)["rejected"]:
            sys.exit(f"the server replied {reply.status}: {text[:500]!r}")
    print(perf_counter() - start, results.read_bytes().count(b"\n"))


def _connected(port: int) -> HTTPConnection:
    until = monotonic() + _PATIENCE
    while True:
        connection = HTTPConnection("127.0.0.1", port, timeout=_PATIENCE)
        try:
            connection.request("GET", "/healthz")
            connection.getresponse().read()
        except ConnectionRefusedError:
            if monotonic() > until:
                raise
            sleep(0.05)
        else:
            return connection


if __name__ == "__main__":
    main(int(sys.argv[1]), *map(Path, sys.argv[2:]))
