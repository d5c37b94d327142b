"""`fyke check` and `fyke plan`: what can be said of rules without running them."""

from argparse import Namespace
from typing import BinaryIO

from fyke.cli.streams import counted, safe_lines, say
from fyke.session.ruleset import load, plan_of


def check(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.analysis import warnings

    program, network, _ = plan_of(load(*given.rules))
    found = warnings(network)
    for warning in found:
        say(f"warning: {warning}")
    sizes = {"rule": len(program.rules), "type": len(program.types), "warning": len(found)}
    stdout.write(f"ok: {', '.join(counted(n, noun) for noun, n in sizes.items())}\n".encode())
    return 0


def plan(given: Namespace, stdout: BinaryIO) -> int:
    from fyke.analysis import describe

    text = describe(plan_of(load(*given.rules)).network, given.runtime)
    stdout.write(f"{safe_lines(text.rstrip())}\n".encode())
    return 0
