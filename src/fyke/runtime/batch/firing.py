"""The terminal DCluster's last stage: carries out the consequences of many matches at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Array, Ints, to_values
from fyke.columns.blocks import Block
from fyke.columns.counting import counting
from fyke.model.changes import Fault, PendingCall
from fyke.model.rules import MATCH, Call, Emit, Insert, Rule
from fyke.model.types import INT, FactType, Type
from fyke.runtime.batch.causes import Cause, Causes
from fyke.runtime.batch.column import NO_INTS, Column, arrow_of, concatenated, first_errors, raised
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.facts import CAUSES, GIVEN, LISTED, START, TIME, Columns, Facts
from fyke.runtime.batch.family import Family
from fyke.runtime.batch.index import CHUNK
from fyke.runtime.batch.moments import Moments, order_by
from fyke.runtime.batch.report import Keyed, Report
from fyke.runtime.batch.tokens import EPOCH, Tokens
from fyke.runtime.batch.window import oldest_of


@dataclass(frozen=True, slots=True)
class Made:
    """What one `emit` made, or withdrew, in firing order."""

    consequence: int
    type: FactType
    steps: Moments
    columns: dict[str, Column]
    """Its fields, its id, its start, and for a partial match its causes."""


def fire(
    family: Family, matches: Tokens, report: Report, withdraw: bool = False, in_order: bool = False
) -> list[Made]:
    """Puts the changes, faults and calls in the report. A withdrawal has only changes.

    With `in_order`, the matches of each step fire in the order given. If they have an `EPOCH`, that
    is the last key of each row, and a column of what is made.
    """
    keys = _firing_keys(family, matches, in_order)
    if not in_order and (order := order_by(keys)) is not None:
        matches, keys = matches.take(order), [key.take(order) for key in keys]
    if in_order or family.rule.goals:
        keys.append(counting(0, len(matches)))
    if (epochs := matches.arrival.optional(EPOCH)) is not None:
        keys.append(epochs.values)
    # Joins can give far more matches than the batch has facts, and ids take much room to make.
    size = CHUNK if len(family.rule.patterns) > 1 else max(len(matches), 1)
    chunks = []
    for first in range(0, len(matches), size):
        stop = min(first + size, len(matches))
        some = matches if stop - first == len(matches) else matches.take(np.arange(first, stop))
        own = [key[first:stop] for key in keys]
        chunks.append(_fire(_Firing(family, some, own), family, report, withdraw))
    return [_joined(each) for each in zip(*filter(None, chunks), strict=True)]


def _fire(firing: "_Firing", family: Family, report: Report, withdraw: bool) -> list[Made]:
    if (failed := firing.failed) is not None:
        if not withdraw and len(rows := np.flatnonzero(raised(failed))):
            report.faults.append(firing.faults(rows, failed[rows].tolist()))
        firing.keep(np.flatnonzero(~raised(failed)))
    if not withdraw:
        is_one = len(family.ranks) == 1
        report.fired.append((family.ranks, len(firing.ranks)) if is_one else (firing.ranks, 1))
    made = []
    for position, consequence in enumerate(
        family.rule.consequences if len(firing.steps.time) else ()
    ):
        if isinstance(consequence, Emit) or (isinstance(consequence, Insert) and not withdraw):
            if not consequence.type.partial:
                report.blocks.append(firing.block(position, consequence.type, withdraw))
            made.append(firing.made(position, consequence.type))
        elif isinstance(consequence, Call) and not withdraw:
            report.calls.append(firing.calls(position, consequence))
    return made


def _joined(parts: Sequence[Made]) -> Made:
    """It empties the parts, so that only one column is held twice at a time."""
    if len(parts) == 1:
        return parts[0]
    steps = Moments(*map(np.concatenate, zip(*(each.steps for each in parts), strict=True)))
    columns = {}
    for name in list(parts[0].columns):
        columns[name] = concatenated([each.columns.pop(name) for each in parts])
        pa.default_memory_pool().release_unused()
    return replace(parts[0], steps=steps, columns=columns)


def _arrival(family: Family, matches: Tokens) -> Moments:
    """That of each match's newest joined event. It orders the matches of different shards."""
    events = (each.var for each in family.rule.patterns if family.types[each.var].is_event)
    newest, *others = (matches.facts[var].moments() for var in events)
    for other in others:
        later = newest.precede(other)
        if later.all():
            newest = other
        elif later.any():
            newest = Moments(*(np.where(later, *pair) for pair in zip(other, newest, strict=True)))
    return newest


def _firing_keys(family: Family, matches: Tokens, in_order: bool) -> list[Ints]:
    joined = (part for each in family.rule.patterns for part in matches.facts[each.var].moments())
    own = _arrival(family, matches) if in_order else joined
    if len(ranks := family.ranks) == 1:
        return [*matches.now(), np.full(len(matches), ranks[0]), *own]
    return [*matches.now(), ranks.take(family.members(matches)), *own]


