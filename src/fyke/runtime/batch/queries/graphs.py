"""The graph of one closure on columns. Its times are versions, so it serves a whole batch."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from fyke.columns.arrays import Ints, Mask
from fyke.runtime.batch.column import NO_INTS, Column, both
from fyke.runtime.batch.evaluation import evaluate, sift
from fyke.runtime.batch.kernels.reaching import label_graph, search_graph
from fyke.runtime.batch.key_table import KeyTable
from fyke.runtime.batch.keys import keys_of, present
from fyke.runtime.batch.moments import Moments
from fyke.runtime.batch.queries.arguments import Argument
from fyke.runtime.batch.queries.relations import Dated, versions
from fyke.runtime.batch.queries.spans import Spans, spans_of
from fyke.runtime.batch.tokens import tokens_of
from fyke.runtime.queries.closures import Closure
from fyke.runtime.queries.labels import LOOSE, Arcs, Labels
from fyke.runtime.queries.reachability import Reachability


class _Followed:
    """The facts of one type that the graph knows of."""

    def __init__(self, facts: Dated) -> None:
        self.facts, self.layout = facts, facts.layout
        self.size = self.gone = 0
        self.rows = self.arcs = NO_INTS
        """For each arc that has not ended, its fact's row and its own number."""


class Graph:
    def __init__(
        self,
        closure: Closure,
        facts: Sequence[Dated],
        all_arcs: Callable[[Moments], Sequence[Column]],
    ) -> None:
        """`facts` are all that the arcs depend on. `all_arcs` gives them as of one step."""
        self._closure, self._facts, self._all_arcs = closure, facts, all_arcs
        self._kind = closure.arcs.columns[0].type
        self._version = -1
        self._spans: tuple[Labels, Spans] | None = None
        self._restart()

    def reaches(self, ends: Sequence[Argument], steps: Moments) -> Mask:
        times = versions(self._facts, steps)
        if self._closure.by_fact:
            self._catch_up()
            return self._search(ends, times)
        found = np.zeros(len(times), np.bool_)
        for version in np.unique(times).tolist():
            rows = np.flatnonzero(times == version)
            if version != self._version:
                self._restart()
                arcs, self._version = self._all_arcs(steps.take(rows[:1])), version
                self._add(arcs, np.full(len(arcs[0]), version))
            found[rows] = self._search([each.take(rows) for each in ends], times[rows])
        return found

    def spans(self) -> Spans | None:
        """For all steps of this batch, if the labels allow. It is one object while it holds."""
        if not self._closure.by_fact or any(each.has_changed for each in self._facts):
            return None
        self._catch_up()
        if not self._codes.count:
            return None
        labels = self._index.labels(2 * self._codes.count, sum(e.version for e in self._facts))
        if labels.counts[LOOSE]:
            return None
        known, spans = self._spans or (None, None)
        if spans and known is labels and spans.exact == (not labels.marks):
            return spans
        self._spans = labels, spans_of(labels, self._codes, self._kind)
        return self._spans[1]

    def _restart(self) -> None:
        self._index, self._codes = Reachability(compiled_label), KeyTable()
        self._followed = list(map(_Followed, self._facts))

    def _search(self, ends: Sequence[Argument], times: Ints) -> Mask:
        if not (self._codes.count and len(times)):
            return np.zeros(len(times), np.bool_)
        firsts, lasts = map(self._nodes, ends, (0, 1))
        labels = self._index.labels(2 * self._codes.count, int(times.min()))
        return compiled_search(self._index.arcs, labels, firsts, lasts, times)

    def _nodes(self, end: Argument, layer: int) -> Ints:
        nodes = 2 * self._codes.codes(keys_of([(end.values, self._kind)])) + layer
        return nodes if end.rows is None else nodes[end.rows]

    def _catch_up(self) -> None:
        if any(each.layout != each.facts.layout for each in self._followed):
            self._restart()
        for each in self._followed:
            facts = each.facts
            if each.size < len(facts):
                self._follow(each, np.arange(each.size, len(facts)))
            if each.gone < facts.gone_count:
                gone = facts.gone()[each.rows]
                times = versions(self._facts, facts.departures().take(each.rows[gone]))
                self._index.end(each.arcs[gone].tolist(), times.tolist())
                each.rows, each.arcs = each.rows[~gone], each.arcs[~gone]
            each.size, each.gone = len(facts), facts.gone_count

    def _follow(self, followed: _Followed, news: Ints) -> None:
        facts = followed.facts
        for clause in self._closure.arcs.clauses:
            (pattern,) = clause.patterns
            if pattern.type != facts.relation.name:
                continue
            tokens, kept = sift(clause.conditions, tokens_of(pattern.var, facts.facts(news)))
            if tokens:
                born = versions(self._facts, tokens.now())
                made = self._add([evaluate(each, tokens) for each in clause.values], born)
                rows = (news if kept is None else news[kept])[made]
                arcs = np.arange(len(self._index) - len(rows), len(self._index))
                followed.rows = np.concatenate([followed.rows, rows])
                followed.arcs = np.concatenate([followed.arcs, arcs])

    def _add(self, arcs: Sequence[Column], born: Ints) -> Ints:
        """Gives the rows that made an arc: those with both ends."""
        if not len(born):
            return NO_INTS
        whole = both(*(present(each, self._kind) for each in arcs[:2]))
        rows = np.arange(len(born)) if whole is None else np.flatnonzero(whole)
        sources, targets = (
            2 * self._codes.codes(keys_of([(end.take(rows), self._kind)]), add=True)
            + layer.values[rows]
            for end, layer in zip(arcs[:2], arcs[2:], strict=True)
        )
        self._index.add(sources.tolist(), targets.tolist(), born[rows].tolist())
        return rows


def compiled_label(arcs: Arcs, labels: Labels, since: int) -> int:
    _load_kernels()
    return label_graph(*_arguments(arcs, labels, since))


def compiled_search(arcs: Arcs, labels: Labels, firsts: Ints, lasts: Ints, times: Ints) -> Mask:
    return search_graph(*_arguments(arcs, labels, firsts, lasts, times))


def _arguments(arcs: Arcs, labels: Labels, *others: object) -> list[Any]:
    return [*(np.frombuffer(each, np.int64) for each in (*arcs, *labels)), *others]


@cache
def _load_kernels() -> None:
    """Compiling leaves garbage that holds the call's arguments, and a viewed array cannot grow."""
    arcs = Arcs(*[NO_INTS] * len(Arcs._fields))
    labels = Labels(*np.zeros((len(Labels._fields), 1), np.int64))
    label_graph(*_arguments(arcs, labels, 0))
    compiled_search(arcs, labels, NO_INTS, NO_INTS, NO_INTS)
