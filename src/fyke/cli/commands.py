"""Runs one command. What is the user's to mend gets a message and a status, not a traceback."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import BinaryIO

from fyke.cli.bench import bench
from fyke.cli.diff import diff
from fyke.cli.generate import generate
from fyke.cli.init import init
from fyke.cli.parser import parse
from fyke.cli.replay import replay
from fyke.cli.review import check, plan
from fyke.cli.run import run
from fyke.cli.streams import reserved_stdout, say
from fyke.cli.testing import test
from fyke.cli.verify import verify
from fyke.cli.why import why
from fyke.model.errors import FykeError, RuleError, UsageError
from fyke.session.loading import NETWORK_FILE

_COMMANDS = {
    "run": run,
    "replay": replay,
    "check": check,
    "plan": plan,
    "verify": verify,
    "why": why,
    "diff": diff,
    "test": test,
    "init": init,
    "bench": bench,
    "spark": generate,
}


def execute(arguments: Sequence[str] | None) -> int:
    """Gives the exit status."""
    given = parse(arguments)
    try:
        with reserved_stdout() as stdout:
            return _command(given)(given, stdout)
    except FykeError as error:
        say(f"error: {error}")
        return 2 if isinstance(error, RuleError | UsageError) else 1
    except BrokenPipeError:
        return 0  # The reader has what it wants, as in `fyke run ... | head`.
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"error: {place}{error.strerror or error}")
        return 1
    except MemoryError:
        say("error: out of memory; `fyke check` names the memories that are never freed")
        return 1


def _command(given: Namespace) -> Callable[[Namespace, BinaryIO], int]:
    is_network = any(each.lower().endswith(NETWORK_FILE) for each in vars(given).get("rules", ()))
    if is_network and given.command in ("check", "plan", "why"):
        from fyke.cli import network_review, network_why

        own = {"check": network_review.check, "plan": network_review.plan, "why": network_why.why}
        return own[given.command]
    if given.command == "serve":
        if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
            raise UsageError("serving needs more packages; run `pip install 'fyke[server]'`")
        from fyke.cli.serve import serve

        return serve
    return _COMMANDS[given.command]
