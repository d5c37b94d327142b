"""Compares two rule sets on the past that a running engine has kept. Any thread may do it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from fyke.analysis.diff import Diff, Outcome, compared
from fyke.analysis.explain.recording import Era, Recording
from fyke.analysis.explain.replay import started
from fyke.analysis.explain.revisions import revised
from fyke.ingress.catalogue import ANY_TYPE, Catalogue
from fyke.io.writers import output_types
from fyke.model.prose import listed
from fyke.model.rehearsal import rehearsal
from fyke.model.rules import Program
from fyke.model.steps import Retraction, Step
from fyke.model.times import DAWN
from fyke.model.views import GRAPH
from fyke.planner import plan
from fyke.runtime.snapshots.signature import signature_of
from fyke.session.bindings import check_bound
from fyke.session.comparing.refitting import Refitter
from fyke.session.comparing.sides import EXAMPLES, both
from fyke.session.options import Options
from fyke.session.succession import succeed


def on_recording(recording: Recording, new: Program, examples: int = EXAMPLES) -> Diff:
    """The old rules are those that the engine has now, even where it had others at the time."""
    eras, notes = revised(recording).eras, recording.notes()
    replay = partial(_replayed, recording, eras, notes)
    outcomes = both(replay, recording.program, new, eras[0].originals)
    return compared(*outcomes, examples, [*notes, *_of_unkept(eras, new)])


def try_on(recording: Recording, new: Program) -> None:
    """Raises whatever would have ended the run, had it had these rules."""
    eras = revised(recording).eras
    with rehearsal(eras[0].originals):
        _replayed(recording, eras, [], new)


def _replayed(
    recording: Recording, eras: Sequence[Era], notes: list[str], program: Program
) -> Outcome:
    check_bound(program)
    outcome, first = Outcome(), replace(eras[0], program=program)
    if first.base:
        options = Options(
            firing_limit=recording.firing_limit, match_limit=recording.match_limit, now=first.now
        )
        before, after = signature_of(eras[0].program), signature_of(program)
        base, output = succeed(first.base, before, after, plan(program), options)
        first = replace(first, base=base)
        outcome.take(output)
    runtime = started(first, recording)
    try:
        if program.facts and not first.base:
            outcome.take(runtime.apply([Step(DAWN, program.facts)]))
        for era in eras:
            refitter = Refitter(era.program, program, outcome.reject)
            outcome.take(runtime.apply(list(_steps(era, refitter, outcome))))
            notes.extend(refitter.notes)
        outcome.pending = runtime.pending().matches
        outcome.learn(program, runtime.sizes().firings)
    finally:
        runtime.close()
    return outcome


def _steps(era: Era, refitter: Refitter, outcome: Outcome) -> Iterator[Step]:
    """The facts that rule files state are no input: each side has its own."""
    stated = {(each.type, each.id) for each in era.program.facts}
    for clock, changes in era.each_step():
        own = [e for e in changes if isinstance(e, Retraction) or (e.type, e.id) not in stated]
        if own or not changes or clock > DAWN:
            outcome.read += len(own)
            yield Step(clock, list(filter(None, map(refitter.change, own))))


def _of_unkept(eras: Sequence[Era], new: Program) -> Iterator[str]:
    kept = {name for era in eras for name in Catalogue(era.program).read}
    kept |= {each.name for each in output_types(new)} | {each.type for each in new.facts}
    kinds = (new.types[name] for name in Catalogue(new).read - kept - {ANY_TYPE, GRAPH.name})
    if names := sorted(each.name for each in kinds if not (each.partial or each.schedule)):
        yield (
            f"the past has no {listed(names, 'or')}, since it keeps only what the running rules "
            "read; --store keeps every declared type"
        )
