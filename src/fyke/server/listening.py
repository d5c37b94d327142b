"""The socket, and uvicorn on a thread of its own. Signals stay with the engine's thread."""

import asyncio
import logging
import socket
import threading

import uvicorn
from starlette.types import ASGIApp

from fyke.model.errors import UsageError
from fyke.server.gate import is_loopback

_GRACE = 2
_CUT_OFF = ("ASGI callable returned without completing", "Cancel %s running task")


class Listener:
    def __init__(self, host: str, port: int, has_tokens: bool) -> None:
        """Takes the port at once. Connections wait until `start`."""
        try:
            found = socket.getaddrinfo(host.strip("[]") or None, port, type=socket.SOCK_STREAM)
            family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
            if not has_tokens and not is_loopback(str(address[0])):
                raise UsageError(
                    f"other machines can reach {host}, and could then read and change everything; "
                    "give --tokens FILE, with lines of `name token role=send|read|admin`"
                )
            self._socket = socket.create_server(address, family=family, backlog=1_024)
        except (OSError, UnicodeError) as error:
            why = getattr(error, "strerror", None) or str(error)
            raise UsageError(
                f"cannot listen on {host}, port {port}: {why.partition(' (')[0]}; choose another "
                "with --host and --port"
            ) from None
        # Connections inherit it. Without it, each reply would wait 40 ms for an acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name, number = self._socket.getsockname()[:2]
        self.url = f"http://{f'[{name}]' if ':' in name else name}:{number}"
        self._running: tuple[uvicorn.Server, threading.Thread] | None = None

    @property
    def has_started(self) -> bool:
        return self._running is not None

    def start(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            loop="asyncio",
            http="h11",  # httptools takes headers of any size.
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_GRACE,
        )
        server = uvicorn.Server(config)
        logging.getLogger("uvicorn.error").addFilter(_is_a_fault)
        thread = threading.Thread(target=server.run, args=([self._socket],), daemon=True)
        self._running = server, thread
        thread.start()

    def close(self) -> None:
        if self._running:
            server, thread = self._running
            server.should_exit = True
            thread.join(2 * _GRACE)
        self._socket.close()


def _is_a_fault(record: logging.LogRecord) -> bool:
    """It is none to cut off a client that has stalled, or fallen behind, or outstays a stop."""
    is_cancelled = record.exc_info and record.exc_info[0] is asyncio.CancelledError
    return not (is_cancelled or str(record.msg).startswith(_CUT_OFF))
