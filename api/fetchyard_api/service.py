"""The client as a server needs it: with a limit on queued jobs, and with waits that end when the server stops."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any

from fastapi import Depends, Request

from fetchyard.async_client import AsyncClient
from fetchyard.failures import FetchyardError
from fetchyard.results import Job
from fetchyard.settings import Settings
from fetchyard.specs import JobSpec
from fetchyard.store import activity, items


class Service(AsyncClient):
    read = AsyncClient._read

    def __init__(self, settings: Settings) -> None:
        # A server's workers are its own children, or somebody else's concern.
        super().__init__(settings.model_copy(update={"autostart": False}))
        self.stopping = asyncio.Event()

    async def submit(
        self, request: JobSpec | Mapping[str, Any], *, idempotency_key: str | None = None, allow_private: bool = False
    ) -> Job:
        def admit() -> Job:
            self._check_room(idempotency_key)
            return self._client.submit(request, idempotency_key=idempotency_key, allow_private=allow_private)

        # Counting in the thread that writes keeps a burst from passing the limit together.
        return await self._in_thread(admit, writes=True)

    async def wait(
        self,
        job_id: str,
        timeout: float | None = None,
        *,
        on_progress: Callable[[Job], Awaitable[None] | None] | None = None,
    ) -> Job:
        return await self._unless(self.stopping.wait(), job_id, super().wait(job_id, timeout, on_progress=on_progress))

    async def wait_for_caller(self, request: Request, job_id: str, seconds: float) -> Job:
        """A wait that also ends when the caller hangs up."""
        return await self._unless(_hang_up(request), job_id, self.wait(job_id, seconds))

    async def _unless(self, interruption: Awaitable[object], job_id: str, wait: Awaitable[Job]) -> Job:
        waiting, interrupted = asyncio.ensure_future(wait), asyncio.ensure_future(interruption)
        try:
            await asyncio.wait((waiting, interrupted), return_when=asyncio.FIRST_COMPLETED)
            if waiting.done():
                return waiting.result()
        finally:
            waiting.cancel()
            interrupted.cancel()
        return await self.job(job_id)

    def _check_room(self, idempotency_key: str | None) -> None:
        limit = self.settings.max_queued_jobs
        with self._client._database.read() as connection:
            if items.count_unfinished(connection) < limit:
                return
            if idempotency_key and activity.knows_key(connection, idempotency_key):
                return
        message = (
            f"The queue is at its limit of {limit:,} unfinished jobs. "
            "Try again when some have ended, send many requests as one batch, or raise FETCHYARD_MAX_QUEUED_JOBS."
        )
        raise FetchyardError("rate_limited", message, blame="us", transient=True)


async def _hang_up(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
