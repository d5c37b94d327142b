"""The forms of replies, and their descriptions for OpenAPI."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from starlette.responses import Response

from fyke.server.schemas import Problem

_MEANINGS = {
    400: "The request cannot be read.",
    401: "The token is missing or unknown.",
    403: "The token lacks the role, the request comes from another site, or Python is refused.",
    404: "There is no such thing.",
    408: "The body broke off.",
    410: "The cursor is not among those that are kept.",
    412: "The rules have changed since that version.",
    413: "The body is too large.",
    415: "The body is in a format that is not read.",
    422: "The request is understood, but wrong.",
    429: "The server is busy. Nothing was taken; try again after Retry-After.",
    503: "The server is stopping.",
}
OF_BODIES = (400, 408, 413, 415)


def reply(
    body: BaseModel | object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """In ASCII, since a record can hold half a surrogate pair, which UTF-8 cannot."""
    text = json.dumps(body, default=_fields)
    return Response(f"{text}\n", status, headers, "application/json")


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {each: {"model": Problem, "description": _MEANINGS[each]} for each in statuses}


def takes(media: Mapping[str, object]) -> dict[str, Any]:
    """For a route that reads its own body, which it does only once the caller is let in."""
    content = {name: {"schema": schema} for name, schema in media.items()}
    return {"requestBody": {"required": True, "content": content}}


def _fields(model: object) -> object:
    return model.model_dump(by_alias=True) if isinstance(model, BaseModel) else str(model)
