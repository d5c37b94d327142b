"""Gives results and rejects: after a cursor as JSON Lines, or for ever as server-sent events."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from fyke.server import following
from fyke.server.following import Streamed
from fyke.server.gate import needs
from fyke.server.journal import Journal
from fyke.server.problems import Refusal
from fyke.server.replies import problems
from fyke.server.selection import Selection
from fyke.server.service import Served, Service

_LINES, _EVENTS = "application/x-ndjson", "text/event-stream"
_HEADERS = {
    "Fyke-Cursor": "What to give as `after` next.",
    "Fyke-Run": "Cursors hold for as long as this stays the same.",
    "Fyke-Missed": "How many records after the cursor are no longer kept.",
    "Fyke-Matched": "With `last`: how many records there were to choose from.",
}
_FOUND: dict[str, Any] = {
    "description": f"A record to a line; with `Accept: {_EVENTS}`, a record to an event.",
    "content": {_LINES: {}, _EVENTS: {}},
    "headers": {n: {"description": d, "schema": {"type": "string"}} for n, d in _HEADERS.items()},
}
router = APIRouter(
    tags=["results"],
    dependencies=[needs("read")],
    default_response_class=Response,
    responses={200: _FOUND, **problems(410)},
)


class Asked(BaseModel):
    model_config = ConfigDict(extra="forbid")
    after: int | None = Field(None, ge=0, description="A cursor. Default: the oldest that is kept.")
    run: str | None = Field(None, description="The Fyke-Run of that cursor, to have it checked.")
    limit: int | None = Field(None, ge=1, description="At most so many, and about a megabyte.")
    last: int | None = Field(None, ge=0, description="Likewise, but the newest.")
    wait: float = Field(0, ge=0, le=60, description="Seconds to wait, if nothing is new.")
    rule_set: list[str] = []
    contains: str = Field("", description="Only records whose JSON has this text.")
    cursors: bool = Field(False, description="Add @cursor and @rule_set to each record.")


class ResultsAsked(Asked):
    type: list[str] = []
    rule: list[str] = []


class RejectsAsked(Asked):
    reason: list[str] = []


@router.get("/results")
async def get_results(
    service: Served, request: Request, asked: Annotated[ResultsAsked, Query()]
) -> Response:
    """The output of every rule set, in order. `Last-Event-ID` resumes server-sent events."""
    selection = Selection("@type", asked.type, asked.rule, asked.rule_set, asked.contains)
    return await _records(service, request, service.desk.results, selection, asked)


@router.get("/rejects")
async def get_rejects(
    service: Served, request: Request, asked: Annotated[RejectsAsked, Query()]
) -> Response:
    """The records that were turned away, from any source, and the errors of rules."""
    selection = Selection("reason", asked.reason, (), asked.rule_set, asked.contains)
    return await _records(service, request, service.desk.rejects, selection, asked)


async def _records(
    service: Service, request: Request, journal: Journal, selection: Selection, asked: Asked
) -> Response:
    await service.desk.catch_up()
    is_endless = _EVENTS in request.headers.get("accept", "")
    after, headers = asked.after, {"Fyke-Run": service.desk.series}
    if asked.run not in (None, service.desk.series):
        raise _gone("the server has started afresh since that cursor", journal)
    if is_endless and (resumed := request.headers.get("last-event-id", "")):
        if not (resumed.isascii() and resumed.isdecimal() and len(resumed) < 20):
            raise Refusal(422, "Last-Event-ID is not the id of an event from this server")
        after, asked = int(resumed), asked.model_copy(update={"last": None})
    if asked.wait and not is_endless:
        await _wait(journal, selection, after or 0, asked.wait)
    following.check_room(service)

    view = journal.view(after or 0)
    missed = max(view.oldest - (after or 0), 0)
    headers["Fyke-Missed"] = str(missed)
    if after is not None and not is_endless:
        if after > view.end:
            raise _gone(f"the newest cursor is {view.end}; the server may be another", journal)
        if missed and asked.last is None:
            raise _gone(f"{missed:,} records after that cursor are past --keep", journal)
    if after is None or asked.last is not None:
        after = max(after or 0, view.oldest)

    page = None
    if asked.last is not None:
        page = await asyncio.to_thread(selection.last, view, after, asked.last)
        headers["Fyke-Matched"] = str(page.matched)
        after = page.lines[0].cursor - 1 if page.lines else view.end
    elif asked.limit and not is_endless:
        page = await asyncio.to_thread(selection.first, view, after, asked.limit)
    if is_endless:
        events = following.events_after(journal, selection, after, asked.cursors)
        return Streamed(service, events, _EVENTS, headers | {"X-Accel-Buffering": "no"})
    headers["Fyke-Cursor"] = str(page.cursor if page else view.end)
    pieces = (
        following.whole(following.text_of(page.lines, asked.cursors))
        if page
        else following.lines_between(journal, selection, after, view.end, asked.cursors)
    )
    return Streamed(service, pieces, _LINES, headers)


async def _wait(journal: Journal, selection: Selection, after: int, seconds: float) -> None:
    clock = asyncio.get_running_loop().time
    until = clock() + seconds
    while not journal.is_closed and after <= (view := journal.view(after)).end:
        if (await asyncio.to_thread(selection.first, view, after, 1)).lines:
            return
        after = view.end
        if clock() >= until or not await following.grown(journal, after, until - clock()):
            return


def _gone(why: str, journal: Journal) -> Refusal:
    oldest = journal.view(0, 1).oldest
    return Refusal(410, f"{why}; carry on from after={oldest}", oldest=oldest)
