"""Shows the rules, and checks, previews and applies changes to them."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import ValidationError

from fyke.languages.sources import decoded
from fyke.model.errors import UsageError
from fyke.server import drafts
from fyke.server.gate import needs
from fyke.server.problems import Refusal, complaint
from fyke.server.replies import OF_BODIES, problems, reply, takes
from fyke.server.rulebook import version_of
from fyke.server.schemas import Applied, Checked, Draft, Edit, Preview, Rules
from fyke.server.service import Served, Service
from fyke.server.workers import aside, check_caller
from fyke.session.options import limits_of

router = APIRouter(tags=["rules"])
_changes = APIRouter(dependencies=[needs("admin")], responses=problems(*OF_BODIES))
_DRAFT = takes({"application/json": {"$ref": "#/components/schemas/Draft"}})
_Version = Annotated[str | None, Header(description="The ETag of the rules that were edited.")]


@router.get("/rules", response_model=Rules, dependencies=[needs("read")])
async def get_rules(service: Served) -> Response:
    """The text of every rule file that runs."""
    running = service.book.running
    version, files = version_of(running), list(service.book.files(running))
    rules = Rules(version=version, lasting=service.desk.is_lasting, files=files)
    return reply(rules, headers={"ETag": f'"{version}"'})


@_changes.put("/rules", response_model=Applied, responses=problems(412), openapi_extra=_DRAFT)
async def put_rules(service: Served, request: Request, if_match: _Version = None) -> Response:
    """Changes the rules. Those that mean what they did keep their state, and plain facts stay."""
    return await _applied(service, request, await _draft_in(service, request), if_match)


@_changes.post("/rules/check", response_model=Checked, openapi_extra=_DRAFT)
async def check_rules(service: Served, request: Request) -> Response:
    """The errors and warnings that the rules would have. Nothing changes."""
    try:
        proposal = await _proposed(service, request, await _draft_in(service, request))
    except drafts.BadRules as error:
        return reply(Checked(ok=False, findings=error.findings))
    return reply(Checked(ok=True, findings=proposal.warnings))


@_changes.post("/rules/diff", response_model=Preview, openapi_extra=_DRAFT)
async def diff_rules(
    service: Served,
    request: Request,
    basis: Annotated[
        Literal["store", "history"] | None,
        Query(description="The --store, or the --history in memory. Default: any store."),
    ] = None,
) -> Response:
    """How the results for earlier events would differ. Nothing changes."""
    from fyke.session import comparing

    name, old, new, plan, _ = await _proposed(service, request, await _draft_in(service, request))
    store = service.store_of(name)
    if basis == "store" and not store:
        raise Refusal(422, "the rule set has no store; ask for basis=history, or give --store")
    await service.desk.catch_up()
    notes = []
    if store and basis != "history":
        limits = limits_of(service.run.options)
        compare = partial(comparing.on_store, old.rules, new.rules, store, options=limits)
        try:
            found = await service.replayer.do(lambda: compare().to_dict(), request)
            return reply({"rule_set": name, "basis": "store", **found})
        except UsageError as error:
            if basis:
                raise
            notes.append(f"the store was not used: {error}")
    past = await service.desk.call(service.run.engines[name].recording)
    compare = partial(comparing.on_recording, past, plan.program)
    found = await service.replayer.do(lambda: compare().to_dict(), request)
    return reply(
        {"rule_set": name, "basis": "history", **found, "notes": [*notes, *found["notes"]]}
    )


@_changes.put(
    "/rules/{name}",
    response_model=Applied,
    responses=problems(412),
    openapi_extra=takes({"text/plain": {"type": "string"}}),
)
async def put_rule_file(
    service: Served,
    request: Request,
    name: str,
    rule_set: str | None = None,
    if_match: _Version = None,
) -> Response:
    """As PUT /rules, for one file whose text is the body."""
    async with service.uploads.body(request) as data:
        edit = Edit(name=name, text=decoded(data).encode(errors="replace").decode())
    draft = Draft(files=[edit], rule_set=rule_set, version=None)
    return await _applied(service, request, draft, if_match)


router.include_router(_changes)


async def _draft_in(service: Service, request: Request) -> Draft:
    async with service.uploads.body(request) as data:
        try:
            return Draft.model_validate_json(data)
        except ValidationError as error:
            shape = '{"files": [{"name": "rules.drl", "text": "..."}]}'
            advice = f"send {shape}, or PUT the bare text to /rules/NAME"
            raise Refusal(422, f"{complaint(error.errors())}; {advice}") from None


async def _proposed(service: Service, request: Request, draft: Draft) -> drafts.Proposal:
    return await service.loader.do(partial(drafts.proposed, service, draft), request)


async def _applied(service: Service, request: Request, draft: Draft, tag: str | None) -> Response:
    version = draft.version or (tag.removeprefix("W/").strip('"') if tag and tag != "*" else None)
    proposal = await _proposed(service, request, draft)
    engine = service.run.engines[proposal.rule_set]
    if engine.past is not None and await aside(partial(drafts.may_loop, service, proposal)):
        # It takes no worker's turn: if it never ends, a better draft must still get through.
        await aside(partial(drafts.try_out, proposal, await service.desk.call(engine.recording)))
        await check_caller(request)
    applied = await service.desk.call(partial(drafts.apply, service, proposal, version))
    return reply(applied, headers={"ETag": f'"{applied.version}"'})
