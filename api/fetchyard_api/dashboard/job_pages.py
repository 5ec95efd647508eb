"""The overview, and a job's pages."""

import asyncio
import re
from typing import Any, Literal, get_args

from fastapi import APIRouter, Request, Response

from fetchyard.kinds import has_items, items_are_pages
from fetchyard.results import Change, ItemState, JobState
from fetchyard_api.dashboard.rendering import page
from fetchyard_api.service import Served

router = APIRouter()

Period = Literal["5m", "1h", "24h"]
_PERIOD_SECONDS = {"5m": 300, "1h": 3600, "24h": 86400}
_BARS = 60
_ROWS = 25
_UNAVAILABLE = re.compile(r"--- summarization unavailable \(\w+: (.*?)\) ---\s*", re.DOTALL)


@router.get("/")
async def overview(
    request: Request, service: Served, cursor: str = "", state: JobState | None = None, period: Period = "5m"
) -> Response:
    jobs, unfinished, throughput, stored, health = await asyncio.gather(
        service.jobs(cursor=cursor, limit=_ROWS, state=state),
        service.unfinished_jobs(),
        service.throughput(_PERIOD_SECONDS[period], _BARS),
        service.library_size(),
        service.health(),
    )
    choices = {"state": state, "states": get_args(JobState), "period": period, "periods": get_args(Period)}
    readings = {"jobs": jobs, "unfinished": unfinished, "throughput": throughput, "stored": stored, "health": health}
    return page(request, "overview", cursor=cursor, **choices, **readings)


@router.get("/jobs/{job_id}")
async def job_page(
    request: Request,
    service: Served,
    job_id: str,
    cursor: str = "",
    state: ItemState | None = None,
    change: Change | None = None,
) -> Response:
    job = await service.wait(job_id, 0)  # Unlike a plain read, this says what holds the job up.
    values: dict[str, Any] = {"spec": await service.request_of(job_id)}
    if has_items(job.kind):
        values["items"], values["causes"], values["throughput"] = await asyncio.gather(
            service.items(
                job_id, cursor=cursor, limit=_ROWS, state=state, change=change, results=not items_are_pages(job.kind)
            ),
            service.causes(job_id),
            service.job_throughput(job_id, _BARS),
        )
    values |= {"job": job, "cursor": cursor, "state": state, "change": change, "split_answer": _split_answer}
    return await asyncio.to_thread(page, request, "job", 200, **values)


@router.get("/jobs/{job_id}/skipped-links")
async def skipped_links_page(request: Request, service: Served, job_id: str, cursor: str = "") -> Response:
    links = await service.skipped_links(job_id, cursor=cursor)
    return page(request, "skipped_links", job=await service.job(job_id), links=links, cursor=cursor)


@router.get("/jobs/{job_id}/diffs/{snapshot_id}")
async def diff_page(request: Request, service: Served, job_id: str, snapshot_id: str) -> Response:
    lines = (await service.diff(job_id, snapshot_id)).split("\n")[2:]
    return page(
        request, "diff", job=await service.job(job_id), snapshot=await service.snapshot(snapshot_id), lines=lines
    )


def _split_answer(answer: str) -> tuple[str | None, str]:
    """Why no model wrote it, if it says so, and the rest."""
    marker = _UNAVAILABLE.match(answer)
    return (marker[1], answer[marker.end() :]) if marker else (None, answer)
