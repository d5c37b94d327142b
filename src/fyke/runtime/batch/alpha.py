"""The alpha DClusters of one type, answered together by a predicate index.

Alpha nodes that differ only in their constants form a *group*. Its constants are a small table,
which is searched by hashing the equalities and bisecting one threshold. So a thousand such nodes
cost about as much as one. Many that differ in a pattern, or in a list of choices, are probed.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fyke.columns.arrays import Ints
from fyke.model import types as t
from fyke.model.expressions import Apply, Attr, Const, Expr
from fyke.model.functions import can_fail
from fyke.model.values import is_missing
from fyke.network.nodes import SELF
from fyke.runtime.batch.column import FLAT, NO_INTS, NO_MASK, Column, column_from
from fyke.runtime.batch.evaluation import evaluate, evaluate_key, sift
from fyke.runtime.batch.facts import Columns, Facts
from fyke.runtime.batch.index import Ranges
from fyke.runtime.batch.kernels.sifting import EQUAL, GREATER, LESS, keep_passing
from fyke.runtime.batch.kernels.slabs import expand, find_ranges
from fyke.runtime.batch.key_table import KeyTable, dense_codes
from fyke.runtime.batch.keys import keys_of
from fyke.runtime.batch.sums import running_count
from fyke.runtime.batch.tokens import Tokens, tokens_of
from fyke.runtime.probes import Finder, Probe, probe_of

_GROUP_FROM = 4
_PROBED_FROM = 32
"""A probe is Python for each distinct value, which costs about as much as so many nodes."""
_HASHED = 3
_BISECTED = {*FLAT, t.ANY}
_NODE = "@node"
_THRESHOLDS: dict[str, Literal["left", "right"]] = {
    "lt": "right",
    "le": "left",
    "gt": "left",
    "ge": "right",
}
"""The side on which a value is put among equal thresholds, so that the passing ones lie apart."""
_WHOLE = (t.INT, t.TIMESTAMP, t.DURATION)
_OUTCOMES = {
    "eq": EQUAL,
    "ne": LESS | GREATER,
    "lt": LESS,
    "le": LESS | EQUAL,
    "gt": GREATER,
    "ge": GREATER | EQUAL,
}

_Tests = tuple[Expr, ...]
_FieldTest = tuple[str, Ints, int]
"""A field of whole numbers, each node's constant, and the outcomes that pass."""


class Comparison(NamedTuple):
    """A test, less its constant."""

    function: str
    subject: Expr


class Hits(NamedTuple):
    """Pairs of a fact and a node of a group, in the order of the facts."""

    rows: Ints
    nodes: Ints
    """Positions in `Group.ids`."""


class AlphaIndex:
    def __init__(self, alphas: Mapping[int, _Tests]) -> None:
        self.groups = [
            Group(*shape, nodes)
            for shape, nodes in _by_shape(alphas).items()
            if len(nodes) >= _GROUP_FROM
        ]
        grouped = {id for group in self.groups for id in group.ids}
        self.groups += _probed({id: tests for id, tests in alphas.items() if id not in grouped})
        grouped = {id for group in self.groups for id in group.ids}
        numbers: dict[_Tests, int] = {(): 0}
        self._steps: list[tuple[int, Expr]] = []
        """For each list of tests but the empty one: the number of that before it, and its last."""
        self._singles: dict[int, int] = {}
        for id, tests in alphas.items():
            if id not in grouped:
                for count, test in enumerate(tests):
                    if tests[: count + 1] not in numbers:
                        numbers[tests[: count + 1]] = len(numbers)
                        self._steps.append((numbers[tests[:count]], test))
                self._singles[id] = numbers[tests]

    def singles(self, facts: Facts) -> Iterator[tuple[int, Facts]]:
        """The facts that pass each node of no group. Nodes share the tests that they start with."""
        passed = [facts]
        for before, test in self._steps:
            passed.append(sift([test], tokens_of(SELF, passed[before]))[0].facts[SELF])
        return ((id, passed[number]) for id, number in self._singles.items() if passed[number])


