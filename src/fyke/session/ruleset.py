"""A rule set: definitions, their plan, and the ways to run them. Runs share only the plan."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Unpack

from fyke.ingress import Ingress, Reject, Source
from fyke.languages.python import Definitions, program_of
from fyke.languages.python.agenda import check_focus
from fyke.model.bounds import DEPTH, MAX_STATES, SAMPLES, Bounds
from fyke.model.errors import FykeError, RunError, UsageError
from fyke.model.garbage import CollectorPause
from fyke.model.rules import Program
from fyke.network.nodes import Network
from fyke.planner import plan
from fyke.session.bindings import check_bound
from fyke.session.engine import Engine
from fyke.session.options import HISTORY, RuntimeName, Settings, options_of
from fyke.session.portions import may_widen
from fyke.session.records import name_of
from fyke.session.results import Catalogue, Results
from fyke.session.session import Session
from fyke.session.sources import Inputs, sources_of, type_names
from fyke.session.sparql import Sparql

if TYPE_CHECKING:
    from fyke.analysis.plan import Plan
    from fyke.analysis.review import Review
    from fyke.analysis.verify import Verification
    from fyke.languages import etalis
    from fyke.languages.drl.syntax.declarations import File


class Planned(NamedTuple):
    program: Program
    network: Network
    catalogue: Catalogue


class RuleSet(Definitions):
    """Types and rules, declared with the `event`, `fact` and `rule` decorators."""

    def __init__(self) -> None:
        super().__init__()
        self._defined: object = None
        self._programs: dict[frozenset[str], Program] = {}
        self._plans: dict[tuple[int | None, frozenset[str]], Planned] = {}
        self._drl: list[tuple[int, File]] = []
        """The DRL files, each with the number of Python rules that were defined before it."""
        self._bound: dict[str, object] = {}
        self._flat = True
        """Tests clear this, to keep every DRL rule a production."""
        self._etalis: list[etalis.File] = []
        self._policy = "recent"
        self._sparql: Sparql | None = None

    def __repr__(self) -> str:
        try:
            program = plan_of(self).program
        except FykeError as error:
            return f"<fyke.RuleSet that cannot run: {error}>"
        from fyke.analysis.review import sizes_of

        return f"<fyke.RuleSet: {sizes_of(program)}>"

    def run(
        self,
        inputs: Inputs | None = None,
        *,
        facts: Inputs | None = None,
        drain: bool = False,
        profile: bool = False,
        **settings: Unpack[Settings],
    ) -> Results:
        """Runs the rules over all of the input, in stream order.

        `inputs` and `facts` map a type, by name or class, to a table: anything with the Arrow
        stream interface, a list of rows, or a path. `facts` come first, as one step. With `drain`,
        the timers that are pending at the end of the input run too. With `profile`, the results
        have one.
        """
        if settings.get("history"):
            raise UsageError("a run keeps no history; to ask why, feed a session")
        options = replace(options_of(settings), profile=profile)
        sources, reference = self._sources(inputs), self._sources(facts)
        _, network, catalogue = plan_of(self, options.revise_within, reference)
        expected = Ingress.estimate([*reference, *sources])

        def results(wide: bool) -> Results:
            rejects: list[Reject] = []
            engine = Engine(
                self, network, options, rejects.append, expected, replaceable=False, wide=wide
            )
            with closing(engine):
                parts = [changes for changes in engine.run(sources, reference, drain) if changes]
                return Results(catalogue, parts, rejects, engine.stats(), engine.profile())

        if "batch_size" not in settings and may_widen(sources, reference, network, options):
            with suppress(RunError):  # A limit that is for each batch may hold in narrow ones.
                return results(wide=True)
        return results(wide=False)

    def session(
        self,
        *,
        facts: Inputs | None = None,
        state: str | os.PathLike[str] | None = None,
        **settings: Unpack[Settings],
    ) -> Session:
        """A new working memory, for the rules as they are now.

        Events may come up to `max_delay` out of order, and be retracted for `revise_within`. With
        `state`, a folder, the session carries on from the last checkpoint there; `facts` are then
        read only if there is none.
        """
        if settings.get("follow"):
            raise UsageError("a session reads only what it is given; follow= is for `run`")
        options, reference = options_of({"history": HISTORY, **settings}), self._sources(facts)
        plan_for = partial(plan_of, revise_within=options.revise_within, facts=reference)
        return Session(self, plan_for, options, reference, state)

    def check(
        self,
        *,
        rate: float | str | Mapping[str | type | None, float | str] | None = None,
        facts: Inputs | None = None,
        revise_within: timedelta | str | None = None,
    ) -> "Review":
        """Warns of what is probably a mistake. With a `rate`, it also bounds each rule's state.

        A rate is the most events of each type in a second, or in some time, as in "5/10m". A
        mapping gives one for each type, and under None that of the others.
        """
        from fyke.analysis.review import Review

        horizon = options_of({"revise_within": revise_within}).revise_within
        program, network, _ = plan_of(self, horizon, self._sources(facts))
        rates = rate if isinstance(rate, Mapping) else {} if rate is None else {None: rate}
        names = (None if kind is None else name_of(self, program, kind) for kind in rates)
        return Review(network, zip(names, rates.values(), strict=True))

    def plan(
        self,
        *rules: str,
        runtime: RuntimeName = "auto",
        facts: Inputs | None = None,
        revise_within: timedelta | str | None = None,
    ) -> "Plan":
        """The networks of all rules, or of those named: in words, as data, or as a picture."""
        from fyke.io.rdf.background import loaded

        options = options_of({"runtime": runtime, "revise_within": revise_within})
        reference = loaded(self._sources(facts))
        network = plan_of(self, options.revise_within, reference).network
        return network_plan(network, reference, runtime, rules)

    def verify(
        self,
        *,
        depth: int = DEPTH,
        max_states: int = MAX_STATES,
        samples: int = SAMPLES,
        seed: int = 0,
        revise_within: str | timedelta | None = None,
    ) -> "Verification":
        """Checks that the output depends on no runtime, batching or schedule, up to these bounds.

        The result is true only if all was explored and nothing differed.
        """
        from fyke.analysis.verify import verify

        bounds = Bounds(depth, max_states, samples, seed)
        made = plan_of(self, options_of({"revise_within": revise_within}).revise_within)
        check_bound(made.program)
        return verify(made.network, bounds)

    def _sources(self, inputs: Inputs | None) -> list[Source]:
        return sources_of(partial(name_of, self, plan_of(self).program), inputs)


def plan_of(
    rules: RuleSet, revise_within: int | None = None, facts: Sequence[Source] = ()
) -> Planned:
    """A plan is made again only once a type or a rule has been added.

    An ETALIS file does not say whether a name is an event's, so the names among `facts` count too.
    The strata of rules over triples can depend on an ontology there, and such a plan is not kept.
    """
    defined = (*rules._types.by_name.values(), *rules._rules.values(), *rules._queries.clauses)
    if rules._defined != (defined, rules._flat):
        rules._defined, rules._programs, rules._plans = (defined, rules._flat), {}, {}
    fed = type_names(facts) if rules._etalis else frozenset()
    if (revise_within, fed) in rules._plans:
        return rules._plans[revise_within, fed]
    with CollectorPause():
        program, is_general = rules._programs.get(fed), True
        if program is None:
            program = _program(rules, fed)
            if rules._sparql:
                program, is_general = rules._sparql.added_to(program, facts)
        made = Planned(
            program, plan(program, revise_within=revise_within), Catalogue(rules, program)
        )
    if is_general:
        rules._programs[fed], rules._plans[revise_within, fed] = program, made
    return made


def network_plan(
    network: Network, facts: Sequence[Source], runtime: str = "auto", rules: Sequence[str] = ()
) -> "Plan":
    """Queries are planned on the RDF among the `facts`."""
    from fyke.analysis.plan import Plan
    from fyke.io.rdf.background import facts_of, graphs_in, is_background

    graphs = ((n, graphs_in(each, n)) for n, each in enumerate(facts) if is_background(each))
    background = [fact for number, each in graphs for fact in facts_of(each, number)]
    return Plan(network, runtime, background, rules)


def _program(rules: RuleSet, fed: frozenset[str]) -> Program:
    program = program_of(rules)
    if rules._drl:
        from fyke.languages.drl.lowering import lower

        parts: list[File | str] = list(rules._rules)
        for before, file in reversed(rules._drl):
            parts.insert(before, file)
        program = lower(parts, program, rules._bound, rules._flat)
    if rules._etalis:
        from fyke.languages import etalis

        program = etalis.lower(rules._etalis, program, rules._policy, fed)
    groups = {e.controls.group for own in (program.rules, program.productions) for e in own}
    check_focus(program.rules, groups)
    return program
