"""Runs test files. Each test has an engine of its own, which reads as `fyke run` does."""

import os
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from typing import Any

from fyke.analysis.explain.places import file_of
from fyke.ingress import Reject, Source
from fyke.model.changes import Output, PendingCall
from fyke.model.errors import FykeError, UsageError
from fyke.model.prose import counted
from fyke.session import RuleSet, Stats, load
from fyke.session.engine import Engine
from fyke.session.loading import names_in
from fyke.session.options import MOST, RuntimeName, Settings, options_of
from fyke.session.ruleset import plan_of
from fyke.testing.coverage import Coverage
from fyke.testing.differences import Expectation
from fyke.testing.files import Case, cases_in, files_in
from fyke.testing.judging import judged
from fyke.testing.records import Record, records_in
from fyke.testing.report import Outcome, Report
from fyke.testing.tables import expected_in


def run(
    *paths: str | os.PathLike[str], only: str | None = None, runtime: RuntimeName | None = None
) -> Report:
    """Runs the tests in these files and folders, or `only` those with that text in their name.

    A `runtime` takes the place of the files' own. A file that is wrong raises, and nothing is run.
    """
    files = files_in([os.fspath(each) for each in paths] or ["."])
    cases = [case for each in files for case in cases_in(each)]
    chosen = [each for each in cases if (only or "").casefold() in each.name.casefold()]
    if not chosen:
        raise UsageError(f"none of the {counted(len(cases), 'test')} has {only!r} in its name")
    runner = _Runner({"runtime": runtime} if runtime else {})
    return Report(list(map(runner.outcome, chosen)), runner.coverage)


class _Recorded(Engine):
    output: list[Record]

    def call(self, call: PendingCall) -> None:
        """The output has it as a record."""

    def noted(self, output: Output) -> Output:
        self.output += records_in(output, self._program)
        return super().noted(output)


class _Runner:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.coverage, self._settings = Coverage(), settings
        self._loaded: dict[Hashable, RuleSet] = {}

    def outcome(self, case: Case) -> Outcome:
        blank = Outcome(case.name, file_of(case.span), case.span.line)
        try:
            return self._run(case.keys, blank)
        except FykeError as error:
            return replace(blank, error=str(error))

    def _run(self, keys: Mapping[str, Any], blank: Outcome) -> Outcome:
        rules, records = self._rules(keys), list(expected_in(keys["expect"]))
        checks = {name: keys[name] for name in ("types", "ordered", "rejects") if name in keys}
        settings = {name: each for name, each in keys.items() if name in Settings.__annotations__}
        options = options_of({**settings, **self._settings, "history": MOST})
        facts, inputs = (_sources(keys.get(name, ())) for name in ("facts", "input"))
        network, rejects = plan_of(rules, options.revise_within, facts).network, list[Reject]()
        engine = _Recorded(rules, network, options, rejects.append, 0, replaceable=False)
        engine.output = []
        with closing(engine):
            deque(engine.run(inputs, facts, keys.get("drain", False)), 0)
            found = judged(engine, Expectation(records, **checks), engine.output, rejects)
            self.coverage._add(engine)
            return replace(blank, differences=found, notes=[*_notes(engine.stats(), bool(found))])

    def _rules(self, keys: Mapping[str, Any]) -> RuleSet:
        """Host objects have state, so rules that bind some are loaded for each test."""
        how = {name: keys[name] for name in ("policy", "entail") if name in keys}
        key = keys["rules"], *how.items()
        if keys.get("bind"):
            return load(*keys["rules"], bind=names_in(keys["bind"]), **how)
        if key not in self._loaded:
            self._loaded[key] = load(*keys["rules"], **how)
        return self._loaded[key]


def _sources(given: list[Source]) -> list[Source]:
    """The tests of one file share its records, and DRL can change one in place."""
    return [replace(each, data=deepcopy(each.data)) for each in given]


def _notes(stats: Stats, has_failed: bool) -> Iterator[str]:
    for name, count in stats.skipped.items():
        yield f"no rule reads {name!r}, so {counted(count, 'record')} had no effect"
    if stats.pending and has_failed:
        timers = counted(stats.pending, "timer")
        yield f"{timers} not yet due at the end; move the clock on, or write drain = true"
