"""The commands, their options and their help."""

import argparse
import sys
from typing import Any, NoReturn

import fyke
from fyke.cli.parser.bench import add_sona
from fyke.cli.parser.diff import add_diff_options
from fyke.cli.parser.generate import add_generate_options
from fyke.cli.parser.groups import examples
from fyke.cli.parser.review import add_check_options, add_plan_options
from fyke.cli.parser.run import add_replay_options, add_run_options
from fyke.cli.parser.serve import add_serve_options
from fyke.cli.parser.testing import add_test_and_init
from fyke.cli.parser.values import duration
from fyke.cli.parser.verify import add_verify_options
from fyke.cli.parser.why import add_why_options
from fyke.cli.streams import say
from fyke.session.loading import POLICIES, REGIMES, RULE_FILES

_STATUS = """
exit status:
  0  done          2  bad usage or bad rules
  1  failed        3  done, but some input was rejected or some rule raised"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **settings
        )

    def error(self, message: str) -> NoReturn:
        say(f"error: {message}\nsee `{self.prog} --help`")
        sys.exit(2)


class _Version(argparse.Action):
    """Finding the version is slow, so it is looked up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        print(f"fyke {fyke.__version__}")
        parser.exit()


def whole_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="fyke",
        description="A rule engine for event streams.",
        epilog=examples(
            "fyke init", "fyke check rules.py", "fyke run rules.py -i Payment=payments.csv"
        ),
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")

    def command(
        name: str, about: str, *samples: str, among: Any = commands
    ) -> argparse.ArgumentParser:
        added: argparse.ArgumentParser = among.add_parser(
            name.split()[-1],
            help=about,
            description=f"{about[0].upper()}{about[1:]}.",
            usage=f"fyke {name} RULES... [options]",
            prog=f"fyke {name}",
            epilog=examples(*samples) + ("\n" + _STATUS if name in ("run", "replay") else ""),
        )
        added.add_argument(
            "rules", nargs="*", metavar="RULES", help=f"rule files ({', '.join(RULE_FILES)})"
        )
        added.add_argument(
            "--bind",
            action="append",
            default=[],
            metavar="MODULE.py",
            help="a Python file that defines the globals and other host names of DRL files",
        )
        added.add_argument(
            "--policy",
            choices=POLICIES,
            default="recent",
            help="how the operators of ETALIS files choose and consume events; default: recent",
        )
        added.add_argument(
            "--entail",
            choices=REGIMES,
            help="add what RDFS or OWL 2 RL infers to the triples that .rq and .rules files see",
        )
        added.add_argument(
            "--revise-within",
            type=duration,
            metavar="D",
            help="let an event be retracted or amended this long after its end",
        )
        return added

    add_run_options(
        command(
            "run",
            "run rules over files or standard input",
            "fyke run rules.py -i Payment=payments.csv",
            "fyke run rules.py -i Payment=payments.csv --facts Trusted=cards.csv -o alerts.parquet",
            "tail -f events.jsonl | fyke run rules.py -i - --max-delay 5s",
        )
    )
    add_serve_options(
        command(
            "serve",
            "run rules behind an HTTP API, with a console in the browser",
            "fyke serve rules.py",
            "fyke serve rules.drl --state state/",
            "fyke serve network.toml --host 0.0.0.0 --tokens tokens.txt",
        )
    )
    add_replay_options(
        command(
            "replay",
            "run rules over the input that an earlier run stored",
            "fyke replay new.py --store history.db --from 2026-03-01 --to 2026-03-08T12:00:00Z",
        )
    )
    add_check_options(
        command(
            "check",
            "find mistakes in rules, and say how much state they can hold",
            "fyke check rules.py",
            "fyke check rules.py --rate 1000/s",
        )
    )
    add_plan_options(
        command(
            "plan",
            "show or draw the network: where each rule runs, and how long each memory lasts",
            "fyke plan rules.py",
            "fyke plan rules.py --format svg > plan.svg",
            "fyke plan near.rq --facts building.ttl",
        )
    )
    add_verify_options(
        command(
            "verify",
            "check that every runtime, batching and schedule gives the same output",
            "fyke verify rules.py",
            "fyke verify rules.py --depth 14 --samples 200 --pnml nets.pnml",
        )
    )
    add_why_options(
        command(
            "why",
            "explain a result, or why a rule did not fire",
            "fyke why --not card_testing --where card=c3 rules.py -i Payment=payments.csv",
            "fyke why 9f2c rules.py -i Payment=payments.csv",
        )
    )
    add_diff_options(
        command(
            "diff",
            "show what a change of rules would add and remove on past data",
            "fyke diff old.py new.py -i Payment=payments.csv",
            "fyke diff types.drl,old.drl types.drl,new.drl --store history.db --from 2026-03-01",
        )
    )
    add_test_and_init(commands)
    spark = commands.add_parser(
        "spark",
        help="make a job for spark-submit",
        description="Make a job for spark-submit. To run one at once, give `fyke run` its "
        "--runtime spark.",
        epilog=examples("fyke spark generate rules.py -o job.py"),
    )
    generate = command(
        "spark generate",
        "write a job for spark-submit that carries the rules inside it",
        "fyke spark generate rules.py -o job.py",
        "spark-submit --master yarn job.py -i Payment=payments.parquet -o alerts.jsonl",
        among=spark.add_subparsers(required=True, title="commands", metavar="COMMAND"),
    )
    add_generate_options(generate)
    benchmarks = commands.add_parser(
        "bench",
        help="measure fyke on a benchmark",
        description="Measure fyke on a benchmark.",
        epilog=examples("fyke bench sona -d 1000000"),
    )
    add_sona(benchmarks.add_subparsers(required=True, title="benchmarks", metavar="NAME"))
    return parser


def commands_of(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    lists = (each for each in parser._actions if isinstance(each, argparse._SubParsersAction))
    return {name: command for each in lists for name, command in each.choices.items()}
