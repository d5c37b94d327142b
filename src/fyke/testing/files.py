"""Finds and reads test files. Each mistake is given with its place and its fix."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from fyke.languages.errors import RuleErrors
from fyke.model.errors import RuleError, Span, UsageError, suggestion
from fyke.session.loading import RULE_FILES
from fyke.session.networks.keys import Read, keys_of
from fyke.session.networks.places import places_in
from fyke.session.networks.reading import parsed_toml, text_in
from fyke.testing.tables import BadLine, tables_of

ENDING = ".test.toml"
_OF_RULES = ("rules", "bind", "policy", "entail", "runtime", "description")
_OF_RUNS = (
    *("drain", "now", "max_delay", "revise_within", "late", "timezone", "year", "tokens"),
    *("record", "schema", "sheet", "batch_size", "firing_limit", "match_limit", "max_state"),
)
_REQUIRED = {"rules": '"rules.py"', "expect": "[] for no output, or the records"}


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    span: Span
    keys: Mapping[str, Any]
    """Its own, and those that its file gives to all."""


def files_in(paths: Iterable[str]) -> list[str]:
    """A folder stands for the test files in it, less hidden folders and virtual environments."""
    found: list[str] = []
    for path in paths:
        if path.lower().endswith(RULE_FILES):
            raise UsageError(f"{path} is not a test file; name a NAME{ENDING}, or its folder")
        own = list(_below(path)) if os.path.isdir(path) else [path]
        if not own:
            raise UsageError(f"there is no *{ENDING} file in {path}; `fyke init` writes one")
        found += map(os.path.normpath, own)
    return list(dict.fromkeys(found))


def cases_in(path: str) -> list[Case]:
    """Raises RuleError, or UsageError if there is no such file."""
    text, whole = text_in(path), os.path.abspath(path)
    sections, places = parsed_toml(text, whole), places_in(text, whole)
    readers, errors = _readers(os.path.dirname(path)), list[RuleError]()

    def values(given: Mapping[str, object], *table: str) -> dict[str, Any]:
        found = {}
        for key, value in given.items():
            span = places.get((*table, key), Span(whole))
            try:
                if key not in readers:
                    raise ValueError(
                        f"there is no such key; {suggestion(key, [*readers, 'tests'])}"
                    )
                found[key] = readers[key](value)
            except ValueError as error:
                span = _line_of(error, text, span) if isinstance(error, BadLine) else span
                errors.append(RuleError(f"{key}: {error}", span))
        return found

    tests, cases = sections.pop("tests", {}), []
    shared = values(sections)
    if not (isinstance(tests, dict) and tests and all(type(e) is dict for e in tests.values())):
        fix = 'begin each test with [tests.NAME] or [tests."its name"], and put its keys below that'
        raise RuleErrors([*errors, RuleError(fix, places.get(("tests",), Span(whole)))])
    for name, given in tests.items():
        span = places.get(("tests", name), Span(whole))
        cases.append(Case(name, span, shared | values(given, "tests", name)))
        for key, example in _REQUIRED.items():
            if key not in given and key not in sections and given.keys() <= readers.keys():
                errors.append(RuleError(f"the test has no `{key}`; add {key} = {example}", span))
    if errors:
        raise RuleErrors(errors)
    return cases


def _readers(folder: str) -> dict[str, Read]:
    network = keys_of(folder)
    return {
        **{key: network["rule_sets"][key] for key in _OF_RULES},
        **{key: network["options"][key] for key in _OF_RUNS},
        **dict.fromkeys(("facts", "input"), partial(tables_of, folder)),
        "expect": lambda given: [] if given == "" else tables_of(folder, given),
        "types": network["channels"]["types"],
        "ordered": network["options"]["drain"],
        "rejects": _reasons,
    }


def _reasons(given: object) -> list[str]:
    reasons = given if isinstance(given, list) else [given]
    if not all(isinstance(each, str) for each in reasons):
        raise ValueError('give the reason of each reject, as in ["late", "late"]')
    return list(map(str, reasons))


def _line_of(error: BadLine, text: str, key: Span) -> Span:
    lines = enumerate(text.split("\n")[max(0, key.line - 1) :], max(1, key.line))
    return next((Span(key.file, number) for number, each in lines if error.line in each), key)


def _below(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        is_ours = "pyvenv.cfg" not in names
        folders[:] = sorted(each for each in folders if is_ours and not each.startswith("."))
        yield from (os.path.join(parent, e) for e in sorted(names) if e.lower().endswith(ENDING))
