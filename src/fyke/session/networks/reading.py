"""Reads a network file. Each mistake is given with its place and its fix, several at a time."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from fyke.languages.errors import RuleErrors
from fyke.model.errors import RuleError, Span, UsageError, suggestion
from fyke.session.networks.keys import REQUIRED, Read, keys_of
from fyke.session.networks.places import places_in
from fyke.session.networks.topology import Agent, Channel, Consumer, Producer, Topology

_NAME = re.compile(r"[^\W\d][\w-]*")
_AT = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)")
_FIELDS = {"from": "inputs", "source": "sources"}
_PARTS: dict[str, Any] = {
    "producers": Producer,
    "channels": Channel,
    "rule_sets": Agent,
    "consumers": Consumer,
}


def read_network(path: str) -> Topology:
    """Raises RuleError, or UsageError if there is no such file."""
    topology = _File(text_in(path), path).topology()
    refuse(_unknown_names(topology))
    topology = replace(topology, rule_sets=_in_order(topology))
    refuse(_loose_ends(topology))
    return topology


def text_in(path: str) -> str:
    """Of a TOML file. Raises UsageError."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; check the path") from None
    except UnicodeError:
        raise UsageError(f"{path} is not in UTF-8, as TOML must be; save it so") from None


def parsed_toml(text: str, file: str) -> dict[str, Any]:
    """Raises RuleError."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _not_toml(str(error), text, file) from None


def refuse(errors: Iterable[RuleError]) -> None:
    if found := list(errors):
        raise RuleErrors(found)


class _File:
    def __init__(self, text: str, path: str) -> None:
        self._path, self._whole = path, os.path.abspath(path)
        self._sections = parsed_toml(text, self._whole)
        self._places = places_in(text, self._whole)
        self._keys = keys_of(os.path.dirname(path))
        self._errors: list[RuleError] = []

    def topology(self) -> Topology:
        for name in self._sections.keys() - self._keys.keys():
            hint = suggestion(name, self._keys)
            if name in self._keys["options"]:
                hint = "put that key under [options]"
            self._complain(f"there is no section {name!r}; {hint}", name)
        options = self._values(self._table("options"), self._keys["options"], "options")
        seen: dict[str, str] = {}
        producers, channels, rule_sets, consumers = (tuple(self._parts(s, seen)) for s in _PARTS)
        if not (rule_sets or self._errors):
            self._complain("there is no rule set; add [rule_sets.NAME], with `from` and `rules`")
        refuse(self._errors)
        places = {path[1:]: span for path, span in self._places.items() if path[0] in _PARTS}
        return Topology(producers, channels, rule_sets, consumers, options, self._path, places)

    def _parts(self, section: str, seen: dict[str, str]) -> Iterator[Any]:
        for name, given in self._table(section).items():
            if not isinstance(given, dict):
                fix = f"give the part a name, as in [{section}.NAME], and put its keys below that"
                self._complain(f"{name} is not in a part; {fix}", section, name)
                continue
            if not _NAME.fullmatch(name):
                fix = "use letters, digits, _ and -, and begin with a letter"
                self._complain(f"{name!r} cannot be a name; {fix}", section, name)
            if seen.setdefault(name, section) != section:
                self._complain(f"{name} is also among the {seen[name]}; rename one", section, name)
            values = self._values(given, self._keys[section], section, name)
            for key, example in REQUIRED[section].items():
                if key not in given and given.keys() <= self._keys[section].keys():
                    self._complain(f"{name} has no `{key}`; add {key} = {example}", section, name)
            if not self._errors:
                yield _PARTS[section](name, **{_FIELDS.get(k, k): v for k, v in values.items()})

    def _table(self, section: str) -> Mapping[str, object]:
        if isinstance(given := self._sections.get(section, {}), dict):
            return given
        header = section if section == "options" else f"{section}.NAME"
        self._complain(f"{section} is not a table; begin it with [{header}]", section)
        return {}

    def _values(
        self, given: Mapping[str, object], keys: Mapping[str, Read], *path: str
    ) -> dict[str, Any]:
        values = {}
        for key, value in given.items():
            if key not in keys:
                homes = [name for name, own in self._keys.items() if key in own]
                hint = f"it belongs under [{homes[0]}]" if homes else suggestion(key, keys)
                self._complain(f"{path[-1]} has no key {key!r}; {hint}", *path, key)
                continue
            try:
                values[key] = keys[key](value)
            except ValueError as error:
                self._complain(f"{key}: {error}", *path, key)
        return values

    def _complain(self, message: str, *path: str) -> None:
        self._errors.append(RuleError(message, self._places.get(path, Span(self._whole))))


def _not_toml(message: str, text: str, file: str) -> RuleError:
    at = _AT.search(message)
    line, column = (int(at[1]), int(at[2])) if at and at[1] else (len(text.splitlines()), 0)
    problem = _AT.sub("", message)
    fix = 'write key = "value", with text in straight quotes and each key and part once'
    if "\\" in "".join(text.splitlines()[line - 1 : line]):
        fix = "write \\ as /, or use 'single quotes'"
    message = f"this is not TOML ({problem[:1].lower()}{problem[1:]}); {fix}"
    return RuleErrors([RuleError(message, Span(file, line, column))])


def _unknown_names(topology: Topology) -> Iterator[RuleError]:
    givers = [each.name for each in topology if not isinstance(each, Consumer)]
    for giver, taker in topology.edges():
        if giver not in givers:
            others = (each for each in givers if each != taker)
            message = f"there is no producer, channel or rule set {giver!r}"
            yield RuleError(
                f"{message}; {suggestion(giver, others)}", topology.place(taker, "from", giver)
            )


def _in_order(topology: Topology) -> tuple[Agent, ...]:
    graph: TopologicalSorter[str] = TopologicalSorter()
    for giver, taker in topology.edges():
        graph.add(taker, giver)
    try:
        graph.prepare()
    except CycleError as error:
        names = error.args[1]
        message = (
            f"{' -> '.join(names)} is a cycle; take a name out of `from`, or put rules that feed "
            "one another in one rule set"
        )
        raise RuleErrors([RuleError(message, topology.place(names[1], "from", names[0]))]) from None
    left, ordered = {each.name: each for each in topology.rule_sets}, []
    while left:
        name = next(n for n in left if all(r.origin not in left for r in topology.routes(n)))
        ordered.append(left.pop(name))
    return tuple(ordered)


def _loose_ends(topology: Topology) -> Iterator[RuleError]:
    taken = {giver for giver, _ in topology.edges()}
    for part in topology:
        if isinstance(part, Producer | Channel) and part.name not in taken:
            fix = f'add "{part.name}" to the `from` of a rule set, or take it out'
            yield RuleError(f"nothing takes from {part.name}; {fix}", topology.place(part.name))
    for producer in topology.producers:
        for reader in topology.readers(producer.name):
            if isinstance(reader, Consumer):
                yield RuleError(
                    f"{reader.name} takes from the producer {producer.name}, and a consumer takes "
                    "only results; put a rule set between them",
                    topology.place(reader.name, "from"),
                )
