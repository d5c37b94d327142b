"""Reads the productions' memories as they are, for an explanation. It changes no fact or token."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from fyke.model import productions as p
from fyke.model.productions import Element, Row
from fyke.runtime.rete.productions.alphas import Index
from fyke.runtime.rete.productions.handles import Handle
from fyke.runtime.rete.productions.listener import Listener
from fyke.runtime.rete.productions.solver import Solver, glance

if TYPE_CHECKING:
    from fyke.runtime.rete.runtime import ReteRuntime


class Inspection:
    """For a runtime of the explanation's own, which has productions."""

    def __init__(self, runtime: "ReteRuntime", listener: Listener) -> None:
        assert runtime._productions
        self.store, self._plans = runtime._productions.store, runtime._productions.plans
        self.rules = list(runtime._productions.rules.values())
        self.agenda, self.store.listener = self.store.context.agenda, listener
        self.leaving: Handle | None = None
        """A fact that is still in the memories, and is taken as gone."""
        for rule in self.rules:
            matches = (e for e in p.walk(rule.production.elements) if isinstance(e, p.Match))
            self._plans.probes |= zip(map(id, matches), rule.probes, strict=True)

    def rows(self, elements: Sequence[Element], row: Row) -> list[Row]:
        """Each way to extend the row. Raises whatever the rule's code does."""
        return Solver(self._plans, self._read).rows(elements, row)

    def has(self, match: p.Match, handle: Handle) -> bool:
        """Whether the fact is in the pattern's memory, and so in its window."""
        return handle in self._plans.probes[id(match)].index.alpha.members

    def bucket(self, match: p.Match, row: Row) -> Iterable[Handle]:
        """The facts in its memory that have the row's key, the newest first."""
        probe = self._plans.probes[id(match)]
        found = probe.index.buckets.get(probe.key.function(row))
        return reversed(found.facts) if found else ()

    def proofs(self, ask: p.Ask, row: Row, answer: Row) -> Iterator[tuple[Sequence[Element], Row]]:
        """The matches of the query's body that give this answer to the row's call."""
        wanted, arguments = self.key(answer), ask.arguments.function(row)
        for branch in self._plans.body(ask.query, ask.bound):
            for each in self.rows(branch.elements, (arguments,)):
                if self.key(branch.value.function(each)[: len(answer)]) == wanted:
                    yield branch.elements, each

    def key(self, values: Row) -> Hashable:
        return tuple(map(self.store.model.key, values))

    def _read(self, index: Index, key: Hashable) -> Iterable[Handle]:
        facts = glance(index, key)
        return [each for each in facts if each is not self.leaving] if self.leaving else facts
