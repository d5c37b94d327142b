"""`fyke test`: runs test files, and reports on standard output."""

import json
from argparse import Namespace
from typing import BinaryIO

from fyke.cli.streams import say


def test(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.testing import run

    report = run(*given.paths, only=given.only, runtime=given.runtime)
    text = json.dumps(report.to_dict(), indent=2) if given.format == "json" else str(report)
    stdout.write(f"{text}\n".encode())
    stdout.flush()
    if any(each.error for each in report.tests):
        return 2
    if report and given.strict and not report.coverage.is_complete:
        say("error: some rule never fired or some condition never held, and --strict was given")
        return 1
    return 0 if report else 1
