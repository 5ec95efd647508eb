"""Gets jobs to workers, and says what is in the way."""

import time
from collections.abc import Collection
from typing import Literal

from fetchyard.broker import Broker
from fetchyard.client import on_demand
from fetchyard.failures import FetchyardError
from fetchyard.status import Health
from fetchyard.store.db.database import Database, disk_full
from fetchyard.store.engine import jobs, workers
from fetchyard.work import Lane

_START_UP_SECONDS = 20


class Dispatcher:
    """Sees that jobs have workers. One serves all of a client's jobs."""

    def __init__(self, database: Database) -> None:
        self.database, self._broker, self._settings = database, Broker(database.settings), database.settings
        self._started_at = -float("inf")

    def close(self) -> None:
        self._broker.close()

    def dispatch(self, job_id: str, kind: str, lanes: Collection[Lane]) -> None:
        """Tell the workers that the job has steps in these lanes."""
        if lanes and self._broker.shared:
            self._broker.wake(lanes)

    def health(self) -> Health:
        broker: Literal["ok", "unreachable"] = "ok" if self._broker.reachable() else "unreachable"
        try:
            with self.database.read() as connection:
                alive = len(workers.alive(connection))
            full = self.disk_is_full()
        except FetchyardError:
            return Health(status="down", database="unreachable", broker=broker, workers=0)
        working = alive and broker == "ok" and not full
        return Health(status="ok" if working else "degraded", database="ok", broker=broker, workers=alive)

    def attend(self, job_id: str, waited: float = 0) -> str | None:
        """Start workers for the job if that is ours to do, and say what holds it up."""
        settings = self._settings
        with self.database.read() as connection:
            pool = jobs.pool_of(connection, job_id)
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
