"""The keys of a network file, and what each may hold. A reader raises ValueError with the fix."""

import json
import os
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from functools import partial
from typing import Any, TypeAlias

from fyke.io.transports import scheme_of
from fyke.model.errors import suggestion
from fyke.model.terms import ABSOLUTE_IRI
from fyke.model.times import parse_duration
from fyke.session.loading import POLICIES, REGIMES
from fyke.session.networks.topology import HTTP
from fyke.session.options import LATE, RUNTIMES, parse_size

Read: TypeAlias = Callable[[Any], Any]

REQUIRED = {
    "producers": {"source": '"events.jsonl"'},
    "channels": {"from": '"NAME"'},
    "rule_sets": {"from": '"NAME"', "rules": '"rules.py"'},
    "consumers": {"from": '"NAME"', "sink": '"results.jsonl"'},
}
"""With an example of each."""
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_TYPED = re.compile(r"([^\W\d][\w.]*)=(.+)", re.DOTALL)


def keys_of(folder: str) -> Mapping[str, Mapping[str, Read]]:
    """By section. Paths start from `folder`."""
    path = partial(_path, folder)
    about, inputs = {"description": _text}, {"from": _several(_name)}
    durations = ("max_delay", "revise_within", "max_age", "max_future", "retention")
    counts = ("batch_size", "threads", "firing_limit", "match_limit", "max_state", "year")
    return {
        "producers": {
            "source": _several(lambda given: given if given == HTTP else path(given)),
            "type": _name,
            **about,
        },
        "channels": {**inputs, "types": _several(_name), "stream": _iri, **about},
        "rule_sets": {
            **inputs,
            "rules": _several(path),
            "facts": _several(partial(_facts, folder), empty=True),
            "bind": _several(path, empty=True),
            "policy": _one_of(*POLICIES),
            "entail": _one_of(*REGIMES),
            "runtime": _one_of(*RUNTIMES),
            "store": path,
            **about,
        },
        "consumers": {**inputs, "sink": path, **about},
        "options": {
            **dict.fromkeys((*durations, "batch_interval", "checkpoint_interval"), _duration),
            **dict.fromkeys((*counts, "max_depth", "max_held"), _count),
            "max_record_size": _size,
            **dict.fromkeys(("follow", "drain", "watch"), _flag),
            **dict.fromkeys(("state", "tokens", "schema"), path),
            **dict.fromkeys(("timezone", "record", "sheet"), _name),
            "rejects": lambda given: list(_several(path)(given)),
            "runtime": _one_of(*RUNTIMES),
            "late": _one_of(*LATE),
            "future": _one_of("reject", "hold"),
            "now": _instant,
        },
    }


def _shown(given: object) -> str:
    return "a table" if isinstance(given, dict) else json.dumps(given, default=str)


def _text(given: object) -> str:
    if not isinstance(given, str):
        raise ValueError(f"{_shown(given)} is not text; write it in quotes")
    return given


def _name(given: object) -> str:
    if not (text := _text(given).strip()):
        raise ValueError("it is empty; fill it in")
    return text


def _several(read: Read, empty: bool = False) -> Read:
    def each(given: object) -> tuple[Any, ...]:
        if given == [] and not empty:
            raise ValueError("the list is empty; name at least one")
        return tuple(dict.fromkeys(map(read, given if isinstance(given, list) else [given])))

    return each


def _one_of(*choices: str) -> Read:
    def chosen(given: object) -> str:
        if (text := _text(given)) not in choices:
            raise ValueError(f"{_shown(given)} is no choice; {suggestion(text, choices)}")
        return text

    return chosen


def _path(folder: str, given: object) -> str:
    """A URL's password need not be in the file: `${NAME}` is a variable of the environment."""

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise ValueError(f"the environment has no variable {variable[1]}; set it")
        return os.environ[variable[1]]

    text = _VARIABLE.sub(value, _name(given))
    if not text.isprintable():
        raise ValueError("it has a control character; write \\ as /, or use 'single quotes'")
    if text == "-" or scheme_of(text):
        return text
    return os.path.normpath(os.path.join(folder, os.path.expanduser(text)))


def _facts(folder: str, given: object) -> tuple[str | None, str]:
    whole, typed = _path(folder, given), _TYPED.fullmatch(_name(given))
    if typed is None or os.path.exists(whole):
        return None, whole
    return typed[1], _path(folder, typed[2])


def _iri(given: object) -> str:
    if not ABSOLUTE_IRI.fullmatch(text := _name(given).removeprefix("<").removesuffix(">")):
        raise ValueError(f"{_shown(given)} is not an IRI; write it as http://example.org/alarms")
    return text


def _duration(given: object) -> object:
    try:
        parse_duration(given)
    except ValueError:
        fix = 'write a number with a unit, in quotes, such as "90s" or "1h30m"'
        raise ValueError(f"{_shown(given)} is not a duration; {fix}") from None
    return given


def _count(given: object) -> int:
    if type(given) is not int or given < 1:
        raise ValueError(f"{_shown(given)} is not a whole number from 1 up, without quotes")
    return given


def _size(given: object) -> int:
    return parse_size(given) if isinstance(given, str) else _count(given)


def _flag(given: object) -> bool:
    if not isinstance(given, bool):
        raise ValueError(f"{_shown(given)} is neither true nor false; write one, without quotes")
    return given


def _instant(given: object) -> str:
    text = given.isoformat() if isinstance(given, date) else given
    try:
        return datetime.fromisoformat(_text(text)).isoformat()
    except ValueError:
        raise ValueError(f"{_shown(given)} is not a time; write 2026-03-01T10:00:00Z") from None
