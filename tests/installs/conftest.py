"""Clean environments outside the checkout, each with fyke and at most one of its extras.

They have the built wheel, or what FYKE_INSTALL_FROM names, such as git+file:///a/clone.
"""

import os
import shutil
import subprocess

import pytest
from uv import find_uv_bin

from tests.conftest import require
from tests.examples.running import ROOT

PYTHONS = ("3.11", "3.15")
"""The oldest that fyke supports, and the newest that its dependencies do."""


def uv(*words, **settings):
    command = [find_uv_bin(), "--no-config", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900, **settings)


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


class Installed:
    """Its commands run in a folder and a home of their own, and find no other program."""

    def __init__(self, folder, python, source, extra):
        self.bin, self.folder = folder / "venv" / "bin", folder / "work"
        self.folder.mkdir()
        self.environment = {"HOME": str(folder), "PATH": str(self.bin), "LANG": "C.UTF-8"}
        succeeded(uv("venv", "--python", python, self.bin.parent, cwd=folder))
        wanted = f"fyke[{extra}] @ {source}" if extra else f"fyke @ {source}"
        succeeded(uv("pip", "install", "--python", self.bin / "python", wanted, cwd=folder))

    def start(self, *words, **settings):
        command = [self.bin / "fyke", *words]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, text=True, **settings
        )

    def fyke(self, *words):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.start(*words, **pipes) as process:
            try:
                said = process.communicate(timeout=600)
            finally:
                process.kill()
        assert "Traceback" not in said[1] and "Warning:" not in said[1], said[1]
        return subprocess.CompletedProcess(words, process.returncode, *said)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    if given := os.environ.get("FYKE_INSTALL_FROM"):
        return given
    folder = tmp_path_factory.mktemp("dist")
    succeeded(uv("build", "--out-dir", folder, ROOT))  # The wheel is made from the sdist.
    return next(folder.glob("*.whl")).as_uri()


@pytest.fixture(scope="session", params=PYTHONS)
def python(request):
    found = uv("python", "find", "--no-project", request.param)
    require("An installation", [f"python{request.param}"] if found.returncode else [])
    return found.stdout.strip()


@pytest.fixture
def install(python, source, tmp_path):
    """`install(extra)` also writes the starter."""

    def made(extra=None):
        own = Installed(tmp_path, python, source, extra)
        succeeded(own.fyke("init"))
        return own

    yield made
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)
