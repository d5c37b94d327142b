"""Who may ask what. With tokens, each route needs a role. Without, the server is on loopback, and
must tell this machine's user from a web page that their browser has open.
"""

import ipaddress
from collections import Counter
from typing import Any

from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fyke.ingress.access import ROLES, Access
from fyke.server.problems import Refusal

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]


class Gate:
    def __init__(self, app: ASGIApp, is_open: bool, replies: Counter[int]) -> None:
        """`is_open` if there are no tokens. It counts `replies` by status."""
        self._app, self._is_open, self._replies = app, is_open, replies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
                self._replies[message["status"]] += 1
            await send(message)

        problem = self._is_open and _foreign(scope["method"], Headers(scope=scope))
        app = JSONResponse({"detail": problem}, 403) if problem else self._app
        await app(scope, receive, guarded)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _foreign(method: str, headers: Headers) -> str | None:
    host = headers.get("host", "localhost")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):
        return "the Host is not localhost; to be reached by other names, give the server --tokens"
    is_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
    if is_embedded or headers.get("origin", f"http://{host}").lower() != f"http://{host.lower()}":
        return "the request comes from a page of another Origin, which may not use this server"
    return None


class Caller:
    def __init__(self, access: Access | None, token: str | None) -> None:
        sender = access.sender(token) if access else None
        self.token, self.name = token or None, sender.name if sender else None
        granted = ROLES if access is None else sender.roles if sender else ()
        self.roles = [each for each in ROLES if each in granted]


def caller_of(request: Request) -> Caller:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    # A header is taken as Latin-1, and the file of tokens as UTF-8.
    token = given.strip().encode("latin-1").decode(errors="replace")
    return Caller(request.app.state.service.access, token if scheme.lower() == "bearer" else None)


def admitted(request: Request, role: str) -> Caller:
    """Raises Refusal unless the caller has this role."""
    if role in (caller := caller_of(request)).roles:
        return caller
    if caller.name is not None:
        advice = "on its line of the --tokens file"
        raise Refusal(403, f"the token of {caller.name} lacks role={role} {advice}")
    detail = (
        "the token is not in the --tokens file; check it"
        if caller.token
        else "the request has no token; send the header Authorization: Bearer TOKEN"
    )
    raise Refusal(401, detail, {"WWW-Authenticate": "Bearer"})


def needs(role: str) -> Any:
    async def check(request: Request) -> None:
        admitted(request, role)

    return Depends(check)
