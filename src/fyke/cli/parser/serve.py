"""The options of `fyke serve`."""

import argparse

from fyke.cli.parser.groups import (
    add_engine_options,
    add_guard_options,
    add_input_options,
    add_lasting_options,
    add_output_options,
)
from fyke.cli.parser.values import duration, size, whole
from fyke.session.options import HISTORY, RUNTIMES


def add_serve_options(serve: argparse.ArgumentParser) -> None:
    add = serve.add_argument_group("serving").add_argument
    add(
        "--host",
        default="127.0.0.1",
        metavar="H",
        help="any but a loopback address needs --tokens; default: 127.0.0.1",
    )
    add("--port", type=_port, default=8080, metavar="N", help="0 takes a free one; default: 8080")
    add("--allow-python", action="store_true", help="let admins send Python, which can do anything")
    add(
        "--forget-edits",
        action="store_true",
        help="start from the rule files, without the edits that --state has kept",
    )
    add(
        "--history",
        type=whole,
        default=HISTORY,
        metavar="N",
        help=f"the records kept for why, why-not and previews; default: {HISTORY}",
    )
    for name, default, about in (
        ("--max-body", "16M", "the largest body of a request, unpacked"),
        ("--max-queued", "64M", "of all bodies that wait for the engine; more get 429"),
        ("--keep", "64M", "of the newest results, for readers; a quarter as much of rejects"),
    ):
        add(name, type=size, default=default, metavar="BYTES", help=f"{about}; default: {default}")
    add(
        "--max-wait",
        type=duration,
        default="10s",
        metavar="D",
        help="a request that the engine has not turned to by then gets 429; default: 10s",
    )
    add_input_options(serve)
    add_guard_options(serve, has_roles=True)
    add_output_options(serve, prints=False)
    add_lasting_options(serve)
    add_engine_options(serve, RUNTIMES)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65_535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; write a number up to 65535")
    return int(text)
