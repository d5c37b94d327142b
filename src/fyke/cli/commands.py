"""Runs one command. What is the user's to mend gets a message and a status, not a traceback."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import BinaryIO, TypeAlias, cast

from fyke.cli.idle import warn_of_idle_flags
from fyke.cli.parser import parse
from fyke.cli.parser.values import is_network
from fyke.cli.streams import reserved_stdout, say
from fyke.model.errors import FykeError, RuleError, UsageError

_Command: TypeAlias = Callable[[Namespace, BinaryIO], int]
_PLACES = {
    "check": ("review", "check"),
    "plan": ("review", "plan"),
    "test": ("testing", "test"),
    "spark": ("spark.generate", "generate"),
}
"""The module and the function of each command, unless both have its name. Only one is imported."""


def execute(arguments: Sequence[str] | None) -> int:
    """Gives the exit status."""
    given = parse(arguments)
    if not any(map(is_network, getattr(given, "rules", ()))):
        warn_of_idle_flags(given)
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


def _command(given: Namespace) -> _Command:
    needed = ("fastapi", "uvicorn", "prometheus_client") if given.command == "serve" else ()
    if not all(map(find_spec, needed)):
        raise UsageError("serving needs more packages; run `pip install 'fyke[server]'`")
    module, name = _PLACES.get(given.command, (given.command, given.command))
    if module == "review" and any(map(is_network, given.rules)):
        module = "networks.review"
    return cast(_Command, getattr(import_module(f"fyke.cli.{module}"), name))
