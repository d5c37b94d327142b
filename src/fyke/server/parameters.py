"""Reads the parameters of a URL that name fields, and so cannot be declared with the route."""

from starlette.requests import Request

from fyke.server.problems import Refusal


def further(request: Request, *own: str) -> dict[str, str]:
    """`where.format` is for a field that has the name of a parameter."""
    pairs = [each for each in request.query_params.multi_items() if each[0] not in own]
    found = {name.removeprefix("where."): value for name, value in pairs}
    if len(found) < len(pairs):
        raise Refusal(422, "a field is named twice; give each one value")
    return found
