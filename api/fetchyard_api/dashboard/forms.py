"""What the dashboard's forms do. The guard has refused those that come from another site."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from fetchyard.failures import FetchyardError
from fetchyard.kinds import has_items
from fetchyard_api.access import COOKIE, SESSION_SECONDS
from fetchyard_api.dashboard.rendering import go_to, page
from fetchyard_api.errors import status_of
from fetchyard_api.service import Served

router = APIRouter()

_Field = Annotated[str, Form()]
_OWN_PATH = re.compile(r"/(?!/)[\w/?&=%.~+-]*", re.ASCII)
# Most fetches and searches end within this, which spares their page a flash of "queued".
_BRIEF_WAIT_SECONDS = 0.5


@router.post("/jobs")
async def start_job(request: Request, service: Served) -> Response:
    async with request.form(max_files=0, max_part_size=service.settings.max_request_bytes) as form:
        given = {name: str(value) for name, value in form.items() if str(value).strip()}
    spec: dict[str, Any] = dict(given)
    if "items" in given:
        lines = enumerate(given["items"].splitlines(), 1)
        spec["items"] = [{"input": line, "line": number} for number, line in lines if line.strip()]
    if given.get("kind") == "search":
        spec |= {"content": "highlights", "max_results": 10}
    elif given.get("kind") == "batch" and "source" in spec:
        spec["defaults"] = {"source": spec.pop("source")}
    try:
        job = await service.submit(spec)
    except FetchyardError as error:
        return page(request, "start", status_of(error), given=given, error=error)
    if not has_items(job.kind):
        await service.wait(job.id, _BRIEF_WAIT_SECONDS)
    return go_to(f"/jobs/{job.id}")


@router.post("/jobs/{job_id}/cancel")
async def cancel(service: Served, job_id: str) -> Response:
    return go_to(f"/jobs/{(await service.cancel(job_id)).id}")


@router.post("/jobs/{job_id}/retry")
async def retry(service: Served, job_id: str) -> Response:
    return go_to(f"/jobs/{(await service.retry(job_id)).id}")


@router.post("/jobs/{job_id}/delete")
async def delete(service: Served, job_id: str) -> Response:
    await service.delete(job_id)
    return go_to("/")


@router.get("/sign-in")
async def sign_in_page(request: Request, service: Served, next: str = "/") -> Response:
    return page(request, "sign_in", next=next, refused=False) if service.settings.api_token else go_to("/")


@router.post("/sign-in")
async def sign_in(request: Request, token: _Field = "", next: _Field = "/") -> Response:
    if not request.app.state.access.is_token(token.strip()):
        return page(request, "sign_in", 401, next=next, refused=True)
    response = go_to(next if _OWN_PATH.fullmatch(next) else "/")
    # Behind a proxy that ends TLS, only the browser's Origin shows it.
    secure = request.headers.get("origin", "").startswith("https://")
    session = request.app.state.access.new_session()
    response.set_cookie(COOKIE, session, SESSION_SECONDS, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
async def sign_out() -> Response:
    response = go_to("/sign-in")
    response.delete_cookie(COOKIE)
    return response
