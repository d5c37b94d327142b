"""Answers `why` and `why_not`: replays a recording, and asks each kind of rule in turn."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from heapq import nlargest
from itertools import chain

from fyke.analysis.explain.answers import Miss, Reason, RulePlace, WhyNot
from fyke.analysis.explain.recording import Recording
from fyke.analysis.explain.replay import Replay, started
from fyke.analysis.explain.revisions import until
from fyke.analysis.explain.silence import silenced
from fyke.analysis.explain.trees import Tree, shown_row
from fyke.analysis.explain.where import Where
from fyke.analysis.explain.words import id_text, time_text
from fyke.model.errors import RunError, UsageError, suggestion
from fyke.model.garbage import CollectorPause
from fyke.model.prose import counted, listed
from fyke.model.rehearsal import rehearsal
from fyke.model.steps import Fact, Step, is_revision


def why(recording: Recording, id: str) -> Reason:
    """Raises UsageError unless this is the id, or the start of only one id, of a fact."""
    if not isinstance(id, str) or not id:
        raise UsageError(f"why takes the id of a result, or the start of one, not {id!r}")
    near: list[str] = []
    named: list[str] = []
    with _quietly():
        each: Recording | None = recording
        while each:
            replay = Replay(each)
            if found := _found(replay, id) or _revised_away(each, id):
                return replace(found, note=_joined([found.note, *replay.notes]))
            named = named or _results_named(replay, id)
            near, each = near or _nearest(id, _ids(replay)), each.earlier()
    hint = f"the nearest are {listed(near)}" if near else "there are none"
    hint = f"the newest results of that name have {listed(named)}" if named else hint
    notes = [f"\nnote: {note}" for note in recording.notes()]
    raise UsageError(
        f"no result or input has an id that starts with {id!r}; {hint}{''.join(notes)}"
    )


def why_not(recording: Recording, rule: str, where: Mapping[str, object]) -> WhyNot:
    """`rule` is a rule's name, or that of a type which rules make. Raises UsageError."""
    with _quietly():
        replay = Replay(recording)
        asked = [(e, rule) for e in replay.explainers if rule in e.names()]
        makers = [(e, name) for e in replay.explainers for name in e.makers(rule)]
        if not asked or asked[0] in makers:  # ETALIS names each rule of a head after that head.
            asked = makers
        if not asked:
            names = (name for each in replay.explainers for name in each.names())
            raise UsageError(f"there is no rule {rule!r}; {suggestion(rule, names)}")
        answers = [each.why_not(name, Where(where)) for each, name in asked]
    misses = (
        replace(miss, rule=miss.rule or each.rule) if each.rule != rule else miss
        for each in answers
        for miss in each.misses
    )
    notes = [*(each.note for each in answers), *_rejected(recording), *replay.notes]
    results = tuple(result for each in answers for result in each.results)
    firings = sum(each.firings for each in answers)
    return WhyNot(rule, answers[0].where, firings, _told_once(misses), results, _joined(notes))


def _told_once(misses: Iterable[Miss]) -> tuple[Miss, ...]:
    """One that says what a nearer one says, of a lack or of some of its facts, is only counted."""
    kept: list[Miss] = []
    for miss in misses:
        for at, other in enumerate(kept):
            if _wording(other) == _wording(miss) and (
                miss.kind == "missing" or _shown(other) & _shown(miss)
            ):
                kept[at] = replace(other, similar=other.similar + miss.similar + 1)
                break
        else:
            kept.append(miss)
    return tuple(kept)


def _wording(miss: Miss) -> list[tuple[str | None, str, int | None]]:
    parts = (*miss.walk(), *miss.also)
    return [(e.rule, e.text, e.condition.line if e.condition else None) for e in parts]


def _shown(miss: Miss) -> set[str]:
    return {each.id for fact in miss.facts for each in fact.walk() if each.id}


