"""One production's tokens in the order of firing: by priority, then oldest first.

Most come in that order already. Those go in a plain line, and only the others in a heap.
"""

from collections import deque
from heapq import heapify, heappop, heappush
from typing import TypeAlias

from fyke.runtime.rete.productions.tokens import Token

_LEAST_ROOM = 1024

_Place: TypeAlias = tuple[int, tuple[int, ...], int, Token]
"""The priority, the order and the ticket. It counts only while the token has that ticket."""


class Queue:
    def __init__(self) -> None:
        self._line: deque[_Place] = deque()
        self._heap: list[_Place] = []
        self.tickets, self._next_purge = 0, _LEAST_ROOM

    def push(self, priority: int, token: Token, beyond: tuple[int, ...] = ()) -> None:
        ticket = token.ticket = self.tickets = self.tickets + 1
        place, line = (priority, token.order + beyond, ticket, token), self._line
        if not line or line[-1] < place:
            line.append(place)
        else:
            heappush(self._heap, place)
        if ticket == self._next_purge:
            self._purge()

    def best(self) -> int | None:
        """The priority of the first token."""
        line, heap = self._line, self._heap
        while line and line[0][3].ticket != line[0][2]:
            line.popleft()
        while heap and heap[0][3].ticket != heap[0][2]:
            heappop(heap)
        if heap:
            return min(heap[0][0], line[0][0]) if line else heap[0][0]
        return line[0][0] if line else None

    def first_order(self) -> tuple[int, ...] | None:
        """Where all tokens have one priority: no match to come from them sorts before this."""
        if self.best() is None:
            return None
        return min(each[0][1] for each in (self._line, self._heap) if each)

    def pop(self) -> Token:
        """The first token, directly after `best` has found that there is one."""
        line, heap = self._line, self._heap
        token = (heappop(heap) if heap and (not line or heap[0] < line[0]) else line.popleft())[3]
        token.ticket = 0
        return token

    def waiting(self) -> list[tuple[int, Token]]:
        """Each token after its priority, in order."""
        places = sorted(each for each in (*self._line, *self._heap) if each[3].ticket == each[2])
        return [(priority, token) for priority, _, _, token in places]

    def _purge(self) -> None:
        self._line = deque(each for each in self._line if each[3].ticket == each[2])
        self._heap = [each for each in self._heap if each[3].ticket == each[2]]
        heapify(self._heap)
        self._next_purge += max(2 * (len(self._line) + len(self._heap)), _LEAST_ROOM)
