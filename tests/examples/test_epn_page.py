"""Runs the commands of docs/epn.md as they are written, but on a free port."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

from benchmarks.servers import free_port
from tests.conftest import require
from tests.examples.running import FYKE, ROOT

PAGE = (ROOT / "docs" / "epn.md").read_text()
SECTIONS = re.findall(r"^## (\d)\..*?```sh\n(.*?)```\s*```text\n(.*?)```", PAGE, re.M | re.S)


@pytest.mark.parametrize("number", "12345678")
def test_a_requirement_s_commands_print_what_the_page_shows(number, tmp_path):
    [(commands, shown)] = [each[1:] for each in SECTIONS if each[0] == number]
    if "curl" in commands and not shutil.which("curl"):
        require("This page", ["curl"])
    port = str(free_port())
    commands = commands.replace("8080", port).replace("fyke serve", f"fyke serve --port {port}")
    with subprocess.Popen(
        ["sh", "-c", commands],
        cwd=shutil.copytree(ROOT / "examples" / "cold_chain", tmp_path / "example"),
        env=os.environ | {"PATH": f"{FYKE.parent}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            printed = shell.communicate(timeout=120)[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert shell.returncode == (3 if number == "1" else 0), printed
    for line in shown.splitlines():
        assert line in printed
