"""The options of `fyke test` and `fyke init`, which take no rule file."""

from typing import Any

from fyke.cli.parser.groups import add_format, examples
from fyke.session.options import RUNTIMES

_STATUS = """

exit status:
  0  all passed     1  a test failed     2  bad usage, or a test could not be run"""


def add_test_and_init(commands: Any) -> None:
    test = commands.add_parser(
        "test",
        help="run files of input and expected output, and say what never fired",
        description="Run files of input and expected output, and say what never fired.",
        usage="fyke test [PATH...] [options]",
        epilog=examples("fyke test", "fyke test fraud.test.toml --only trusted") + _STATUS,
    )
    add = test.add_argument
    add("paths", nargs="*", metavar="PATH", help="*.test.toml files, or folders; default: this one")
    add("--only", metavar="TEXT", help="run only the tests that have this in their name")
    add("--runtime", choices=RUNTIMES, help="default: what each file says, or auto")
    add(
        "--strict", action="store_true", help="fail if a rule never fired or a condition never held"
    )
    add_format(add)
    init = commands.add_parser(
        "init",
        help="write a starter: rules, sample input and a test",
        description="Write a starter: rules, sample input and a test. No file is overwritten.",
        usage="fyke init [FOLDER]",
        epilog=examples("fyke init", "fyke init fraud"),
    )
    init.add_argument("folder", nargs="?", default=".", metavar="FOLDER", help="default: this one")
