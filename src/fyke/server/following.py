"""Sends a journal's records to one reader, who holds a cursor and one piece, however slow it is."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from fyke.server.journal import Journal
from fyke.server.problems import overloaded
from fyke.server.selection import Line, Selection
from fyke.server.service import Service

MOST_READERS = 256
_STALLED = 60.0
"""A reader that takes nothing for so many seconds is cut off, and gives up its place."""
_HEARTBEAT = 15.0


class Overtaken(Exception):
    """The records that a reader was being sent are no longer kept."""


class Streamed(Response):
    """If it cannot be finished, the connection is closed, so that the reader can tell."""

    def __init__(
        self, service: Service, pieces: AsyncIterator[bytes], media: str, headers: Mapping[str, str]
    ) -> None:
        self._service, self._pieces = service, pieces
        self.status_code, self.media_type, self.background = 200, media, None
        self.init_headers(headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def gone() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        tasks = [asyncio.create_task(each) for each in (self._send(send), gone())]
        self._service.readers += 1
        try:
            for each in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                each.result()
        finally:
            self._service.readers -= 1
            for each in tasks:
                each.cancel()

    async def _send(self, send: Send) -> None:
        with suppress(Overtaken, TimeoutError):
            async for piece in self._pieces:
                async with asyncio.timeout(_STALLED):
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
            await send({"type": "http.response.body"})


def check_room(service: Service) -> None:
    if service.readers >= MOST_READERS:
        raise overloaded(f"{service.readers} readers are being served already")


def text_of(lines: Sequence[Line], cursors: bool) -> bytes:
    return b"".join([(each.with_cursor() if cursors else each.text) + b"\n" for each in lines])


async def whole(text: bytes) -> AsyncIterator[bytes]:
    for at in range(0, len(text), 1 << 16):
        yield text[at : at + (1 << 16)]


async def lines_between(
    journal: Journal, selection: Selection, after: int, end: int, cursors: bool
) -> AsyncIterator[bytes]:
    while after < end:
        if (view := journal.view(after, 1)).oldest > after:
            raise Overtaken
        page = selection.first(view, after)
        after = page.cursor
        yield text_of([each for each in page.lines if each.cursor <= end], cursors)
        await asyncio.sleep(0)


async def events_after(
    journal: Journal, selection: Selection, after: int, cursors: bool
) -> AsyncIterator[bytes]:
    """Server-sent events, each with the cursor after it as its id."""
    yield b"retry: 1000\n\n"
    while True:
        view = journal.view(after, 1)
        if not view.oldest <= after <= view.end:
            missed = view.oldest - after if after < view.oldest else None
            gap = json.dumps({"missed": missed, "oldest": (after := view.oldest)})
            yield f"event: gap\nid: {after}\ndata: {gap}\n\n".encode()
        elif after < view.end:
            lines, after, _ = selection.first(view, after)
            texts = ((e.cursor, e.with_cursor() if cursors else e.text) for e in lines)
            yield b"".join([b"id: %d\ndata: %b\n\n" % each for each in texts])
            await asyncio.sleep(0)
        elif journal.is_closed:
            return
        elif not await grown(journal, after, _HEARTBEAT):
            yield b": waiting\n\n"


async def grown(journal: Journal, after: int, seconds: float) -> bool:
    """Waits until it shows more than this cursor, or closes. False if the time ran out first."""
    with _signal_of(journal) as signal, suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            if journal.view(after, 1).end <= after and not journal.is_closed:
                await signal.wait()
            return True
    return False


@contextmanager
def _signal_of(journal: Journal) -> Iterator[asyncio.Event]:
    signal, loop = asyncio.Event(), asyncio.get_running_loop()
    with journal.listened(lambda: signal.is_set() or loop.call_soon_threadsafe(signal.set)):
        yield signal
