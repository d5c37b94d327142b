"""Gives a stored range to an engine, at full speed or paced. No `call` is made."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from time import monotonic, sleep
from typing import TYPE_CHECKING

from fyke.ingress import Progress, Source, Steps
from fyke.ingress.catalogue import ANY_TYPE, Catalogue
from fyke.io.rdf.background import Background
from fyke.io.writers import Changes, output_types
from fyke.model.errors import UsageError
from fyke.model.rules import Program
from fyke.model.steps import Step
from fyke.model.times import DAWN, format_duration
from fyke.model.views import GRAPH
from fyke.network.nodes import Network
from fyke.session.engine import Engine
from fyke.session.options import Options
from fyke.session.ruleset import RuleSet, makings_of, plan_of
from fyke.store.urls import check_drivers

if TYPE_CHECKING:
    from fyke.store.replay import StoredRange

_LONGEST_SLEEP = 60.0


@contextmanager
def opened(
    url: str, run: str | None, start: int | None, stop: int | None
) -> Iterator["StoredRange"]:
    if start is not None and stop is not None and stop < start:
        raise UsageError("--to is before --from; change one of them")
    check_drivers(url)
    from fyke.store.database import Database
    from fyke.store.replay import StoredRange

    with closing(Database(url, writing=False)) as database:
        yield StoredRange(database, run, start, stop)


def prepared(rules: RuleSet, options: Options, stored: "StoredRange") -> tuple[Network, Options]:
    """The plan, and the options of the stored run where they bear on the output."""
    needed = stored.horizon()
    horizon = needed if options.revise_within is None else options.revise_within
    if horizon is not None and needed is not None and horizon < needed:
        raise UsageError(
            f"the range has revisions that were made within {format_duration(needed)}; leave out "
            "--revise-within, or give at least that"
        )
    sparql = makings_of(rules).sparql
    has_strata = sparql and sparql.entail and sparql.rule_files
    ontology = [Source(Background({None: stored.default_graph()}))] if has_strata else []
    now = stored.now if options.now is None else options.now
    options = replace(options, store=None, revise_within=horizon, now=now)
    return plan_of(rules, horizon, ontology).network, options


def replayed(
    stored: "StoredRange",
    engine: Engine,
    program: Program,
    *,
    size: int,
    drain: bool,
    speed: float | None = None,
    progress: Callable[[Progress], object] = lambda now: None,
    rest: Callable[[], object] = lambda: None,
) -> Iterator[Changes]:
    """The output, a batch at a time. `rest` is called after each, and so before any wait."""
    from fyke.store.facts import Facts

    facts = Facts(Catalogue(program), engine.ingress.counts)

    def all_steps() -> Iterator[Steps]:
        if program.facts:
            yield [Step(DAWN, program.facts)]
        found = stored.steps(facts, size, lambda: engine.runtime.on_columns and speed is None)
        yield from found if speed is None else _paced(found, speed, engine.runtime.next_timer)
        if drain:
            yield from engine.past_last_timer()

    for steps in all_steps():
        output, failure = engine.apply(steps)
        yield output.changes
        if failure:
            raise failure
        progress(Progress("replaying", min(facts.counts.read, len(stored)), len(stored), "rows"))
        rest()
    own = {each.name for each in output_types(program)} | {each.type for each in program.facts}
    kinds = (program.types[name] for name in facts.catalogue.read - own - {ANY_TYPE, GRAPH.name})
    facts.tell_of_unseen({k.name for k in kinds if not (k.partial or k.schedule or k.open)})


def _paced(
    deliveries: Iterable[Steps], speed: float, next_timer: Callable[[], int | None]
) -> Iterator[Steps]:
    """Each step when its time has come. Timers that fall between two run on time too."""
    started, first = 0.0, DAWN

    def left(clock: int) -> float:
        return started + (clock - first) / 1e6 / speed - monotonic()

    def wait(clock: int) -> None:
        while (seconds := left(clock)) > 0:
            sleep(min(seconds, _LONGEST_SLEEP))

    for steps in deliveries:
        due: list[Step] = []
        for step in steps if isinstance(steps, Sequence) else steps.steps():
            if first == DAWN:
                started, first = monotonic(), step.clock
            elif left(step.clock) > 0:
                if due:
                    yield due
                due = []
                while (timer := next_timer()) is not None and timer + 1 < step.clock:
                    wait(timer + 1)
                    yield [Step(timer + 1)]
                wait(step.clock)
            due.append(step)
        yield due