class _Firing:
    """Evaluates all values and ids for all the matches, since an error in any one fails a match."""

    def __init__(self, family: Family, matches: Tokens, keys: list[Ints]) -> None:
        self._family, rule, size = family, family.rule, len(matches)
        self._members, self._keys = family.members(matches), keys
        self._has_epochs = matches.arrival.optional(EPOCH) is not None
        causes = Causes(
            [Cause(matches.facts[p.var], family.types[p.var]) for p in rule.patterns]
            + [
                Cause(matches.facts[var], family.types[var], matches.known[oldest_of(var)].valid)
                for var in (each.pattern.var for each in rule.windows)
            ]
        )
        self._joined = [Column(ids) for ids in causes.ids[: len(rule.patterns)]]
        made = {n: c for n, c in enumerate(rule.consequences) if isinstance(c, Emit | Insert)}
        is_output = any(not each.type.partial for each in made.values())
        self._causes = Column(causes.listed() if is_output else pa.nulls(size))
        self._carried = {
            position: Column(causes.carried(_kept_causes(rule, each)))
            for position, each in made.items()
            if each.type.partial
        }
        repeats = any(each.deadline and each.deadline.grid for each in rule.quantifiers)
        deadline: list[tuple[Column, Type]] = [(Column(self.steps.time), INT)] if repeats else []
        self._start = Column(self.steps.time if family.standing else causes.start())
        interval = {START: self._start, TIME: Column(self.steps.time)}

        self._values: dict[int, list[Column]] = {}
        self._ids: dict[int, Column] = {}
        emits_first = sorted(
            enumerate(rule.consequences), key=lambda pair: isinstance(pair[1], Call)
        )
        for position, consequence in emits_first:
            tags = family.tags[position]
            tags = tags.take(self._members, axis=0) if len(tags) > 1 else tags
            values, result = family.values[position], {}
            if isinstance(consequence, Call):
                first = next(iter(self._ids.values()), None)
                result = {GIVEN: first or Column(causes.derived_ids(tags, deadline))}
            tokens = matches.bound(MATCH, Facts(Columns(interval | result), size))
            columns = self._values[position] = [evaluate(each, tokens) for each in values]
            if isinstance(consequence, Emit | Insert):
                typed = [
                    (c, each.type) for c, each in zip(columns, consequence.type.fields, strict=True)
                ]
                self._ids[position] = Column(causes.derived_ids(tags, typed + deadline))
        errors = (each.failed for _, values in sorted(self._values.items()) for each in values)
        self.failed = first_errors(matches.failed, *errors)

    @property
    def steps(self) -> Moments:
        return Moments(*self._keys[:2])

    @property
    def ranks(self) -> Ints:
        return self._keys[2]

    def keep(self, rows: Ints) -> None:
        def some(column: Column) -> Column:
            return Column(column.values, column.valid).take(rows)

        self._members, self._keys = self._members[rows], [key[rows] for key in self._keys]
        self._joined, self._causes = list(map(some, self._joined)), some(self._causes)
        self._start = some(self._start)
        self._values = {at: list(map(some, values)) for at, values in self._values.items()}
        self._ids = {at: some(ids) for at, ids in self._ids.items()}
        self._carried = {at: some(causes) for at, causes in self._carried.items()}

    def made(self, position: int, kind: FactType) -> Made:
        fields = {f.name: c for f, c in zip(kind.fields, self._values[position], strict=True)}
        columns = fields | {GIVEN: self._ids[position], START: self._start}
        if self._has_epochs:
            columns[EPOCH] = Column(self._keys[-1])
        if kind.partial:
            columns[CAUSES] = self._carried[position]
        elif kind.declared and not (kind.is_event or self._family.standing):
            columns[LISTED] = self._causes
        return Made(position, kind, self.steps, columns)

    def block(self, position: int, kind: FactType, withdrawn: bool) -> Keyed[Block]:
        size = len(self._members)
        if self._family.standing:
            start = end = pa.nulls(size, pa.int64())
        else:
            start, end = arrow_of(self._start.values), arrow_of(self.steps.time)
        values = zip(kind.fields, self._values[position], strict=True)
        block = Block(
            NO_INTS,
            np.full(size, withdrawn),
            self._family.origins[position],
            self._members,
            self._ids[position].values,
            start,
            end,
            self._causes.values,
            {each.name: column.to_arrow(each.type) for each, column in values},
        )
        return Keyed(self._keys, position, block, withdrawn)

    def faults(self, rows: Ints, messages: list[str]) -> Keyed[list[Fault]]:
        facts = _tuples([ids.take(rows).values for ids in self._joined])
        names = map(self._family.names.__getitem__, self._members[rows].tolist())
        return Keyed([key[rows] for key in self._keys], 0, list(map(Fault, names, messages, facts)))

    def calls(self, position: int, call: Call) -> Keyed[list[PendingCall]]:
        typed = zip(self._values[position], call.values, strict=True)
        columns = [to_values(column.to_arrow(each.type), each.type) for column, each in typed]
        arguments = zip(*columns, strict=True) if columns else [()] * len(self._members)
        names, functions = self._family.names, self._family.functions[position]
        facts = _tuples([ids.values for ids in self._joined])
        each = zip(self._members.tolist(), arguments, facts, strict=True)
        calls = [PendingCall(names[n], functions[n], values, ids) for n, values, ids in each]
        return Keyed(self._keys, position, calls)


def _kept_causes(rule: Rule, made: Emit | Insert) -> Sequence[int]:
    """Their numbers among the joined variables, and then the windows."""
    if isinstance(made, Insert) or made.causes is None:
        return range(len(rule.patterns) + len(rule.windows))
    return [number for number, each in enumerate(rule.patterns) if each.var in made.causes]


def _tuples(columns: list[Array]) -> list[tuple[str, ...]]:
    return list(zip(*(each.to_pylist() for each in columns), strict=True))
