"""`fyke init`: copies the starter. If any of its files is there already, it writes none."""

import os
import shlex
from argparse import Namespace
from typing import BinaryIO

from fyke.cli.streams import say
from fyke.model.errors import UsageError

_FILES = ("rules.py", "payments.csv", "rules.test.toml")


def init(given: Namespace, stdout: BinaryIO) -> int:
    from importlib.resources import files

    folder = os.path.normpath(given.folder)
    paths = {name: os.path.normpath(os.path.join(folder, name)) for name in _FILES}
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder; name another, as in `fyke init starter`")
    if taken := [each for each in paths.values() if os.path.lexists(each)]:
        raise UsageError(
            f"nothing was written, as that would overwrite {', '.join(taken)}; name a new folder, "
            "as in `fyke init starter`"
        )
    os.makedirs(folder, exist_ok=True)
    for name, path in paths.items():
        with open(path, "xb") as file:
            file.write((files("fyke.cli") / "starter" / name).read_bytes())
    steps = [f"cd {shlex.quote(folder)}"] * (folder != ".")
    steps += "fyke run rules.py -i Payment=payments.csv", "fyke test"
    say("\n  ".join([f"wrote {', '.join(paths.values())}; now try", *steps]))
    return 0