def _by_shape(
    alphas: Mapping[int, _Tests],
) -> dict[tuple[_Tests, tuple[Comparison, ...]], dict[int, list[Const]]]:
    by_shape: dict[tuple[_Tests, tuple[Comparison, ...]], dict[int, list[Const]]]
    by_shape = defaultdict(dict)
    for id, tests in alphas.items():
        lifted = [pair for test in tests if (pair := _lifted(test))]
        lifted.sort(key=lambda pair: (pair[0].function, repr(pair[0].subject)))
        shape = tuple(t for t in tests if not _lifted(t)), tuple(c for c, _ in lifted)
        by_shape[shape][id] = [constant for _, constant in lifted]
    return by_shape


def _probed(alphas: Mapping[int, _Tests]) -> Iterator["Group"]:
    """Each node is probed by the test that fewest others have."""
    counts = Counter(chain.from_iterable(alphas.values()))
    rests: dict[Probe, dict[int, _Tests]] = defaultdict(dict)
    sought: dict[int, Hashable] = {}
    for id, tests in alphas.items():
        for test in sorted(tests, key=counts.__getitem__):
            if found := probe_of(test):
                probe, sought[id] = found
                rests[probe][id] = tuple(each for each in tests if each != test)
                break
    for probe, own in rests.items():
        for shape, nodes in _by_shape(own).items():
            if len(nodes) >= _PROBED_FROM:
                yield Group(*shape, nodes, (probe, [sought[id] for id in nodes]))


def _lifted(test: Expr) -> tuple[Comparison, Const] | None:
    match test:
        case Apply(
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" as function, (subject, Const() as value)
        ):
            simple = isinstance(value.type, t.Scalar) and (
                value.type is not t.ANY
                or function not in _THRESHOLDS
                or type(value.value) in (int, float)
            )
            if simple and subject.type is value.type and not is_missing(value.value):
                return None if can_fail(subject) else (Comparison(function, subject), value)
    return None


