"""Puts drafts in stream order, with echoes, retractions and moves of the clock among them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from fyke.analysis.verify.inputs.drafts import Draft, Drafter
from fyke.model.steps import Fact, Retraction, Step
from fyke.model.times import DAWN
from fyke.model.views import GRAPH, PACKET


class Input(NamedTuple):
    facts: tuple[Fact, ...]
    """The reference facts."""
    steps: tuple[Step, ...]
    """Each has at most one change."""

    def own_steps(self) -> list[Step]:
        return [Step(DAWN, self.facts), *self.steps]


def as_read(facts: Iterable[Fact], steps: Iterable[Step]) -> Input:
    """What ingress would make of them: only events and clock lines move the clock, a redelivered
    event is dropped, and so is the retraction of an event that is not there."""
    clock, seen, live, kept = DAWN, set(), set(), []
    for step in steps:
        change = step.changes[0] if step.changes else None
        if change is None and step.clock <= clock:
            continue
        if isinstance(change, Fact) and change.end is not None:
            if (change.id, change.end) in seen:
                continue
            seen.add((change.id, change.end))
            live.add((change.id, change.end))
        elif change and change.end is not None:
            if (change.id, change.end) not in live:
                continue
            live.remove((change.id, change.end))
        if change is None or (isinstance(change, Fact) and change.end is not None):
            clock = step.clock
        kept.append(Step(clock, step.changes))
    return Input(tuple(facts), tuple(kept))


def assemble(
    drafts: Sequence[Draft], drafter: Drafter, most: int, revise_within: int | None = None
) -> Input:
    """At most so many steps, the last of which passes the deadlines."""
    rng = drafter.rng
    echoes = [_echo(each, drafter) for each in drafts if drafter.slip() or drafter.slip()]
    facts, timed = [], list[tuple[int, int, Fact | Retraction | None]]()
    for number, draft in enumerate(sorted([*drafts, *echoes], key=lambda e: (e.end, e.tie)), 1):
        fact = draft.fact(f"{'e' if draft.kind.is_event else 'f'}{number}")
        if draft.kind is GRAPH or not (draft.kind.is_event or rng.random() < 3 * drafter.slips):
            facts.append(fact)
        else:
            timed.append((draft.end, number, fact))
        later = draft.end + rng.choice([0, drafter.bound() // 2, drafter.bound()])
        if draft.kind is not GRAPH and drafter.slip():
            if not draft.kind.is_event or draft.kind is PACKET:
                timed.append((later, number + rng.randrange(3), Retraction(fact.id, fact.type)))
            elif revise_within is not None:
                at = min(later, draft.end + revise_within)
                timed.append((at, number + 3, Retraction(fact.id, fact.type, end=fact.end)))
        if drafter.slip():
            timed.append((draft.end + drafter.bound() + rng.choice([0, 1]), number, None))
    timed.sort(key=lambda each: each[:2])
    steps = [Step(at, (change,) if change else ()) for at, _, change in timed[: most - 1]]
    clocks = [each.clock for each in steps] or [drafter.origin]
    end = min(
        clocks[-1] + max(drafter.bounds, default=drafter.bound()), clocks[0] + drafter.palette.reach
    )
    steps = [*(each for each in steps if each.clock <= end), Step(end + 1)]
    return as_read(facts, steps)


def _echo(draft: Draft, drafter: Drafter) -> Draft:
    """The same again: at once, or a time bound later, or just past that; perhaps with a change."""
    rng, grain = drafter.rng, draft.grain
    later = rng.choice([0, drafter.bound() // 8, drafter.bound(), drafter.bound() + 1])
    later += -later % grain
    echo = replace(
        draft, values=dict(draft.values), start=draft.start + later, end=draft.end + later
    )
    if draft.kind.fields and draft.kind not in (PACKET, GRAPH) and rng.random() < 0.5:
        field = rng.choice(draft.kind.fields)
        echo.set(field.name, drafter.value(draft.kind, field), rng)
    return echo
