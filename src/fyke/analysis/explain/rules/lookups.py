"""Finds a journal's facts by key and by time, for joins, quantifiers and windows."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from heapq import merge
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from fyke.analysis.explain.journal import Known
from fyke.analysis.explain.rules.scenes import Reader, Scene, Test, reader, tests_of
from fyke.model import expressions as e
from fyke.model.errors import EvaluationError
from fyke.model.expressions import Expr
from fyke.model.rules import Pattern, Quantifier, Window
from fyke.model.values import is_missing, value_key
from fyke.runtime.reference.scope import Truth, every

if TYPE_CHECKING:
    from fyke.analysis.explain.replay import Replay

order_of, _end_of = attrgetter("order"), attrgetter("fact.end")


class Shelves:
    """The journal's facts, and among them the *outsiders*: events that were late or retracted."""

    def __init__(self, replay: "Replay") -> None:
        self.journal = journal = replay.journal
        self.work = 0
        """How many facts have been looked at, which is what a search is limited by."""
        self._outsiders: dict[str, list[Known]] = defaultdict(list)
        self._merged: dict[str, list[Known]] = {}
        self.indexes: dict[Hashable, dict[Hashable, list[Known]]] = {}
        self.late = dict(replay.late)
        self.retracted = dict(replay.retracted)
        outsiders = sorted([*self.late, *self.retracted], key=lambda each: each.end or 0)
        for number, fact in enumerate(outsiders, 1):
            kind, end = replay.program.types.get(fact.type), fact.end or 0
            if kind and len(kind.fields) == len(fact.values):
                order = journal.moment_at(end) - 1 + number / (len(outsiders) + 1)
                self._outsiders[fact.type].append(Known(order, None, end, fact.values, fact, kind))

    def __getitem__(self, type_name: str) -> list[Known]:
        own = self.journal.facts.get(type_name, [])
        if type_name in self._outsiders and type_name not in self._merged:
            self._merged[type_name] = list(merge(own, self._outsiders[type_name], key=order_of))
        return self._merged.get(type_name, own)

    def has(self, known: Known, scene: Scene) -> bool:
        counts = known.step is not None or scene.has_outsiders
        return counts and self.journal.is_there(known, scene.moment)


class Key(NamedTuple):
    test: Test
    own: Expr
    other: Expr


def keys_in(tests: Iterable[Test], var: str, known: Collection[str]) -> Iterator[Key]:
    """The equalities between the variable and those that are known."""
    for test in tests:
        if isinstance(test.expr, e.Apply) and test.expr.function == "eq":
            for own, other in (test.expr.arguments, test.expr.arguments[::-1]):
                read = e.variables(other)
                is_keyed = e.variables(own) == {var} and read and var not in read
                if is_keyed and all(each in known for each in read) and not e.aggregates_in(own):
                    yield Key(test, own, other)


def key_of(readers: Iterable[Reader], scene: Scene) -> Hashable:
    """None if it equals no key."""
    try:
        values = [each(scene) for each in readers]
    except EvaluationError:
        return None
    return None if any(map(is_missing, values)) else tuple(map(value_key, values))


