"""The clients of long-running doors. A server's limits the queue, and has the readings that its pages show."""

from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

from fetchyard.client.asynchronous import AsyncClient
from fetchyard.settings import Settings
from fetchyard.store.db.database import Connection
from fetchyard.store.engine import items
from fetchyard.store.stats import activity, metrics

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")


def _reading(
    query: Callable[Concatenate[Connection, _Arguments], _Value],
) -> Callable[Concatenate[AsyncClient, _Arguments], Coroutine[Any, Any, _Value]]:
    async def read(self: AsyncClient, /, *arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Value:
        return await self._read(query, *arguments, **options)

    return read


class BridgeClient(AsyncClient):
    """An agent may come back for a job that it began earlier, so a bridge resumes the jobs that have no workers."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._client._dispatcher.resume_all()


class ServerClient(AsyncClient):
    def __init__(self, settings: Settings) -> None:
        # A server's workers are its own children, or somebody else's concern.
        super().__init__(settings.model_copy(update={"autostart": False}))
        self._client._queue_limit = settings.max_queued_jobs
        self._client._dispatcher.of_server = True

    request_of = _reading(items.request_of)
    causes = _reading(activity.causes)
    throughput = _reading(activity.throughput)
    job_throughput = _reading(activity.job_throughput)
    unfinished_jobs = _reading(activity.unfinished_jobs)
    library_size = _reading(activity.library_size)
    newest_pages = _reading(activity.newest_pages)
    gauges = _reading(metrics.gauges)
    metric_totals = _reading(metrics.totals)
