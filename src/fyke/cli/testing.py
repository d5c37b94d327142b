"""`fyke test`: runs test files, and reports on standard output."""

from argparse import Namespace
from typing import BinaryIO

from fyke.cli.streams import say, write_answer


def test(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.testing import run

    report = run(*given.paths, only=given.only, runtime=given.runtime)
    write_answer(stdout, report.to_dict() if given.format == "json" else str(report))
    stdout.flush()
    if any(each.error for each in report.tests):
        return 2
    if report and given.strict and not report.coverage.complete:
        say("error: some rule never fired or some condition never held, and --strict was given")
        return 1
    return 0 if report else 1
