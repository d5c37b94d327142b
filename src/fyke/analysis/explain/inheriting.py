"""Fills a journal with the facts of the snapshot that a replay starts from.

A fact that the journal already has, from before a change of rules, keeps its place and its causes.
"""

from collections.abc import Iterator
from typing import Any

from fyke.analysis.explain.journal import Firing, Journal, Known, Result, identity
from fyke.model.changes import ChangeRow
from fyke.model.rules import Emit, Program
from fyke.model.steps import Fact
from fyke.runtime.rete.entries import Composite
from fyke.runtime.snapshots import contents as c
from fyke.runtime.snapshots.contents import Facts, Moment, Snapshot
from fyke.runtime.snapshots.rows import column_in, moment_in, moments_in, values_in


def inherit(journal: Journal, snapshot: Snapshot, program: Program) -> None:
    _reshape(journal, program)
    earlier = {
        identity(each.fact): each
        for own in journal.facts.values()
        for each in own
        if each.order not in journal.gone
    }
    tables = (each for each in (*snapshot.plain, *snapshot.events) if each.type.declared)
    held = {moment: (fact, own.type) for own in tables for moment, fact in _facts(own)}
    by_moment: dict[Moment, Known] = {}
    for moment, (fact, kind) in sorted(held.items(), key=lambda each: each[0]):
        known = earlier.pop(identity(fact), None)
        if known is None:
            known = journal.add(fact, kind, -1, max([moment[0], *journal.clocks[-1:]]))
        by_moment[moment] = journal.restored[identity(fact)] = known
    for known in earlier.values():
        if not known.kind.is_event:
            journal.remove(known, -1, snapshot.clock)
    standing = {id for each in snapshot.plain for id in _results(journal, each, program, by_moment)}
    for id in journal.results.keys() - standing:
        for result in journal.results[id]:
            if result.row.end is None and result.withdrawn is None and not _stays(result):
                result.withdrawn = journal.moment


def _reshape(journal: Journal, program: Program) -> None:
    """The facts of a type whose fields have changed are read from the snapshot anew."""
    for name, own in journal.facts.items():
        if own and name in program.types and own[-1].kind.fields != program.types[name].fields:
            own.clear()


def _stays(result: Result) -> bool:
    """An inserted result of an undeclared type is in no snapshot, and is never withdrawn."""
    made = result.firing.rule.consequences if result.firing else ()
    return not any(isinstance(each, Emit) and each.type == result.row.type for each in made)


def _facts(facts: Facts) -> Iterator[tuple[Moment, Fact]]:
    kind, rows, _ = facts
    columns = [column_in(rows, name) for name in (c.ID, c.START, c.PARTS)]
    columns += column_in(rows, c.VERSION, 0), moments_in(rows), [*values_in(rows, kind.fields)]
    for id, start, parts, version, moment, values in zip(*columns, strict=True):
        first, last = (start, moment[0]) if kind.is_event else (None, None)
        if parts:
            listed = tuple((0, each["ids"], each["time"]) for each in parts)
            yield moment, Composite(kind.name, id, values, first, last, listed=listed)
        else:
            yield moment, Fact(kind.name, id, values, first, last, version)


def _results(
    journal: Journal, facts: Facts, program: Program, known: dict[Moment, Known]
) -> Iterator[str]:
    """Gives their ids. A match whose facts are all still there explains its result."""
    kind, rows, maker = facts
    if maker is None:
        return
    rule = next((r for r in program.rules if c.name_of(r) == (maker.rule, maker.branch)), None)
    names = (c.ID, c.START, c.END, c.CAUSES, c.MATCH)
    columns: list[Any] = [column_in(rows, each) for each in names]
    columns += moments_in(rows), values_in(rows, kind.fields)
    for id, start, end, causes, match, moment, values in zip(*columns, strict=True):
        yield id
        if any(each.withdrawn is None for each in journal.results.get(id, ())):
            continue
        row = ChangeRow("+", kind, id, maker.rule, start, end, tuple(causes), values)
        journal.results.setdefault(id, []).append(result := Result(row, None))
        joined = [known[at] for at in map(moment_in, match) if at in known]
        if rule and end is None and len(joined) == len(rule.patterns):
            result.firing = Firing(program, rule, joined, (), journal.moment, moment[0])
            result.firing.results.append(result)
            journal.turns[rule.name].append(result.firing)
            if kind.declared:
                journal.makers[known[moment].fact] = result.firing
