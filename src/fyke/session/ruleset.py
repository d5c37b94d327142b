"""A rule set: definitions, their plan, and the ways to run them. Runs share only the plan."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from fyke.ingress import Ingress, Reject
from fyke.languages.python import Definitions, load_file, merge, program_of
from fyke.languages.python.agenda import check_focus
from fyke.model.errors import RuleError, UsageError
from fyke.model.garbage import CollectorPause
from fyke.model.rules import Program
from fyke.network.nodes import Network
from fyke.planner import plan
from fyke.runtime.protocol import FIRING_LIMIT
from fyke.session.engine import Engine
from fyke.session.options import BATCH_SIZE, Options, RuntimeName, delay_of, now_of
from fyke.session.records import name_of
from fyke.session.results import Catalogue, Results
from fyke.session.session import Session
from fyke.session.sources import Inputs, sources_of

if TYPE_CHECKING:
    from fyke.languages.drl.syntax.declarations import File


class Plan(NamedTuple):
    program: Program
    network: Network
    catalogue: Catalogue


class RuleSet(Definitions):
    """Types and rules, declared with the `event`, `fact` and `rule` decorators."""

    def __init__(self) -> None:
        super().__init__()
        self._planned: tuple[object, Plan] | None = None
        self._drl: list[tuple[int, File]] = []
        """The DRL files, each with the number of Python rules that were defined before it."""
        self._bound: dict[str, object] = {}
        self._flat = True
        """Tests clear this, to keep every DRL rule a production."""

    def run(
        self,
        inputs: Inputs | None = None,
        *,
        facts: Inputs | None = None,
        runtime: RuntimeName = "auto",
        batch_size: int = BATCH_SIZE,
        threads: int = 1,
        drain: bool = False,
        max_delay: timedelta | str | None = None,
        year: int | None = None,
        timezone: str | None = None,
        firing_limit: int = FIRING_LIMIT,
        now: datetime | str | None = None,
    ) -> Results:
        """Runs the rules over all of the input, in stream order.

        `inputs` and `facts` map a type, by name or class, to a table: anything with the Arrow
        stream interface, a list of rows, or a path. `facts` come first, as one step. With `drain`,
        the timers that are pending at the end of the input run too. `now` is what rules read as
        the clock until an event sets it.
        """
        delay = delay_of(max_delay)
        options = Options(
            runtime, batch_size, threads, delay, year, timezone, firing_limit, now=now_of(now)
        )
        program, network, catalogue = plan_of(self)
        named = partial(name_of, self, program)
        sources, reference = sources_of(named, inputs), sources_of(named, facts)
        rejects: list[Reject] = []
        expected = Ingress.estimate([*reference, *sources])
        with closing(Engine(self, network, options, rejects.append, expected)) as engine:
            parts = [changes for changes in engine.run(sources, reference, drain) if changes]
            return Results(catalogue, parts, rejects, engine.summary())

    def session(
        self,
        *,
        facts: Inputs | None = None,
        runtime: RuntimeName = "auto",
        batch_size: int = BATCH_SIZE,
        threads: int = 1,
        max_delay: timedelta | str | None = None,
        year: int | None = None,
        timezone: str | None = None,
        firing_limit: int = FIRING_LIMIT,
        now: datetime | str | None = None,
    ) -> Session:
        """A new working memory, for the rules as they are now.

        Events may come up to `max_delay` out of order; one that is further behind is rejected.
        """
        delay = delay_of(max_delay)
        options = Options(
            runtime, batch_size, threads, delay, year, timezone, firing_limit, now=now_of(now)
        )
        program, network, catalogue = plan_of(self)
        named = partial(name_of, self, program)
        return Session(self, network, catalogue, options, sources_of(named, facts))


def plan_of(rules: RuleSet) -> Plan:
    """The plan is made again only once a type or a rule has been added."""
    defined = (*rules._types.by_name.values(), *rules._rules.values(), *rules._queries.clauses)
    if rules._planned is None or rules._planned[0] != (defined, rules._flat):
        with CollectorPause():
            program = _with_drl(rules, program_of(rules)) if rules._drl else program_of(rules)
            network = plan(program)
        groups = {e.controls.group for own in (program.rules, program.productions) for e in own}
        check_focus(program.rules, groups)
        rules._planned = (defined, rules._flat), Plan(program, network, Catalogue(rules, program))
    return rules._planned[1]


def load(*paths: str | os.PathLike[str], bind: Mapping[str, object] | None = None) -> RuleSet:
    """One rule set with the types and rules of all these files, in their order.

    `bind` gives the objects that DRL files mean by their globals and other host names.
    """
    if not paths:
        raise UsageError('load needs a rule file, as in fyke.load("rules.py")')
    if not isinstance(bind, Mapping | None):
        raise UsageError('bind maps names to objects, as in bind={"log": []}')
    drl, broken = _parsed([each for each in paths if is_drl(each)])
    try:
        rules = _loaded(paths, drl, bind or {})
    except RuleError as error:
        if not broken:
            raise
        broken.append(error)
    if broken:
        from fyke.languages.drl.syntax.errors import RuleErrors

        raise RuleErrors(broken)
    return rules


def _loaded(
    paths: Sequence[str | os.PathLike[str]],
    drl: "dict[str, list[File]]",
    bind: Mapping[str, object],
) -> RuleSet:
    rules = RuleSet()
    for path in paths:
        if is_drl(path):
            rules._drl += [
                (len(rules._rules), file) for file in drl.pop(os.path.realpath(path), ())
            ]
            continue
        other = load_file(path)
        if isinstance(other, RuleSet):
            rules._drl += [(len(rules._rules) + before, file) for before, file in other._drl]
            rules._bound |= other._bound
        merge(rules, other)
    rules._bound |= bind
    if rules._drl:
        plan_of(rules)
    return rules


def is_drl(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".drl")


def _parsed(
    paths: Sequence[str | os.PathLike[str]],
) -> "tuple[dict[str, list[File]], list[RuleError]]":
    """By real path, so that a file named twice counts once; and the errors of rules left out."""
    if not paths:
        return {}, []
    from fyke.languages.drl.syntax import parse_files

    with CollectorPause():
        files, errors = parse_files([os.path.abspath(path) for path in paths])
    return {os.path.realpath(path): [file] for path, file in zip(paths, files, strict=True)}, errors


def _with_drl(rules: RuleSet, python: Program) -> Program:
    from fyke.languages.drl.lowering import lower

    parts: list[File | str] = list(rules._rules)
    for before, file in reversed(rules._drl):
        parts.insert(before, file)
    return lower(parts, python, rules._bound, rules._flat)
