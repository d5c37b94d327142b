"""One pattern's view of its alpha memory: where a row looks, and which facts there suit it."""

from collections.abc import Callable, Iterable, Reversible
from contextlib import suppress
from itertools import compress
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

from fyke.model.errors import EvaluationError
from fyke.model.productions import Code, Match, Row, TimeBound
from fyke.runtime.rete.productions.handles import Handle, message_of

if TYPE_CHECKING:
    from fyke.runtime.rete.productions.store import Store

_Item = TypeVar("_Item")
_ITEM = attrgetter("item")


class Probe:
    def __init__(self, store: "Store", match: Match, horizon: int | None, user: str) -> None:
        alpha = store.alpha(match, horizon)
        alpha.users[user] = None
        self.index = alpha.index(match.key.own if match.key else None)
        self.key: Code[Row, Any] = match.key.other if match.key else Code(lambda row: None)
        self.tests = (*map(_test_of, match.bounds), *match.tests)
        self.timed, self._sift = match.timed, match.sift
        self._floor = next((b for b in match.bounds if b.left[0] < b.right[0]), None)
        """How early a fact can be for a row."""
        self.ceiling = next((b for b in match.bounds if b.left[0] > b.right[0]), None)
        """How late, and so how early a row's event can be for a fact."""

    def facts_for(self, row: Row, facts: dict[Handle, int]) -> Reversible[Handle]:
        if (bound := self._floor) is None:
            return facts
        return _since(facts, getattr(row[bound.left[0] + 1], bound.left[1]) - bound.limit)

    def sifted(self, row: Row, facts: Iterable[Handle]) -> list[Handle] | None:
        """Those that pass the tests, if there is a quick way to tell."""
        if self._sift:
            with suppress(Exception):  # The tests will raise it again, for the fact in question.
                return list(compress(facts, self._sift(row, map(_ITEM, facts))))
        return None

    def rows_for(self, handle: Handle, tokens: dict[_Item, int]) -> Iterable[_Item]:
        if (bound := self.ceiling) is None:
            return tokens
        return _since(tokens, getattr(handle, bound.left[1]) - bound.limit)

    def extended(self, row: Row, handle: Handle) -> Row | None:
        """The row with the fact on it, if that passes the tests. Raises EvaluationError."""
        row = row + ((handle.item, handle) if self.timed else (handle.item,))
        try:
            for test in self.tests:
                if not test.function(row):
                    return None
        except Exception as error:
            raise EvaluationError(message_of(error, test)) from error
        return row


def _since(marked: dict[_Item, int], earliest: int) -> list[_Item]:
    found = []
    for item, mark in reversed(marked.items()):
        if mark < earliest:
            break
        found.append(item)
    return found[::-1]


def _test_of(bound: TimeBound) -> Code[Row, object]:
    left, right, limit = bound.left[0] + 1, bound.right[0] + 1, bound.limit
    first: Callable[[Handle], int] = attrgetter(bound.left[1])
    second: Callable[[Handle], int] = attrgetter(bound.right[1])
    return Code(lambda row: first(row[left]) - second(row[right]) <= limit)
