"""Slow work, on threads beside the engine. None of it keeps the process alive."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from starlette.requests import Request

from fyke.server.problems import Refusal, overloaded

T = TypeVar("T")
_MOST_QUEUED = 8


class Worker:
    """Does one piece at a time."""

    def __init__(self, what: str) -> None:
        self._what, self._turn, self._queued = what, asyncio.Lock(), 0

    async def do(self, work: Callable[[], T], request: Request) -> T:
        if self._queued >= _MOST_QUEUED:
            raise overloaded(f"{self._queued} {self._what} are waiting already")
        self._queued += 1
        try:
            async with self._turn:
                # An editor that checks as one types gives up on most of what it asks.
                await check_caller(request)
                return await aside(work)
        finally:
            self._queued -= 1


async def check_caller(request: Request) -> None:
    if await request.is_disconnected():
        raise Refusal(408, "the caller has gone")


async def aside(work: Callable[[], T]) -> T:
    future: Future[T] = Future()

    def fulfil() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=fulfil, daemon=True).start()
    return await asyncio.wrap_future(future)
