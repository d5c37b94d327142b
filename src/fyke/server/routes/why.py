"""Answers why and why not. A replay runs beside the engine, which goes on meanwhile."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from fastapi import APIRouter, Request, Response
from starlette.responses import PlainTextResponse

from fyke.io.writers.row_text import quoted
from fyke.model.errors import RunError, UsageError
from fyke.server.gate import needs
from fyke.server.parameters import further
from fyke.server.problems import Refusal
from fyke.server.replies import reply
from fyke.server.schemas import Explanation
from fyke.server.selection import Selection
from fyke.server.service import Served, Service
from fyke.session.engine import Engine

if TYPE_CHECKING:
    from fyke.analysis.explain.answers import Reason, WhyNot
    from fyke.analysis.explain.recording import Recording

router = APIRouter(tags=["questions"], dependencies=[needs("read")])
_Format = Literal["json", "text"]
_EXPLAINS: dict[str, Any] = {
    "response_model": Explanation,
    "responses": {200: {"content": {"text/plain": {}}}},
}


@router.get("/why/{id:path}", **_EXPLAINS)
async def why(
    service: Served,
    request: Request,
    id: str,
    rule_set: str | None = None,
    format: _Format = "json",
) -> Response:
    """The rules and facts behind a result. The start of its id will do."""
    pasts = await _pasts(service, rule_set)
    return await _explained(service, request, partial(_why, service, pasts, id), format, 404)


@router.get("/why-not/{rule:path}", **_EXPLAINS)
async def why_not(
    service: Served,
    request: Request,
    rule: str,
    rule_set: str | None = None,
    format: _Format = "json",
) -> Response:
    """The nearest misses of a rule. Each further parameter, as in `?card=c7`, narrows them."""
    from fyke.session.networks import explaining

    pasts, where = await _pasts(service, rule_set), further(request, "rule_set", "format")
    named = f"{rule_set}.{rule}" if rule_set else rule
    ask = partial(explaining.why_not, pasts, named, where, service.run.topology)
    return await _explained(service, request, ask, format)


def _why(service: Service, pasts: "Mapping[str, Recording]", id: str) -> "Reason":
    from fyke.analysis.explain import questions
    from fyke.session.networks import explaining

    try:
        if len(pasts) == 1:
            found = questions.why(next(iter(pasts.values())), id)
        else:
            found = explaining.why(service.run.topology, pasts, id)
    except UsageError:
        if stored := _why_in_store(service, id):
            return stored
        raise
    # A result from before the past, which rules still hold, is known there without its causes.
    return found if found.because else _why_in_store(service, found.id or id) or found


def _why_in_store(service: Service, id: str) -> "Reason | None":
    """Only for a result that readers can still get, or any typo would cost a whole replay."""
    from fyke.server.archive import why_in_store

    mark = f'"@id": {quoted(id)[:-1]}'
    lines = Selection("@type", contains=mark).last(service.desk.results.view(0), 0, 3).lines
    known = {(each.rule_set, json.loads(each.text)["@id"]) for each in lines}
    if len(known) == 1:
        [(name, whole)] = known
        if store := service.store_of(name):
            with suppress(UsageError, RunError):
                rules = service.book.running[name].rules
                return why_in_store(rules, store, whole, service.run.options)
    return None


async def _pasts(service: Service, rule_set: str | None) -> "Mapping[str, Recording]":
    service.check_rule_set(rule_set)
    if not isinstance(engine := service.run.engine, Engine):
        return await service.desk.call(engine.recordings)
    return dict.fromkeys(service.run.engines, await service.desk.call(engine.recording))


async def _explained(
    service: Service,
    request: Request,
    ask: "Callable[[], Reason | WhyNot]",
    format: _Format,
    otherwise: int = 422,
) -> Response:
    def explained() -> Response:
        try:
            found = ask()
        except UsageError as error:
            is_unknown = str(error).startswith("there is no rule")
            raise Refusal(404 if is_unknown else otherwise, str(error)) from None
        if format == "text":
            return PlainTextResponse(f"{found}\n".encode(errors="replace"))
        return reply(found.to_dict())

    return await service.replayer.do(explained, request)
