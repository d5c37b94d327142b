"""The command as a process: with pipes, signals and a terminal."""

import json
import os
import re
import select
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE

import pyarrow.parquet as pq
import pytest

from tests.cli.command import FYKE, SHOP, dear, lines, records, shop_with

pty = pytest.importorskip("pty")


@contextmanager
def started(*arguments, **streams):
    streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | streams
    with subprocess.Popen(
        [*FYKE, "run", *arguments],
        bufsize=0,
        env=os.environ | {"TERM": "xterm"},
        # A shell starts background jobs, perhaps these tests, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **streams,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def next_line(stream):
    assert select.select([stream], [], [], 60)[0], "nothing was written"
    return stream.readline()


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    shown = b""
    with started(*arguments, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while part := terminal.read(4096):
                shown += part
        return process.wait(), shown.decode()


def test_a_result_is_written_while_input_is_still_open():
    with started(SHOP, "-i", "-") as process:
        for n in range(3):
            process.stdin.write(lines(dear(n, str(n))).encode())
            assert json.loads(next_line(process.stdout))["ref"] == str(n)
        process.stdin.close()
        assert process.wait(60) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_whole_file_and_a_summary(number):
    rules = shop_with("@rules.rule\ndef tell(r: Rule, o: Order):\n    r.call(print, 'seen')\n")
    with started(rules, "-i", "-", "-o", "out.parquet") as process:
        process.stdin.write(lines(dear(1)).encode())
        assert next_line(process.stderr) == b"seen\n"
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        said = process.stderr.read().decode()
    assert said.startswith("interrupted\n") and "Dear 1" in said and "Traceback" not in said
    assert pq.read_table("out.parquet")["ref"].to_pylist() == ["a"]


def test_ctrl_c_during_a_write_cuts_no_record_short():
    Path("in.jsonl").write_text(lines(*map(dear, range(3_000))))
    with started(SHOP, "-i", "in.jsonl") as process:
        first = next_line(process.stdout)
        process.send_signal(signal.SIGINT)
        rest, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert len(records(first + rest)) > 1


def test_a_closed_pipe_ends_the_run_in_silence():
    Path("in.jsonl").write_text(lines(*map(dear, range(3_000))))
    with started(SHOP, "-i", "in.jsonl") as process:
        next_line(process.stdout)
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_a_terminal_gets_a_table_and_no_control_codes():
    Path("in.jsonl").write_text(lines(dear(1, "\x1b[2J")))
    status, shown = on_terminal(SHOP, "-i", "in.jsonl")
    assert status == 0
    assert re.search(r"\+  [0-9a-f]{8}  1970-01-01T00:00:01Z  Dear  ref=\\x1b\[2J", shown)
    assert "\x1b" not in shown


def test_a_terminal_is_not_taken_for_input():
    status, shown = on_terminal(SHOP)
    assert (status, "name it with -i" in shown) == (2, True)


def test_long_work_shows_a_bar_and_gives_the_cursor_back():
    rules = shop_with(
        "import time\n@rules.rule\ndef slow(r: Rule, o: Order):\n    r.call(time.sleep, 0.3)\n"
    )
    Path("in.jsonl").write_text(lines(*map(dear, range(5))))
    status, shown = on_terminal(rules, "-i", "in.jsonl", "-o", "out.jsonl", "--batch-size", "1")
    assert (status, "%" in shown) == (0, True)
    assert shown.rindex("\x1b[?25l") < shown.rindex("\x1b[?25h") < shown.index("5 records")
