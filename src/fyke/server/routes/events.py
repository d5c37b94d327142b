"""Takes records in. The engine's thread reads the body, so that it is read as any other source."""

import json
import re
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response

from fyke.io.inbox import Inbox, Overloaded, Post
from fyke.model.errors import UsageError, suggestion
from fyke.server.bodies import Body
from fyke.server.desk import Desk, reject_line
from fyke.server.gate import admitted
from fyke.server.problems import Refusal, overloaded
from fyke.server.replies import OF_BODIES, problems, reply, takes
from fyke.server.schemas import Receipt
from fyke.server.service import Service

router = APIRouter(tags=["events"])

_RECORD = {"type": "object", "properties": {"@type": {"type": "string"}, "@id": {"type": "string"}}}
_CLOUD_EVENT = {
    "type": "object",
    "required": ["specversion", "type", "id"],
    "properties": {name: {"type": "string"} for name in ("specversion", "type", "id", "time")}
    | {"data": {"type": "object"}},
}
_TEXT, _BYTES = {"type": "string"}, {"type": "string", "format": "binary"}
_FORMATS = {
    "application/json": {"anyOf": [_RECORD, {"type": "array", "items": _RECORD}]},
    "application/x-ndjson": _TEXT,
    "application/xml": _TEXT,
    "application/cloudevents+json": _CLOUD_EVENT,
    "application/cloudevents-batch+json": {"type": "array", "items": _CLOUD_EVENT},
    "application/vnd.apache.arrow.stream": _BYTES,
    "text/csv": _TEXT,
    "text/turtle": _TEXT,
}
_PARAMETERS = [
    {"name": name, "in": "query", "description": about, "schema": _TEXT}
    for name, about in {
        "type": "For the records that name none.",
        "entry": "Likewise, a DRL entry point.",
        "producer": "If several take HTTP.",
    }.items()
]


@router.post(
    "/events",
    response_model=Receipt,
    responses=problems(*OF_BODIES),
    openapi_extra={"parameters": _PARAMETERS, **takes(_FORMATS)},
)
async def post_events(request: Request) -> Response:
    """Takes the good records and lists the others. With --state, those taken are on disk."""
    # `app` calls this directly, so it can have no dependency or parameter of FastAPI's.
    service: Service = request.app.state.service
    caller, desk, headers = admitted(request, "send"), service.desk, request.headers
    asked = {name: value for name, value in request.query_params.items() if value}
    inbox = _inbox(desk, asked.get("producer"))
    media = headers.get("content-type", "").partition(";")[0].strip().lower()
    attributes = {}
    if "ce-specversion" in headers and "cloudevents" not in media:
        attributes = {n[3:]: unquote(v) for n, v in headers.items() if n.startswith("ce-")}
    async with service.uploads.body(request) as data:
        body = Body(data, media, desk.limits.body, attributes)
        try:
            found = await desk.post(
                inbox, Post(body.parse, asked.get("type"), asked.get("entry"), caller.token)
            )
        except Overloaded as error:
            raise overloaded(str(error)) from None
        except UnicodeDecodeError:  # Arrow decodes the names in a schema only as they are used.
            raise Refusal(400, "a name in the body is not UTF-8; write the body again") from None
        except UsageError as error:
            raise Refusal(400, _for_a_sender(error, inbox.name)) from None
    rejects = sorted(found.rejects, key=lambda each: each.position)
    return reply(
        {
            "accepted": found.read - len(found.rejected),
            "rejected": len(found.rejected),
            "rejects": [json.loads(reject_line(each)) for each in rejects],
            "skipped": found.skipped,
            "skipped_lines": found.skipped_lines,
        }
    )


def _for_a_sender(error: UsageError, source: str) -> str:
    """Readers give advice for the command line."""
    message = "; ".join([str(error), *getattr(error, "__notes__", ())])
    message = re.sub(rf"-i (\S+)=(?:the body|{re.escape(source)})", r"/events?type=\1", message)
    return re.sub(rf"^{re.escape(source)}\b", "the body", message)


def _inbox(desk: Desk, name: str | None) -> Inbox:
    inboxes = desk.inboxes
    if not inboxes:
        raise Refusal(404, 'no producer takes HTTP; give one source = "http" in the network file')
    if not name and len(inboxes) > 1:
        raise Refusal(422, f"say which producer this is: ?producer={' or '.join(inboxes)}")
    if name and name not in inboxes:
        raise Refusal(404, f"no producer {name!r} takes HTTP; {suggestion(name, inboxes)}")
    return inboxes[name or next(iter(inboxes))]
