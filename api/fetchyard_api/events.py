"""A job's progress as server-sent events."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from fetchyard.failures import FetchyardError
from fetchyard.jobs import Job
from fetchyard_api.errors import error_json
from fetchyard_api.service import Service

_KEEP_ALIVE_SECONDS = 15
_DATA = {"anyOf": [{"$ref": f"#/components/schemas/{name}"} for name in ("Job", "ErrorReply")]}
EVENT_SCHEMA = {
    "type": "object",
    "required": ["event", "data"],
    "properties": {
        "event": {"enum": ["progress", "finished", "error"]},
        "data": {"type": "string", "contentMediaType": "application/json", "contentSchema": _DATA},
    },
}


async def events(service: Service, job: Job) -> AsyncIterator[str]:
    """A slow reader misses steps on the way, and never the end."""
    latest, sent, news = job, None, asyncio.Event()

    def note(polled: Job) -> None:
        nonlocal latest
        if polled != latest:
            latest = polled
            news.set()

    waiting = asyncio.ensure_future(service.wait(job.id, on_progress=note))
    waiting.add_done_callback(lambda _: news.set())
    try:
        while not waiting.done():
            news.clear()
            if latest is sent:
                yield ": still here\n\n"
            elif not latest.finished:
                yield _event("progress", (sent := latest).model_dump_json())
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), _KEEP_ALIVE_SECONDS)
        job = waiting.result()
        yield _event("finished" if job.finished else "progress", job.model_dump_json())
    except FetchyardError as error:
        yield _event("error", error_json(error))
    finally:
        waiting.cancel()


def _event(name: str, data: str) -> str:
    return f"event: {name}\ndata: {data}\n\n"
