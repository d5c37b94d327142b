"""Answers why, why not and queries. A replay runs beside the engine, which goes on meanwhile."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from fastapi import APIRouter, Request, Response
from starlette.responses import PlainTextResponse

from fyke.io.writers.row_text import json_text, quoted
from fyke.model import types as t
from fyke.model.errors import EvaluationError, RunError, UsageError, suggestion
from fyke.model.rules import Program
from fyke.server.gate import needs
from fyke.server.problems import Refusal
from fyke.server.replies import OF_BODIES, problems, reply, takes
from fyke.server.schemas import Answers, Explanation, QueryView
from fyke.server.selection import Selection
from fyke.server.service import Served, Service
from fyke.session.engine import Engine
from fyke.session.queries import answer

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

    pasts, where = await _pasts(service, rule_set), _further(request, "rule_set", "format")
    named = f"{rule_set}.{rule}" if rule_set else rule
    ask = partial(explaining.why_not, pasts, named, where, service.run.topology)
    return await _explained(service, request, ask, format)


@router.get("/queries", response_model=list[QueryView])
async def get_queries(service: Served) -> Response:
    """The queries that the rules define."""
    return reply(list(_queries(service)))


@router.get("/queries/{name:path}", response_model=Answers)
async def ask_query(
    service: Served, request: Request, name: str, rule_set: str | None = None
) -> Response:
    """Its answers now. Each further parameter, as in `?card=c7`, binds a column."""
    query, given = _query(service, name, rule_set), _further(request, "rule_set")
    program = service.run.engines[query.rule_set].runtime.network.program
    untyped = {
        c.name for q in program.queries if q.name == name for c in q.columns if c.type is t.ANY
    }
    values = {key: _as_json(text) if key in untyped else text for key, text in given.items()}
    return await _answers(service, query, values)


@router.post(
    "/queries/{name:path}",
    response_model=Answers,
    responses=problems(*OF_BODIES),
    openapi_extra=takes({"application/json": {"type": "object"}}),
)
async def ask_query_with_values(
    service: Served, request: Request, name: str, rule_set: str | None = None
) -> Response:
    """Likewise, with the values in a JSON object."""
    query = _query(service, name, rule_set)
    async with service.uploads.body(request) as data:
        values = _as_json(data or b"{}")
    if not isinstance(values, dict):
        raise Refusal(400, 'the body is no JSON object; send the values as {"card": "c7"}')
    return await _answers(service, query, values)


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


def _further(request: Request, *own: str) -> dict[str, str]:
    """`where.format` is for a field that has the name of a parameter."""
    pairs = [each for each in request.query_params.multi_items() if each[0] not in own]
    found = {name.removeprefix("where."): value for name, value in pairs}
    if len(found) < len(pairs):
        raise Refusal(422, "a field is named twice; give each one value")
    return found


def _as_json(text: str | bytes) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def _queries(service: Service) -> Iterator[QueryView]:
    for rule_set, engine in service.run.engines.items():
        for name, parameters in _parameters(engine.runtime.network.program).items():
            yield QueryView(rule_set=rule_set, name=name, parameters=list(parameters))


def _parameters(program: Program) -> dict[str, tuple[str, ...]]:
    outlets = program.views.outlets if program.views else ()
    return {
        **{each.name: () for each in outlets},
        **{each.name: each.names for each in program.queries},
        **{each.name: each.parameters for each in program.production_queries},
    }


def _query(service: Service, name: str, rule_set: str | None) -> QueryView:
    service.check_rule_set(rule_set)
    known = [each for each in _queries(service) if rule_set in (None, each.rule_set)]
    if not (found := [each for each in known if each.name == name]):
        hint = suggestion(name, (each.name for each in known))
        raise Refusal(404, f"no query is named {name!r}; {hint}")
    if found[1:]:
        raise Refusal(422, f"say which rule_set is meant: {' or '.join(e.rule_set for e in found)}")
    return found[0]


async def _answers(service: Service, query: QueryView, values: Mapping[str, object]) -> Response:
    def rows() -> list[dict[str, Any]]:
        runtime = service.run.engines[query.rule_set].runtime
        program, rules = runtime.network.program, service.book.running[query.rule_set].rules
        outlets = program.views.outlets if program.views else ()
        if all(each.name != query.name for each in outlets):
            try:
                return list(answer(rules, program, runtime, query.name, (), values))
            except (RunError, EvaluationError, RecursionError) as error:
                raise UsageError(f"{query.name} has no answer for these values: {error}") from None
        if values:
            raise UsageError(f"{query.name} is a SPARQL query, which takes no values")
        if runtime.on_columns or runtime.network.revise_within is not None:
            raise UsageError(
                "a SPARQL query cannot be asked with --runtime batch or --revise-within"
            )
        if (found := runtime.answers().get(query.name)) is None:
            return []
        names = [each.name for each in found.outlet.type.fields]
        return [dict(zip(names, row, strict=True)) for row, _ in found.records()]

    plain = [{k: _plain(v) for k, v in row.items()} for row in await service.desk.call(rows)]
    return reply({"rule_set": query.rule_set, "name": query.name, "rows": plain})


def _plain(value: Any) -> object:
    try:
        return json.loads(json_text(value))
    except KeyError:  # A DRL query can give any object.
        return str(value)
