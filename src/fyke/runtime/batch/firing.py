"""The terminal DCluster's last stage: carries out the consequences of many matches at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from fyke.columns.arrays import Ints, to_values
from fyke.columns.blocks import Block
from fyke.columns.counting import counting
from fyke.model.changes import Fault, PendingCall
from fyke.model.rules import MATCH, Call, Emit, Insert, Rule
from fyke.model.types import INT, FactType, Type
from fyke.runtime.batch.causes import Cause, Causes
from fyke.runtime.batch.column import (
    NO_INTS,
    Column,
    arrow_of,
    concatenated,
    first_errors,
    picked,
    raised,
)
from fyke.runtime.batch.evaluation import evaluate
from fyke.runtime.batch.facts import CAUSES, GIVEN, LISTED, START, TIE, TIME, Columns, Facts
from fyke.runtime.batch.family import Family
from fyke.runtime.batch.index import CHUNK
from fyke.runtime.batch.moments import Moments, order_by
from fyke.runtime.batch.report import Keyed, Report
from fyke.runtime.batch.tokens import EPOCH, Tokens
from fyke.runtime.batch.window import oldest_of

_MICROS, _MAKING = pa.int64(), (Emit, Insert)


@dataclass(slots=True)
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
    if (size := len(matches)) <= CHUNK or len(family.rule.patterns) == 1:
        return _fire(_Firing(family, matches, keys), family, report, withdraw) if size else []
    chunks = []
    for first in range(0, size, CHUNK):
        some = matches.take(np.arange(first, min(first + CHUNK, size)))
        own = [key[first : first + CHUNK] for key in keys]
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
    ranks, keys = family.ranks, [*matches.now()]
    keys.append(
        ranks.take(family.members(matches)) if len(ranks) > 1 else ranks.repeat(len(keys[0]))
    )
    if in_order:
        return [*keys, *_arrival(family, matches)]
    for each in family.rule.patterns:
        facts = matches.facts[each.var]
        keys += facts.ints(TIME), facts.ints(TIE)
    return keys


class _Firing:
    """Evaluates all values and ids for all the matches, since an error in any one fails a match."""

    def __init__(self, family: Family, matches: Tokens, keys: list[Ints]) -> None:
        self._family, rule, size = family, family.rule, len(matches)
        self._members, self._keys = family.members(matches), keys
        self.steps = Moments(keys[0], keys[1])
        self._has_epochs = matches.arrival.optional(EPOCH) is not None
        listed = [Cause(matches.facts[p.var], family.types[p.var]) for p in rule.patterns]
        for window in rule.windows:
            var = window.pattern.var
            valid = matches.known[oldest_of(var)].valid
            listed.append(Cause(matches.facts[var], family.types[var], valid))
        causes, end = Causes(listed), Column(keys[0])
        self._ids_of, self._rows = causes.ids, counting(0, size)
        self._start = end if family.standing else Column(causes.start())
        interval = {START: self._start, TIME: end}
        repeats = rule.quantifiers and any(e.deadline and e.deadline.grid for e in rule.quantifiers)
        deadline: list[tuple[Column, Type]] = [(end, INT)] if repeats else []

        def evaluated(position: int, result: dict[str, Column]) -> list[Column]:
            tokens = matches.bound(MATCH, Facts(Columns(result), size))
            return [evaluate(each, tokens) for each in family.values[position]]

        def ids(position: int, typed: list[tuple[Column, Type]]) -> Column:
            tags = family.tags[position]
            tags = tags.take(self._members, axis=0) if len(tags) > 1 else tags
            return Column(causes.derived_ids(tags, typed + deadline))

        self._values: dict[int, list[Column]] = {}
        self._ids: dict[int, Column] = {}
        self._carried: dict[int, Column] = {}
        for position, made in enumerate(rule.consequences):
            if isinstance(made, _MAKING):
                columns = self._values[position] = evaluated(position, interval)
                kinds = [each.type for each in made.type.fields]
                self._ids[position] = ids(position, list(zip(columns, kinds, strict=True)))
                if made.type.partial:
                    self._carried[position] = Column(causes.carried(_kept_causes(rule, made)))
        is_output = len(self._carried) < len(self._ids)
        self._causes = Column(causes.listed() if is_output else pa.nulls(size))
        self.failed = matches.failed
        for position in range(len(rule.consequences)):
            if position not in self._ids:  # A call reads the id of the rule's first result.
                result = next(iter(self._ids.values()), None) or ids(position, [])
                self._values[position] = evaluated(position, interval | {GIVEN: result})
            for each in self._values[position]:
                if each.failed is not None:
                    self.failed = first_errors(self.failed, each.failed)

    @property
    def ranks(self) -> Ints:
        return self._keys[2]

    def keep(self, rows: Ints) -> None:
        def some(column: Column) -> Column:
            return Column(column.values, column.valid).take(rows)

        self._members, self._keys = self._members[rows], [key[rows] for key in self._keys]
        self.steps = Moments(*self._keys[:2])
        self._rows, self._causes, self._start = rows, some(self._causes), some(self._start)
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
            start = end = pa.nulls(size, _MICROS)
        else:
            start = arrow_of(self._start.values, None, _MICROS)
            end = arrow_of(self.steps.time, None, _MICROS)
        values = zip(kind.fields, self._values[position], strict=True)
        block = Block(
            NO_INTS,
            (np.ones if withdrawn else np.zeros)(size, np.bool_),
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
        facts = self._joined(self._rows[rows])
        names = map(self._family.names.__getitem__, self._members[rows].tolist())
        return Keyed([key[rows] for key in self._keys], 0, list(map(Fault, names, messages, facts)))

    def calls(self, position: int, call: Call) -> Keyed[list[PendingCall]]:
        typed = zip(self._values[position], call.values, strict=True)
        columns = [to_values(column.to_arrow(each.type), each.type) for column, each in typed]
        arguments = zip(*columns, strict=True) if columns else [()] * len(self._members)
        names, functions = self._family.names, self._family.functions[position]
        facts = self._joined(self._rows)
        each = zip(self._members.tolist(), arguments, facts, strict=True)
        calls = [PendingCall(names[n], functions[n], values, ids) for n, values, ids in each]
        return Keyed(self._keys, position, calls)

    def _joined(self, rows: Ints) -> list[tuple[str, ...]]:
        """The ids of the joined facts, for those of the matches that were first given."""
        ids = map(self._ids_of, range(len(self._family.rule.patterns)))
        return list(zip(*(picked(each, rows).to_pylist() for each in ids), strict=True))


def _kept_causes(rule: Rule, made: Emit | Insert) -> Sequence[int]:
    """Their numbers among the joined variables, and then the windows."""
    if isinstance(made, Insert) or made.causes is None:
        return range(len(rule.patterns) + len(rule.windows))
    return [number for number, each in enumerate(rule.patterns) if each.var in made.causes]
