"""Waiting for a job: polling with back-off, and saying so when it cannot move."""

import time

from fetchyard.client.dispatcher import Dispatcher
from fetchyard.failures import FetchyardError
from fetchyard.jobs import Job
from fetchyard.store.engine import items

_OUTAGE_SECONDS = 120


class Waiter:
    """One caller's wait for one job. It holds no connection between polls."""

    def __init__(self, dispatcher: Dispatcher, job_id: str, timeout: float | None) -> None:
        self._dispatcher, self._job_id = dispatcher, job_id
        self._started = self._read_at = time.monotonic()
        self._deadline = float("inf") if timeout is None else self._started + timeout
        self._attended_at = -float("inf")
        self._job: Job | None = None
        self._hindrance: str | None = None

    def poll(self) -> Job:
        """The job now. If it cannot move, its last warning says why."""
        now = time.monotonic()
        try:
            with self._dispatcher.database.read() as connection:
                self._job = items.read_job(connection, self._job_id)
            self._read_at = now
            if self._job.finished:
                return self._job
            if now - self._attended_at > 1:
                waited = now - self._started if self._attended_at > 0 else 0
                self._hindrance, self._attended_at = self._dispatcher.attend(self._job_id, waited), now
        except FetchyardError as error:
            # The job outlives a restart of the database, so its waiter does too.
            if not (error.transient and self._job and now - self._read_at < _OUTAGE_SECONDS):
                raise
            self._hindrance = error.message
        if self._hindrance:
            return self._job.model_copy(update={"warnings": [*self._job.warnings, self._hindrance]})
        return self._job

    def pause(self) -> float | None:
        """Seconds until the next poll, or None when the wait is over."""
        now = time.monotonic()
        if (self._job and self._job.finished) or now >= self._deadline:
            return None
        return min(max(0.005, (now - self._started) / 10), 0.25, self._deadline - now)
