"""A job's progress as server-sent events."""

import asyncio
from collections.abc import AsyncIterator

from fastapi.sse import ServerSentEvent

from fetchyard.failures import FetchyardError
from fetchyard.jobs import Job
from fetchyard_api.errors import error_json
from fetchyard_api.service import Service

_DATA = {"anyOf": [{"$ref": f"#/components/schemas/{name}"} for name in ("Job", "ErrorReply")]}
EVENT_SCHEMA = {
    "type": "object",
    "required": ["event", "data"],
    "properties": {
        "event": {"enum": ["progress", "finished", "error"]},
        "data": {"type": "string", "contentMediaType": "application/json", "contentSchema": _DATA},
    },
}


async def events(service: Service, job: Job) -> AsyncIterator[ServerSentEvent]:
    """A slow reader misses steps on the way, and never the end."""
    latest, news = job, asyncio.Event()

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
            if not latest.finished:
                yield ServerSentEvent(event="progress", data=latest)
            await news.wait()
        job = waiting.result()
        yield ServerSentEvent(event="finished" if job.finished else "progress", data=job)
    except FetchyardError as error:
        yield ServerSentEvent(event="error", raw_data=error_json(error))
    finally:
        waiting.cancel()
