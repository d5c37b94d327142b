"""Tells when a compiled kernel is out of date: if any file that went into it has changed.

Parts, intrinsics and constants are all compiled into the kernel that uses them. So a kernel's
module takes each of them as `from <module> import <name>`, which is what is followed here.
"""

import re
import sys
import zlib
from functools import cache
from pathlib import Path

_IMPORT = re.compile(rb"^from ([\w.]+) import ", re.MULTILINE)
_ONLY_TYPES = "fyke.columns.arrays"


@cache
def stamp_of(module: str) -> int:
    """A checksum of its source, and of the sources that it imports from its own distribution.

    Only those in its own package are followed further.
    """
    package, root = module.rpartition(".")[0], module.partition(".")[0]
    stamp = zlib.crc32(source := _source(module))
    for name in map(bytes.decode, _IMPORT.findall(source)):
        if name.rpartition(".")[0] == package:
            stamp = zlib.crc32(stamp_of(name).to_bytes(4), stamp)
        elif name.partition(".")[0] == root and name != _ONLY_TYPES:
            stamp = zlib.crc32(_source(name), stamp)
    return stamp


def _source(module: str) -> bytes:
    """Nothing in a frozen program, which has no files that could change."""
    path = Path(sys.modules[module].__file__ or "")
    return path.read_bytes() if path.is_file() else b""
