"""What HTTP costs. `fyke serve` and `fyke run` take the same lines, in one process that is warm."""

import json
import signal
import subprocess
import sys
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import pyarrow as pa

from benchmarks.durability import FRAUD, command, payments
from benchmarks.report import Row, Settings, rate
from benchmarks.servers import free_port
from benchmarks.trials import BenchmarkError, Run, Trial, compare
from fyke.cli import main

_COMPILING = "10m"
"""The warm-up may have to wait while the kernels compile."""


def over_http(settings: Settings) -> Row:
    table = payments(settings.events)
    table = table.set_column(0, "ts", table["ts"].cast(pa.string()))
    with TemporaryDirectory(prefix="fyke-bench-") as folder:
        with (events := Path(folder, "payments.jsonl")).open("w") as file:
            for batch in table.to_batches(100_000):
                file.writelines(f"{json.dumps(each)}\n" for each in batch.to_pylist())
        trials = {"serve": _served(events), "run": command(str(events), False)}
        served, plain = compare(trials, settings.runs)
    rates = rate("serve", served, settings.events), rate("run", plain, settings.events)
    return Row(served.matches, *rates, plain.cost / served.cost, floor=0.2)


def _served(events: Path) -> Trial:
    def run() -> Run:
        port, out, has_ended = str(free_port()), events.with_name("out.jsonl"), Event()
        out.unlink(missing_ok=True)
        client = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.posting", port, events, out],
            cwd=Path(__file__).parents[1],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

        def stop() -> None:
            client.wait()
            if not has_ended.is_set():
                signal.raise_signal(signal.SIGTERM)

        with client, redirect_stderr(StringIO()) as said:
            Thread(target=stop).start()
            words = ["serve", str(FRAUD.python_rules), "--port", port, "-o", str(out)]
            try:
                status = main([*words, "--runtime", "batch", "--max-wait", _COMPILING])
            finally:
                has_ended.set()
                client.kill()
            printed = client.communicate()[0]
        if status or client.returncode:
            raise BenchmarkError(said.getvalue() + printed)
        seconds, matches = printed.split()
        return Run(float(seconds), int(matches))

    return run