class Group:
    def __init__(
        self,
        shared: _Tests,
        comparisons: Sequence[Comparison],
        nodes: Mapping[int, list[Const]],
        probed: tuple[Probe, list[Hashable]] | None = None,
    ) -> None:
        """If they are `probed`, each node for what it seeks, that takes the place of hashing."""
        self.ids = list(nodes)
        constants = [[each[n].value for each in nodes.values()] for n in range(len(comparisons))]
        columns = [
            column_from(v, c.subject.type) for v, c in zip(constants, comparisons, strict=True)
        ]
        self._constants = Columns({str(n): column for n, column in enumerate(columns)})
        equal = [n for n, each in enumerate(comparisons) if each.function == "eq" and not probed]
        equal = _telling(
            equal, [(c, each.subject.type) for c, each in zip(columns, comparisons, strict=True)]
        )
        ordered = [n for n, each in enumerate(comparisons) if each.function in _THRESHOLDS]
        bisected = next((n for n in ordered if comparisons[n].subject.type in _BISECTED), None)
        # Numbers of `any` type are bisected as floats, which only narrows them down.
        rough = bisected is not None and comparisons[bisected].subject.type is t.ANY

        # What fails the weakest threshold of all fails every node, and need not be hashed.
        weakest = [
            (min if comparisons[n].function[0] == "g" else max)(constants[n]) for n in ordered
        ]
        self._first = (
            *(
                _test(comparisons[n], Const(value, comparisons[n].subject.type))
                for n, value in zip(ordered, weakest, strict=True)
            ),
            *shared,
        )
        self._in_place: list[_FieldTest] = []
        self._last: list[Expr] = []
        for n, (function, subject) in enumerate(comparisons):
            if n in equal or (n == bisected and not rough):
                continue
            if isinstance(subject, Attr) and subject.type in _WHOLE:
                self._in_place.append((subject.name, columns[n].values, _OUTCOMES[function]))
            else:
                self._last.append(_test(comparisons[n], Attr(_NODE, str(n), subject.type)))

        self._key, self._table = [comparisons[n].subject for n in equal], KeyTable()
        buckets = np.zeros(len(nodes), np.int64)
        if equal:
            parts = [(columns[n], comparisons[n].subject.type) for n in equal]
            buckets = self._table.codes(keys_of(parts), add=True)
        self._probe = probed and (probed[0].subject, probed[0].finder(probed[1]))
        if probed:
            buckets = np.arange(len(nodes))
        is_int = len(equal) == 1 and self._key[0].type is t.INT
        self._dense = dense_codes(columns[equal[0]].values, buckets) if is_int else None
        self._threshold = None if bisected is None else comparisons[bisected]
        limits = np.zeros(len(nodes)) if bisected is None else columns[bisected].values
        if bisected is not None and rough:
            function, subject = comparisons[bisected]
            self._threshold = Comparison(function[0] + "e", Apply("cast", (subject,), t.FLOAT))
            limits = np.array(constants[bisected], np.float64)
        self._limits, ranks = np.unique(limits, return_inverse=True)
        self._order = np.lexsort([ranks, buckets])
        self._ranks = ranks[self._order]
        sizes = np.bincount(buckets)
        self._slabs = np.column_stack([np.cumsum(sizes) - sizes, sizes])

        self._ceilings: tuple[NDArray[Any], Ints] | None = None
        """Where nodes ask for a band: their upper ends, and in order the highest rank so far."""
        if self._threshold and self._threshold.function[0] == "g" and not rough:
            for n in ordered:
                if comparisons[n].function[0] == "l" and comparisons[n][1] == self._threshold[1]:
                    ends, ranks = np.unique(columns[n].values, return_inverse=True)
                    highest = (buckets * (len(ends) + 1) + ranks)[self._order]
                    self._ceilings = ends, np.maximum.accumulate(highest)

    def hits(self, facts: Facts) -> Hits:
        tokens, rows = sift(self._first, tokens_of(SELF, facts))
        if not len(tokens):
            return Hits(NO_INTS, NO_INTS)
        hit, buckets = self._buckets(tokens)
        if not len(buckets):
            return Hits(NO_INTS, NO_INTS)
        if hit is not None:
            tokens, rows = tokens.take(hit), hit if rows is None else rows[hit]
        found = []
        for owners, nodes in self._candidates(tokens, buckets):
            if self._in_place:
                owners, nodes = _passing_in_place(self._in_place, tokens.facts[SELF], owners, nodes)
            if self._last and len(nodes):
                constants = Facts(self._constants, len(nodes), nodes)
                kept = _passing(self._last, tokens.take(owners).bound(_NODE, constants))
                owners, nodes = owners[kept], nodes[kept]
            found.append(Hits(owners if rows is None else rows[owners], nodes))
        return Hits(*map(np.concatenate, zip(*found, strict=True)))

    def _buckets(self, tokens: Tokens) -> tuple[Ints | None, Ints]:
        """Some tokens, or with None all, and the bucket of each; -1 for one that has none."""
        if self._probe:
            return _found(*self._probe, tokens)
        if not self._key:
            return None, np.zeros(len(tokens), np.int64)
        if self._dense:
            hit, buckets = self._dense.found(evaluate(self._key[0], tokens))
            return (hit if len(hit) < len(tokens) else None), buckets
        buckets = self._table.codes(evaluate_key(self._key, tokens)[0])
        if np.count_nonzero(known := buckets >= 0) < len(tokens) // 2:
            return (hit := np.flatnonzero(known)), buckets[hit]
        return None, buckets

    def _candidates(self, tokens: Tokens, buckets: Ints) -> Iterable[tuple[Ints, Ints]]:
        """Pairs of a token and a node, in chunks. All are in one if no bucket has a choice."""
        if self._threshold is None and len(self._slabs) == len(self.ids):
            owners = np.flatnonzero(buckets >= 0)
            return [(owners, self._order[buckets[owners]])]
        slabs = find_ranges(self._slabs, self._ranks, buckets, *self._passing_ranks(tokens))
        if self._ceilings and self._threshold:
            ends, highest = self._ceilings
            ranks = np.searchsorted(ends, evaluate(self._threshold.subject, tokens).values)
            slabs = (
                np.clip(np.searchsorted(highest, buckets * (len(ends) + 1) + ranks), *slabs),
                slabs[1],
            )
        return ((owners, nodes) for _, owners, nodes in Ranges(self._order, *slabs).pairs())

    def _passing_ranks(self, tokens: Tokens) -> tuple[Ints, Ints]:
        """For each fact, the first threshold that it passes and the next that it does not."""
        lows, highs = np.zeros(len(tokens), np.int64), np.full(len(tokens), len(self._limits))
        if self._threshold is None:
            return lows, highs
        function, subject = self._threshold
        cuts = np.searchsorted(
            self._limits, evaluate(subject, tokens).values, _THRESHOLDS[function]
        )
        return (lows, cuts) if function[0] == "g" else (cuts, highs)


