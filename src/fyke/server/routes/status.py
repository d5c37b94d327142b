"""Tells how the server is, and who the caller is to it."""

import asyncio

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

import fyke
from fyke.server.census import network_of, newest_figures
from fyke.server.gate import caller_of, needs
from fyke.server.metrics import exposition
from fyke.server.replies import reply
from fyke.server.schemas import Access, Health, Network
from fyke.server.service import Served

router = APIRouter(tags=["status"])
_NO_TOKEN: dict[str, object] = {"security": [{}, {"token": []}]}


@router.get("/network", response_model=Network, dependencies=[needs("read")])
async def get_network(service: Served) -> Response:
    """Every part from producers to consumers, with its properties, counts, rules and types."""
    figures = await newest_figures(service)
    return await asyncio.to_thread(lambda: reply(network_of(service, figures)))


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}},
    dependencies=[needs("read")],
)
async def get_metrics(service: Served) -> Response:
    """For Prometheus."""
    text = await asyncio.to_thread(exposition, service, await newest_figures(service))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get(
    "/healthz",
    response_model=Health,
    responses={503: {"model": Health, "description": "The engine is stalled or has stopped."}},
    openapi_extra=_NO_TOKEN,
)
async def get_health(service: Served, request: Request) -> Response:
    """Needs no token, and never waits for the engine."""
    health, caller = service.desk.health(), caller_of(request)
    shown = health if "read" in caller.roles else Health(status=health.status, detail=None)
    return reply(shown, 200 if health.status == "ok" else 503)


@router.get("/access", response_model=Access, openapi_extra=_NO_TOKEN)
async def get_access(service: Served, request: Request) -> Response:
    """What this request's token may do."""
    caller = caller_of(request)
    own = {"name": caller.name, "roles": caller.roles, "version": fyke.__version__}
    return reply({"tokens": service.access is not None, **own})
