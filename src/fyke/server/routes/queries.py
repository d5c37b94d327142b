"""Lists the queries that the rules define, and answers them on the engine's thread."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request, Response

from fyke.io.writers.row_text import json_text
from fyke.model import types as t
from fyke.model.errors import EvaluationError, RunError, UsageError, suggestion
from fyke.model.rules import Program
from fyke.server.gate import needs
from fyke.server.parameters import further
from fyke.server.problems import Refusal
from fyke.server.replies import OF_BODIES, problems, reply, takes
from fyke.server.schemas import Answers, QueryView
from fyke.server.service import Served, Service
from fyke.session.queries import answer

router = APIRouter(tags=["questions"], dependencies=[needs("read")])


@router.get("/queries", response_model=list[QueryView])
async def get_queries(service: Served) -> Response:
    """The queries that the rules define."""
    return reply(list(_queries(service)))


@router.get("/queries/{name:path}", response_model=Answers)
async def ask_query(
    service: Served, request: Request, name: str, rule_set: str | None = None
) -> Response:
    """Its answers now. Each further parameter, as in `?card=c7`, binds a column."""
    query, given = _query(service, name, rule_set), further(request, "rule_set")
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
