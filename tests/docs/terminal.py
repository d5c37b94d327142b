"""Takes a page's commands as a reader's terminal would. A plain `fyke` runs in this process."""

import io
import os
import pty
import re
import shlex
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, redirect_stderr, suppress
from pathlib import Path

from benchmarks.servers import free_port, program
from fyke.cli import main
from tests.cli.command import running, wait_for
from tests.conftest import require

_PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


class Terminal(ExitStack):
    """Leaving it stops the server, if a command started one."""

    _port = None

    def run(self, command):
        """The exit status, standard output and standard error."""
        words = shlex.split(command)
        if words[0] == "cd":
            os.chdir(words[1])
            return 0, "", ""
        if words[:2] == ["fyke", "serve"] and words[-1] == "&":
            self._serve(words[1:-1])
            return 0, "", ""
        if words[0] == "fyke" and not {"|", ">"} & set(words):
            return _in_process(words[1:])
        if words[0] == "curl":
            if not program("curl"):
                require("This page", ["curl"])
            assert self._port and "localhost:8080" in command, "no server of the page's is asked"
            command = command.replace("localhost:8080", f"127.0.0.1:{self._port}")
            command = command.replace("curl", "curl --fail --noproxy '*'", 1)
        done = subprocess.run(
            ["sh", "-c", command],
            env=os.environ | {"PATH": _PATH},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        return done.returncode, done.stdout, done.stderr

    def _serve(self, arguments):
        self._port = free_port()
        server = self.enter_context(running(*arguments, "--port", str(self._port)))

        def listens():
            assert server.poll() is None, "the server has ended"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self._port)) == 0

        wait_for(listens)


def _in_process(arguments):
    screen, device = pty.openpty()
    before = os.dup(1)
    os.dup2(device, 1)
    os.close(device)
    with ThreadPoolExecutor(1) as pool, redirect_stderr(io.StringIO()) as errors:
        shown = pool.submit(_read_all, screen)
        try:
            status = main(arguments)
        finally:
            os.dup2(before, 1)
            os.close(before)
    return status, shown.result(), errors.getvalue()


def _read_all(screen):
    chunks = []
    with suppress(OSError):  # This is how Linux reports that the other end is closed.
        while chunk := os.read(screen, 65536):
            chunks.append(chunk)
    os.close(screen)
    return re.sub(r"\r\n", "\n", b"".join(chunks).decode())
