"""Stored pages, the library, domain statistics and the service's status."""

import asyncio
from bisect import bisect_right
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from fetchyard import broker_urls
from fetchyard_api.dashboard import prose
from fetchyard_api.dashboard.rendering import page
from fetchyard_api.service import Served

router = APIRouter()

_Offset = Annotated[int, Query(ge=0)]
_NEWEST_PAGES = 25


@router.get("/snapshots/{snapshot_id}")
async def snapshot_page(
    request: Request, service: Served, snapshot_id: str, start: _Offset = 0, end: _Offset = 0
) -> Response:
    """Shows the part of the page that holds `start`, and highlights from there to `end`."""
    snapshot = await service.snapshot(snapshot_id)

    def render() -> Response:
        cuts = prose.parts(snapshot.markdown)
        part = min(bisect_right(cuts, start), len(cuts) - 1)
        # A quote that crosses a cut brings the next part with it.
        first, last = cuts[part - 1], cuts[min(part + (end > cuts[part]), len(cuts) - 1)]
        html = prose.render(snapshot.markdown[first:last], (start - first, end - first) if end > start else None)
        return page(request, "snapshot", snapshot=snapshot, html=html, cuts=cuts, part=part)

    return await asyncio.to_thread(render)


@router.get("/snapshots/{snapshot_id}/markdown")
async def snapshot_markdown(service: Served, snapshot_id: str) -> Response:
    return PlainTextResponse((await service.snapshot(snapshot_id)).markdown)


@router.get("/library")
async def library_page(request: Request, service: Served) -> Response:
    newest = await service.newest_pages(_NEWEST_PAGES)
    return page(request, "library", stored=await service.library_size(), newest=newest)


@router.get("/domains")
async def domains_page(request: Request, service: Served, cursor: str = "") -> Response:
    domains = await service.domains(cursor=cursor)
    return page(request, "domains", domains=domains, totals=await service.domain_totals(), cursor=cursor)


@router.get("/status")
async def status_page(request: Request, service: Served) -> Response:
    health = await service.health()
    workers = await service.workers() if health.database == "ok" else []
    # Workers can differ, so each state that any of them reports is shown.
    reported = {(each.name, each.state): each for worker in workers for each in worker.capabilities}
    capabilities = sorted(reported.values(), key=lambda each: ("failing", "on", "unverified", "off").index(each.state))
    url = service.settings.broker_url
    parts = {
        "database": "Postgres" if service.settings.database_url else "SQLite",
        "broker": broker_urls.parse(url.get_secret_value()).name if url else "In memory",
    }
    return page(request, "status", health=health, workers=workers, capabilities=capabilities, **parts)