class Lookup:
    def __init__(
        self,
        shelves: Shelves,
        pattern: Pattern,
        tests: Sequence[Test],
        known: Collection[str],
        keyed: Sequence[Test] | None = None,
    ) -> None:
        """The keys come from the tests, or else from those that are `keyed`."""
        self.shelves, self.var, self.type, self.tests = shelves, pattern.var, pattern.type, tests
        self.keys = list(keys_in(keyed or tests, self.var, known))
        self._own = [reader(each.own) for each in self.keys]
        self._other = [reader(each.other) for each in self.keys]
        self._gaps = [
            test.expr
            for test in tests
            if isinstance(test.expr, e.Gap) and len(test.variables) == 2
            if self.var in test.variables and all(v in known for v in test.variables - {self.var})
        ]
        self._index: dict[Hashable, list[Known]] | None = None

    def index(self, facts: Iterable[Known]) -> dict[Hashable, list[Known]]:
        buckets = defaultdict(list)
        for each in facts:
            if (key := key_of(self._own, Scene({self.var: each}))) is not None:
                buckets[key].append(each)
        return buckets

    def key(self, scene: Scene) -> Hashable:
        return key_of(self._other, scene)

    def bucket(self, scene: Scene) -> Sequence[Known]:
        """All that ever had the key, in stream order."""
        if not self.keys:
            return self.shelves[self.type]
        if self._index is None:
            name = self.type, *(e.rename(each.own, {self.var: ""}) for each in self.keys)
            if name not in self.shelves.indexes:
                self.shelves.indexes[name] = self.index(self.shelves[self.type])
            self._index = self.shelves.indexes[name]
        return self._index.get(self.key(scene), ())

    def earliest(self, scene: Scene) -> int | None:
        """The first end that the time bounds allow."""
        own = (gap for gap in self._gaps if gap.right.var == self.var)
        return max((scene.instant(gap.left) - gap.limit for gap in own), default=None)

    def latest(self, scene: Scene) -> int | None:
        own = (gap for gap in self._gaps if gap.left == e.Edge(self.var, "end"))
        return min((scene.instant(gap.right) + gap.limit for gap in own), default=None)

    def truth(self, scene: Scene, known: Known) -> Truth:
        self.shelves.work += 1
        inner = scene.plus(self.var, known)
        return every(each.truth(inner) for each in self.tests)

    def found(self, scene: Scene) -> Iterator[Known]:
        """Those that are there and pass, the oldest first."""
        bucket, earliest, latest = self.bucket(scene), self.earliest(scene), self.latest(scene)
        first = 0 if earliest is None else bisect_left(bucket, earliest, key=_end_of)
        stop = bisect_left(bucket, scene.moment, key=order_of)
        if latest is not None:
            stop = min(stop, bisect_right(bucket, latest, key=_end_of))
        for each in map(bucket.__getitem__, range(first, stop)):
            if self.shelves.has(each, scene) and self.truth(scene, each) is True:
                yield each


def quantifier_lookup(shelves: Shelves, quantifier: Quantifier, known: Collection[str]) -> Lookup:
    """A deadline is among its tests."""
    conditions, var = list(quantifier.conditions), quantifier.pattern.var
    if deadline := quantifier.deadline:
        within = e.Gap(e.Edge(var, "end"), e.Edge(deadline.anchor, "end"), deadline.within)
        after = e.Gap(within.right, within.left, 0)
        conditions += e.Before(deadline.anchor, var), after, within
    return Lookup(shelves, quantifier.pattern, tests_of(conditions), known)


class Members(NamedTuple):
    facts: Sequence[Known]
    """The oldest first."""
    before: Known | None
    """The event that the run does not reach back to, as its link fails."""
    error: EvaluationError | None


class WindowLookup(Lookup):
    def __init__(self, shelves: Shelves, window: Window, known: Collection[str]) -> None:
        super().__init__(shelves, window.pattern, tests_of(window.conditions), known)
        self.window = window
        self.links = tests_of(window.link.conditions if window.link else ())

    def span(self, scene: Scene) -> tuple[int | None, int]:
        window = self.window
        last = scene.clock if window.from_clock else scene.instant(e.Edge(window.anchor, "end"))
        return None if window.duration is None else last - window.duration, last

    def members(self, scene: Scene) -> Members:
        window, bucket, (first, _) = self.window, self.bucket(scene), self.span(scene)
        stop = bisect_right(bucket, scene.bound[window.anchor].order, key=order_of)
        start = 0 if first is None else bisect_left(bucket, first, key=_end_of)
        facts: list[Known] = []
        before, error = None, None
        for each in map(bucket.__getitem__, reversed(range(start, stop))):
            if len(facts) == window.count:
                break
            is_counted = each.step is not None or scene.has_outsiders
            if not is_counted or (truth := self.truth(scene, each)) is False:
                continue
            if window.link and facts:
                pair = scene.plus(self.var, facts[-1]).plus(window.link.previous, each)
                if (truth := every([truth, *(link.truth(pair) for link in self.links)])) is False:
                    before = each
                    break
            facts.append(each)
            error = truth if isinstance(truth, EvaluationError) else error
        return Members(facts[::-1], before, error)
