"""Puts the routes and the console together, behind the gate. Every refusal is a `Problem`."""

import mimetypes
from functools import cache
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

import fyke
from fyke.model.errors import FykeError
from fyke.server.gate import Gate
from fyke.server.problems import Refusal, complaint
from fyke.server.replies import problems, reply
from fyke.server.routes import events, feeds, queries, rules, status, why
from fyke.server.schemas import Draft
from fyke.server.service import Service

_CONSOLE = Path(__file__).with_name("console")


def app_of(service: Service) -> ASGIApp:
    app = routes()
    app.state.service = service
    return Gate(_with_short_cut(app), service.access is None, service.replies)


def routes() -> FastAPI:
    app = FastAPI(
        title="fyke",
        version=fyke.__version__,
        summary="A rule engine for event streams.",
        docs_url=None,  # These two pages load their scripts from other hosts.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses=problems(401, 403, 404, 422, 429, 503),
    )
    for each in (events, feeds, rules, why, queries, status):
        app.include_router(each.router)
    app.add_route("/", lambda request: RedirectResponse("console/"), include_in_schema=False)
    app.add_route("/console", lambda request: RedirectResponse("console/"), include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Some systems say otherwise.
    app.mount("/console", StaticFiles(directory=_CONSOLE, html=True))
    for kind in (Refusal, FykeError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _refused)
    described = app.openapi
    app.openapi = cache(lambda: _completed(described()))  # type: ignore[method-assign]
    return app


def _with_short_cut(app: FastAPI) -> ASGIApp:
    """Events go past FastAPI's layers, which cost as much as reading some hundred records."""

    async def routed(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] != "/events" or scope["method"] != "POST":
            return await app(scope, receive, send)
        request = Request({**scope, "app": app}, receive)
        try:
            response = await events.post_events(request)
        except Exception as error:
            response = await _refused(request, error)
            if response.status_code == 500:
                await response(scope, receive, send)
                raise
        return await response(scope, receive, send)

    return routed


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    """With what FastAPI does not know of, since routes read their own bodies and tokens."""
    draft = Draft.model_json_schema(ref_template="#/components/schemas/{model}")
    document["components"]["schemas"] |= {**draft.pop("$defs"), "Draft": draft}
    about = "One from the --tokens file, if the server has that."
    bearer = {"type": "http", "scheme": "bearer", "description": about}
    document["components"]["securitySchemes"] = {"token": bearer}
    return document | {"security": [{"token": []}]}


async def _refused(request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return reply(error.body, error.status, error.headers)
        case RequestValidationError():
            return reply({"detail": complaint(error.errors())}, 422)
        case FykeError():
            return reply({"detail": str(error)}, 422)
        case HTTPException():
            detail = f"{error.detail.lower()}; /openapi.json lists the routes"
            return reply({"detail": detail}, error.status_code, error.headers)
    return reply({"detail": "fyke has a fault; the server's standard error shows where"}, 500)
