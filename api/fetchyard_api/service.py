"""What the routes share: the client, the limit on queued jobs, and waits that end when the server stops."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from fastapi import Depends, Request

from fetchyard.async_client import AsyncClient
from fetchyard.results import Job


class Service:
    def __init__(self, client: AsyncClient) -> None:
        self.client, self.settings = client, client.settings
        self.stopping = asyncio.Event()

    async def submit(self, request: Mapping[str, Any], idempotency_key: str | None = None) -> Job:
        return await self.client.submit(request, idempotency_key=idempotency_key)

    async def wait(self, job_id: str, seconds: float, on_progress: Callable[[Job], None] | None = None) -> Job:
        """The job when it ends or after `seconds`. A server that is stopping answers at once."""
        waiting = asyncio.ensure_future(self.client.wait(job_id, seconds, on_progress=on_progress))
        stopping = asyncio.ensure_future(self.stopping.wait())
        try:
            await asyncio.wait((waiting, stopping), return_when=asyncio.FIRST_COMPLETED)
            return waiting.result() if waiting.done() else await self.client.job(job_id)
        finally:
            waiting.cancel()
            stopping.cancel()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