@contextmanager
def _quietly() -> Iterator[None]:
    with silenced(), CollectorPause():
        yield


def _found(replay: Replay, prefix: str) -> Reason | None:
    ids = {each for each in _ids(replay) if each.startswith(prefix)}
    if not ids:
        return None
    id, tree = _only(prefix, ids), Tree(replay)
    if made := tree.made(id):
        return made
    if results := replay.journal.results.get(id):
        row = results[-1].row
        note = f"it was made before the past begins, from {', '.join(row.causes) or 'no fact'}"
        return replace(shown_row(row), rule=RulePlace(row.rule), note=note)
    fact = next(e.fact for e in reversed(replay.journal.changes) if e.fact.id == id)
    return replace(tree.leaf(fact), note="no rule made it in the past; it is taken as given")


def _results_named(replay: Replay, name: str) -> list[str]:
    """A few of their ids, for one who has given a rule's or a type's name in the place of one."""
    rows = (each[-1].row for each in replay.journal.results.values() if each)
    return [id_text(row.id) for row in rows if name in (row.rule, row.type.name)][-3:]


def _ids(replay: Replay) -> Iterable[str]:
    own = (each for each in replay.journal.facts.values() if each)
    facts = (each for each in own if not (each[0].kind.partial or each[0].kind.schedule))
    others = (id for each in replay.explainers for id in each.ids())
    return chain(replay.journal.results, (k.fact.id for each in facts for k in each), others)


def _only(prefix: str, ids: set[str]) -> str:
    if prefix in ids or len(ids) == 1:
        return prefix if prefix in ids else min(ids)
    some = ", ".join(sorted(ids)[:5]) + ", ..." * (len(ids) > 5)
    raise UsageError(f"{len(ids):,} ids start with {prefix!r}; give more of one: {some}")


def _nearest(id: str, ids: Iterable[str]) -> list[str]:
    """Ids are too many for a general measure of likeness, and a typo leaves most in place."""

    def likeness(other: str) -> tuple[int, int]:
        return sum(map(str.__eq__, id, other)), -abs(len(other) - len(id))

    return list(map(id_text, nlargest(3, dict.fromkeys(ids), key=likeness)))


def _revised_away(recording: Recording, prefix: str) -> Reason | None:
    """A result that a revision withdrew is explained by the history before that revision."""
    era = recording.eras[-1]
    if recording.revise_within is None:
        return None
    withdrawn: dict[str, tuple[int, Step]] = {}
    with rehearsal(era.originals), suppress(RunError):
        runtime = started(era, recording, revise_within=recording.revise_within)
        for number, step in enumerate(era.each_step()):
            for row in runtime.apply([step]).rows():
                if row.op == "-" and row.id.startswith(prefix):
                    withdrawn[row.id] = number, step
    if not withdrawn:
        return None
    number, step = withdrawn[id := _only(prefix, set(withdrawn))]
    found = _found(Replay(until(recording, number)), id)
    revisions = (each for each in step.changes if is_revision(each, step.clock))
    deeds = [
        f"{e.type} {id_text(e.id)} {'was added' if isinstance(e, Fact) else 'was retracted'}"
        for e in revisions
    ]
    fate = f"withdrawn at {time_text(step.clock)}" + (
        f", when {listed(deeds[:4])}" if deeds else ""
    )
    return found and replace(found, withdrawn=fate)


def _rejected(recording: Recording) -> Iterator[str]:
    """These were never facts, so no miss can show them."""
    unread = ("invalid", "unauthorized", "future", "late")
    own = [r for r, fact in recording.rejects if r.reason in unread and fact is None]
    if own:
        last = own[-1]
        yield (
            f"the rules never saw {counted(len(own), 'rejected record')}, such as "
            f"{last.source}:{last.position} ({last.reason}): {last.message}"
        )


def _joined(notes: Sequence[str | None]) -> str | None:
    return "\n".join(dict.fromkeys(filter(None, notes))) or None