def _found(subject: Expr, find: Finder, tokens: Tokens) -> tuple[Ints, Ints]:
    """Pairs of a token and a test that it passes. Each distinct value is probed once."""
    values = evaluate(subject, tokens).to_arrow(subject.type).dictionary_encode("encode")
    found = list(map(find, values.dictionary.to_pylist()))
    ends = running_count(np.fromiter(map(len, found), np.int64, len(found)))
    codes = values.indices.to_numpy()
    owners, places = expand(ends[codes], ends[codes + 1])
    return owners, np.fromiter(chain.from_iterable(found), np.int64, ends[-1])[places]


def _passing_in_place(
    tests: Sequence[_FieldTest], facts: Facts, owners: Ints, nodes: Ints
) -> tuple[Ints, Ints]:
    """Leaves only the pairs that pass. No column is gathered, or read for a pair that failed."""
    rows = owners.copy() if facts.rows is None else facts.rows[owners]
    for name, constants, outcomes in tests:
        if not len(rows):
            break
        column = facts.table.gather(name, None) or Column(np.zeros(rows.max() + 1, np.int64))
        values = np.ascontiguousarray(column.values)
        valid = NO_MASK if column.valid is None else np.ascontiguousarray(column.valid)
        count = keep_passing(rows, nodes, owners, values, valid, constants, outcomes)
        rows, nodes, owners = rows[:count], nodes[:count], owners[:count]
    return owners, nodes


def _passing(tests: Sequence[Expr], tokens: Tokens) -> Ints:
    """For tests that cannot raise. Unlike `sift`, it drops tokens once a quarter have failed."""
    rows, alive = np.arange(len(tokens)), np.ones(len(tokens), np.bool_)
    for test in tests:
        if 4 * np.count_nonzero(alive) <= 3 * len(alive):
            if not len(kept := np.flatnonzero(alive)):
                break
            tokens, rows, alive = tokens.take(kept), rows[kept], alive[kept]
        alive &= evaluate(test, tokens).is_true()
    passed: Ints = rows[alive]
    return passed


def _telling(equal: list[int], constants: Sequence[tuple[Column, t.Type]]) -> list[int]:
    """The equalities to hash. Of many, it is those that tell more nodes apart than the ones before.

    A key is made for every fact, whereas the other tests meet only the facts that it finds.
    """
    if len(equal) <= _HASHED:
        return equal
    chosen: list[int] = []
    most = 0
    for n in equal:
        (table := KeyTable()).codes(keys_of([constants[each] for each in (*chosen, n)]), add=True)
        if table.count > most:
            chosen, most = [*chosen, n], table.count
    return chosen


def _test(comparison: Comparison, other: Expr) -> Expr:
    return Apply(comparison.function, (comparison.subject, other), t.BOOL)
