"""Takes in the bodies of requests, within limits on each and on all of them together."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from starlette.requests import Request

from fyke.server.desk import Limits
from fyke.server.problems import Refusal, overloaded, too_large

_LEAST = 16 << 10
"""What a request counts as before its body does, so that small ones are bounded too."""
_SILENCE = 30.0
_GZIP = b"\x1f\x8b"
_GZIP_OR_ZLIB = 47


class Uploads:
    """Only for the event loop's thread."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.queued = 0

    @asynccontextmanager
    async def body(self, request: Request) -> AsyncIterator[bytes]:
        """Unpacked. It counts as queued until the block ends."""
        own, most = 0, self._limits.body

        def reserve(size: int) -> None:
            nonlocal own
            if self.queued > own and self.queued + size > self._limits.queued:
                raise overloaded("as many bytes as --max-queued allows wait for the engine")
            own, self.queued = own + size, self.queued + size

        def note(size: int) -> None:
            if own - _LEAST + size > most:
                raise too_large("the body has", most)
            reserve(size)

        coding = request.headers.get("content-encoding", "identity").strip().lower()
        if coding not in ("identity", "gzip", "x-gzip", "deflate", ""):
            raise Refusal(415, f"the Content-Encoding {coding[:40]!r} is not known; use gzip")
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large("the body has", most)
        try:
            reserve(_LEAST)
            data = await _received(request, note)
            if coding in ("gzip", "x-gzip", "deflate") or data.startswith(_GZIP):
                data = _unpacked(data, most)
                reserve(len(data))
            yield data
        finally:
            self.queued -= own


async def _received(request: Request, note: Callable[[int], None]) -> bytes:
    parts, clock = [], asyncio.get_running_loop().time
    with suppress(TimeoutError):
        async with asyncio.timeout(_SILENCE) as patience:
            while (message := await request.receive())["type"] == "http.request":
                parts.append(message.get("body", b""))
                note(len(parts[-1]))
                if not message.get("more_body"):
                    return b"".join(parts)
                patience.reschedule(clock() + _SILENCE)
    raise Refusal(408, "the body broke off, and nothing was taken; send it again")


def _unpacked(data: bytes, most: int) -> bytes:
    found, view, at = bytearray(), memoryview(data), 0
    try:
        while at < len(data):
            member = zlib.decompressobj(_GZIP_OR_ZLIB)
            while not member.eof:
                if not (part := view[at : at + 4_096]):
                    raise zlib.error("it ends early")
                found += member.decompress(part, most + 1 - len(found))
                if len(found) > most:
                    raise too_large("the body unpacks to", most)
                at += len(part) - len(member.unused_data)
    except zlib.error as error:
        raise Refusal(400, f"the body is not whole gzip ({error}); use --data-binary") from None
    return bytes(found)
