"""A kernel that was compiled and kept is not used once anything that went into it has changed."""

import importlib
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from fyke.runtime.batch.kernels import blake2b, reaching, stamps  # noqa: F401
from fyke.runtime.batch.kernels.jit import is_cached

KERNEL = """
from fyke.runtime.batch.kernels.jit import kernel
from upgraded.middle import STEP

@kernel
def stepped(number: int) -> int:
    return number + STEP
"""


def test_a_kernel_follows_a_constant_two_files_away(tmp_path, monkeypatch):
    (folder := tmp_path / "upgraded").mkdir()
    (folder / "__init__.py").touch()
    (folder / "top.py").write_text(KERNEL)
    (folder / "middle.py").write_text("from upgraded.bottom import STEP")
    monkeypatch.syspath_prepend(tmp_path)
    for step in (1, 20):
        (folder / "bottom.py").write_text(f"STEP = {step}")
        stamps.stamp_of.cache_clear()
        try:
            stepped = importlib.import_module("upgraded.top").stepped
            assert not is_cached(stepped)
            assert stepped(0) == step
            assert is_cached(stepped)
            with patch("numba.__version__", "99.0.0"):
                assert not is_cached(stepped)
        finally:
            for name in [each for each in sys.modules if each.startswith("upgraded")]:
                del sys.modules[name]


@pytest.mark.parametrize(
    ("kernel", "changed"),
    [("blake2b", "addresses.py"), ("blake2b", "jit.py"), ("reaching", "labels.py")],
)
def test_intrinsics_and_parts_from_other_files_count(kernel, changed):
    name, read = f"fyke.runtime.batch.kernels.{kernel}", Path.read_bytes
    before, uncached = stamps.stamp_of(name), stamps.stamp_of.__wrapped__
    with patch.object(stamps, "stamp_of", uncached):
        assert uncached(name) == before
        with patch.object(Path, "read_bytes", lambda p: read(p) + b"#" * (p.name == changed)):
            assert uncached(name) != before
