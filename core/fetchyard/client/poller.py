"""Lets any number of async waiters share one query, so that a wait costs almost nothing while its job is still."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from fetchyard.client.waiting import Waiter
from fetchyard.failures import FetchyardError
from fetchyard.jobs import Job
from fetchyard.store.stats.activity import JobStatus

_LONGEST_PAUSE = 0.1
# A crowd reads its jobs no more often than this in all: for progress, and to see what holds a job up.
_PROGRESS_READS_A_SECOND, _ROUTINE_READS_A_SECOND = 100, 20
_ROUTINE_SECONDS = 1, 15


@dataclass(eq=False)
class _Sleeper:
    waiter: Waiter
    job: Job
    wants_progress: bool
    since: float = field(default_factory=time.monotonic)
    woken: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def seen(self) -> JobStatus:
        counts = self.job.progress
        return JobStatus(self.job.state, counts.total, counts.done + counts.failed + counts.skipped)

    def has_news(self, status: JobStatus | None, crowd: int) -> bool:
        if status is None or status.state not in ("queued", "running") or self.waiter.pause() is None:
            return True
        slept = time.monotonic() - self.since
        if status != self.seen and self.wants_progress and slept >= crowd / _PROGRESS_READS_A_SECOND:
            return True
        shortest, longest = _ROUTINE_SECONDS
        return slept >= min(max(shortest, crowd / _ROUTINE_READS_A_SECOND), longest)


class Poller:
    """Serves the waiters of one event loop. Its task runs only while there are any."""

    def __init__(self, read_statuses: Callable[[set[str]], Awaitable[dict[str, JobStatus]]]) -> None:
        self._read_statuses = read_statuses
        self._sleepers: set[_Sleeper] = set()
        self._task: asyncio.Task[None] | None = None
        self._newcomer: asyncio.Future[None] | None = None

    async def sleep(self, waiter: Waiter, job: Job, *, wants_progress: bool) -> None:
        """Return when the job is worth reading again."""
        sleeper = _Sleeper(waiter, job, wants_progress)
        self._sleepers.add(sleeper)
        self._task = self._task or asyncio.create_task(self._run())
        if self._newcomer and not self._newcomer.done():
            self._newcomer.set_result(None)
        try:
            await sleeper.woken.wait()
        finally:
            self._sleepers.discard(sleeper)

    async def _run(self) -> None:
        try:
            while self._sleepers:
                await self._pause()
                sleepers = list(self._sleepers)
                try:
                    statuses = await self._read_statuses({sleeper.job.id for sleeper in sleepers}) if sleepers else {}
                except FetchyardError:
                    # Each waiter meets the outage at its next routine read, and decides how long to bear it.
                    statuses = {sleeper.job.id: sleeper.seen for sleeper in sleepers}
                for sleeper in sleepers:
                    if sleeper.has_news(statuses.get(sleeper.job.id), len(sleepers)):
                        self._sleepers.discard(sleeper)
                        sleeper.woken.set()
        finally:
            self._task = self._newcomer = None
            for sleeper in self._sleepers:
                sleeper.woken.set()

    async def _pause(self) -> None:
        """As long as the most eager waiter allows. A new job often ends within milliseconds."""
        started = time.monotonic()
        while True:
            pause = min([_LONGEST_PAUSE, *(sleeper.waiter.pause() or 0 for sleeper in self._sleepers)])
            if (left := started + pause - time.monotonic()) <= 0:
                return
            self._newcomer = asyncio.get_running_loop().create_future()
            await asyncio.wait([self._newcomer], timeout=left)
            if not self._newcomer.done():
                return
