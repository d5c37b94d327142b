"""A rule set: definitions, their plan, and the ways to run them. Runs share only the plan."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Unpack

from fyke.ingress import Ingress, Reject, Source
from fyke.languages.python import Definitions, program_of
from fyke.model.bounds import DEPTH, MAX_EXPLORED, SAMPLES, Bounds
from fyke.model.errors import FykeError, UsageError
from fyke.model.garbage import CollectorPause
from fyke.model.rules import Program
from fyke.network.nodes import Network
from fyke.planner import plan
from fyke.session.bindings import check_bound
from fyke.session.engine import Engine
from fyke.session.idle import OF_LIVE_INPUT, may_be_live, warn_of_idle
from fyke.session.makings import Makings
from fyke.session.options import HISTORY, RuntimeName, Settings, options_of
from fyke.session.outputs import OutputCatalogue
from fyke.session.portions import TooWide, may_widen
from fyke.session.records import name_of
from fyke.session.results import Results
from fyke.session.session import Session
from fyke.session.sources import Inputs, sources_of, type_names

if TYPE_CHECKING:
    from fyke.analysis.plan import Plan
    from fyke.analysis.review import Review
    from fyke.analysis.verify import Verification


class Planned(NamedTuple):
    program: Program
    network: Network
    catalogue: OutputCatalogue


@dataclass(slots=True)
class _Plans:
    """What `plan_of` has made of these definitions. A pickled copy starts empty."""

    defined: object = None
    programs: dict[frozenset[str], Program] = field(default_factory=dict)
    plans: dict[tuple[int | None, frozenset[str]], Planned] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Plans, ()


class RuleSet(Definitions):
    """Types and rules, declared with the `event`, `fact` and `rule` decorators."""

    def __init__(self) -> None:
        super().__init__()
        self._makings, self._plans = Makings(), _Plans()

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
        sources, reference = sources_for(self, inputs), sources_for(self, facts)
        is_live = options.follow or may_be_live(sources)
        warn_of_idle(options, "on files and tables", *() if is_live else OF_LIVE_INPUT)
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
            with suppress(TooWide):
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
        options, reference = options_of({"history": HISTORY, **settings}), sources_for(self, facts)
        warn_of_idle(options, "in a session", *OF_LIVE_INPUT)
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
        program, network, _ = plan_of(self, horizon, sources_for(self, facts))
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
        reference = loaded(sources_for(self, facts))
        network = plan_of(self, options.revise_within, reference).network
        return network_plan(network, reference, runtime, rules)

    def verify(
        self,
        *,
        depth: int = DEPTH,
        max_explored: int = MAX_EXPLORED,
        samples: int = SAMPLES,
        seed: int = 0,
        revise_within: str | timedelta | None = None,
    ) -> "Verification":
        """Checks that the output depends on no runtime, batching or schedule, up to these bounds.

        The result is true only if all was explored and nothing differed.
        """
        from fyke.analysis.verify import verify

        bounds = Bounds(depth, max_explored, samples, seed)
        made = plan_of(self, options_of({"revise_within": revise_within}).revise_within)
        check_bound(made.program)
        return verify(made.network, bounds)


def makings_of(rules: RuleSet) -> Makings:
    return rules._makings


def remade(rules: RuleSet, makings: Makings) -> RuleSet:
    """A rule set with these makings, which shares the Python definitions of the one given."""
    other = copy(rules)
    other._makings, other._plans = makings, _Plans()
    return other


def python_rules(rules: RuleSet) -> list[str]:
    """Their names, in order of definition."""
    return list(rules._rules)


def sources_for(rules: RuleSet, inputs: Inputs | None) -> list[Source]:
    return sources_of(partial(name_of, rules, plan_of(rules).program), inputs)


def plan_of(
    rules: RuleSet, revise_within: int | None = None, facts: Sequence[Source] = ()
) -> Planned:
    """A plan is made again only once a type or a rule has been added.

    An ETALIS file does not say whether a name is an event's, so the names among `facts` count too.
    The strata of rules over triples can depend on an ontology there, and such a plan is not kept.
    """
    defined = (*rules._types.by_name.values(), *rules._rules.values(), *rules._queries.clauses)
    if rules._plans.defined != defined:
        rules._plans = _Plans(defined)
    makings, kept = rules._makings, rules._plans
    fed = type_names(facts) if makings.etalis else frozenset()
    if (revise_within, fed) in kept.plans:
        return kept.plans[revise_within, fed]
    with CollectorPause():
        program, is_general = kept.programs.get(fed), True
        if program is None:
            program = makings.added_to(program_of(rules), python_rules(rules), fed)
            if makings.sparql:
                program, is_general = makings.sparql.added_to(program, facts)
        made = Planned(
            program, plan(program, revise_within=revise_within), OutputCatalogue(rules, program)
        )
    if is_general:
        kept.programs[fed], kept.plans[revise_within, fed] = program, made
    return made


def rests_on_ontology(rules: RuleSet, planned: Planned) -> bool:
    """Whether `plan_of` read the RDF among the facts to make this."""
    return not any(planned is each for each in rules._plans.plans.values())


def network_plan(
    network: Network, facts: Sequence[Source], runtime: str = "auto", rules: Sequence[str] = ()
) -> "Plan":
    """Queries are planned on the RDF among the `facts`."""
    from fyke.analysis.plan import Plan
    from fyke.io.rdf.background import facts_of, graphs_in, is_background

    graphs = ((n, graphs_in(each, n)) for n, each in enumerate(facts) if is_background(each))
    background = [fact for number, each in graphs for fact in facts_of(each, number)]
    return Plan(network, runtime, background, rules)
