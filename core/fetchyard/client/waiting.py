"""Following a job: polling with back-off, seeing that it has workers, and saying so when it cannot move."""

import time

from fetchyard.broker import Broker
from fetchyard.client import on_demand
from fetchyard.failures import FetchyardError
from fetchyard.results import Job
from fetchyard.store.db.database import Database, disk_full
from fetchyard.store.engine import items, jobs, workers

_START_UP_SECONDS = 20
_OUTAGE_SECONDS = 120


class Attendant:
    """Sees that jobs have workers. One serves all of a client's jobs."""

    def __init__(self, database: Database, broker: Broker) -> None:
        self.database, self._broker, self._settings = database, broker, database.settings
        self._started_at = -float("inf")

    def attend(self, job_id: str, waited: float = 0) -> str | None:
        """Start workers for the job if that is ours to do, and say what holds it up."""
        settings = self._settings
        with self.database.read() as connection:
            pool = items.job_row(connection, job_id).pool
            alive = workers.who_may_run(connection, pool)
        if any(worker.disk_full for worker in alive) or not self.database.has_room():
            return disk_full().message
        if settings.autostart and not self._broker.shared:
            steady = any(worker.pool is None for worker in alive)
            if not steady and not on_demand.is_running(settings, pool):
                self._take_over(job_id, pool)
            if not alive and waited > _START_UP_SECONDS:
                return f"The workers are slow to start. If this lasts, see {on_demand.log_file(settings)}."
        elif not alive:
            return "No worker is running, so the job waits. Start one with `fetchyard worker` or `fetchyard serve`."
        elif waited and not self._broker.reachable():
            return "Redis is unreachable. The job is safe, and goes on when Redis is back. Check FETCHYARD_BROKER_URL."
        return None

    def disk_is_full(self) -> bool:
        """SQLite's disk is down to its reserve, or a worker has found Postgres's full."""
        if self.database.embedded:
            return not self.database.has_room()
        with self.database.read() as connection:
            return workers.any_lacks_room(connection)

    def _take_over(self, job_id: str, pool: str) -> None:
        ours = self._settings._pool
        if pool != ours:
            with self.database.write() as connection:
                jobs.adopt(connection, job_id, ours)
        if time.monotonic() - self._started_at > 3 and not on_demand.is_running(self._settings, ours):
            self._started_at = time.monotonic()
            on_demand.start(self._settings)


class Watch:
    """One caller's wait for one job. It holds no connection between polls."""

    def __init__(self, attendant: Attendant, job_id: str, timeout: float | None) -> None:
        self._attendant, self._job_id = attendant, job_id
        self._started = self._read_at = time.monotonic()
        self._deadline = float("inf") if timeout is None else self._started + timeout
        self._attended_at = -float("inf")
        self._job: Job | None = None
        self._hindrance: str | None = None

    def poll(self) -> Job:
        """The job now. If it cannot move, its last warning says why."""
        now = time.monotonic()
        try:
            with self._attendant.database.read() as connection:
                self._job = items.read_job(connection, self._job_id)
            self._read_at = now
            if self._job.finished:
                return self._job
            if now - self._attended_at > 1:
                waited = now - self._started if self._attended_at > 0 else 0
                self._hindrance, self._attended_at = self._attendant.attend(self._job_id, waited), now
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
