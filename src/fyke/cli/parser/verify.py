"""The options of `fyke verify`."""

import argparse

from fyke.cli.parser.groups import add_counts, add_format
from fyke.cli.parser.values import whole
from fyke.model.bounds import DEPTH, MAX_EXPLORED, SAMPLES

_STATUS = """

exit status:
  0  verified, up to the bounds     2  bad usage or bad rules
  1  a difference was found         3  not fully explored"""


def add_verify_options(verify: argparse.ArgumentParser) -> None:
    verify.epilog = f"{verify.epilog}{_STATUS}"
    add = verify.add_argument_group("bounds").add_argument
    add_counts(
        add,
        ("--depth", DEPTH, "the most steps in an input to the Petri nets"),
        ("--max-explored", MAX_EXPLORED, "the most states to explore for each pair of nets"),
        ("--samples", SAMPLES, "how many inputs the real runtimes get, at least"),
    )
    add("--seed", type=whole, default=0, metavar="N", help="another number makes other inputs")
    add = verify.add_argument_group("output").add_argument
    add_format(add)
    add("--pnml", metavar="PATH", help="also write the Petri nets to this file")
