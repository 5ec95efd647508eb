"""Gets jobs to workers, and says what is in the way."""

import time
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from fetchyard import broker_urls
from fetchyard.broker import Broker
from fetchyard.client import on_demand
from fetchyard.failures import FetchyardError
from fetchyard.jobs import Job
from fetchyard.kinds import KINDS
from fetchyard.roles import ROLES
from fetchyard.status import Health, Worker
from fetchyard.store.db.database import Database, disk_full
from fetchyard.store.engine import claims, jobs, workers
from fetchyard.store.engine.workers import LiveWorker
from fetchyard.work import Lane, Ready

_START_UP_SECONDS = 20


class Dispatcher:
    """Sees that jobs have workers. One serves all of a client's jobs."""

    def __init__(self, database: Database) -> None:
        self.database, self._broker, self._settings = database, Broker(database.settings), database.settings
        self._starts_workers = self._settings.autostart and not self._broker.shared
        self._started_at = -float("inf")

    def close(self) -> None:
        self._broker.close()

    def dispatch(self, job_id: str, kind: str, lanes: Collection[Lane]) -> None:
        """Send a task for each of these lanes in which the job has steps. With no broker, the sweepers do."""
        if not self._broker.shared:
            return
        if len(lanes) > 1:
            with self.database.read() as connection:
                in_use = claims.lanes_of_jobs(connection, [job_id])[job_id]
            lanes = [lane for lane in lanes if lane in in_use]
        for lane in lanes:
            self._broker.send(Ready(job_id, kind, lane))

    def health(self) -> Health:
        broker: Literal["ok", "unreachable"] = "ok" if self._broker.reachable() else "unreachable"
        try:
            with self.database.read() as connection:
                alive = workers.alive(connection)
                missing = _missing_roles(claims.lanes_with_queued_steps(connection), alive)
            full = self.disk_is_full()
        except FetchyardError:
            return Health(status="down", database="unreachable", broker=broker, workers=0)
        working = alive and broker == "ok" and not full and not missing
        status: Literal["ok", "degraded"] = "ok" if working else "degraded"
        return Health(status=status, database="ok", broker=broker, workers=len(alive), missing_roles=missing)

    def attend(self, job_id: str, waited: float = 0) -> str | None:
        """Start workers for the job if that is ours to do, and say what holds it up."""
        with self.database.read() as connection:
            pool = jobs.pool_of(connection, job_id)
            alive = workers.who_may_run(connection, pool)
            lanes = claims.lanes_of_jobs(connection, [job_id])[job_id]
        if any(worker.disk_full for worker in alive) or not self.database.has_room():
            return disk_full().message
        if self._starts_workers:
            steady = [worker for worker in alive if worker.pool is None]
            if (not steady or _missing_roles(lanes, steady)) and not on_demand.is_running(self._settings, pool):
                self._take_over(job_id, pool)
            if not alive and waited > _START_UP_SECONDS:
                return f"The workers are slow to start. If this lasts, see {on_demand.log_file(self._settings)}."
            return None
        # This comes first, since workers do not start while their broker is away.
        if waited and (url := self._settings.broker_url) and not self._broker.reachable():
            name = broker_urls.parse(url.get_secret_value()).name
            return f"{name} is unreachable. The job is safe, and goes on when it is back. `fetchyard doctor` says why."
        return _lack_of_workers(lanes, alive)

    def warn(self, read: Iterable[Job]) -> None:
        """Add to the warnings of each unfinished job what holds it up."""
        unfinished = [job for job in read if not job.finished and job.kind in KINDS]
        if not unfinished:
            return
        if self.disk_is_full():
            for job in unfinished:
                job.warnings.append(disk_full().message)
        elif not self._starts_workers:
            with self.database.read() as connection:
                alive = workers.alive(connection)
                lanes = claims.lanes_of_jobs(connection, [job.id for job in unfinished])
            for job in unfinished:
                if lack := _lack_of_workers(lanes[job.id], alive):
                    job.warnings.append(lack)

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


def _missing_roles(lanes: Collection[str], alive: Sequence[Worker | LiveWorker]) -> list[str]:
    present = {role for worker in alive for role in worker.roles}
    return [role for role, its in ROLES.items() if role not in present and any(lane in lanes for lane in its)]


def _lack_of_workers(lanes: Collection[str], alive: Sequence[Worker | LiveWorker]) -> str | None:
    missing = _missing_roles(lanes, alive)
    if not alive:
        needs = f" for the {missing[0]} role" if len(missing) == 1 else ""
        return f"No worker is running, so the job waits{needs}. Start one with `fetchyard worker` or `fetchyard serve`."
    if missing:
        role = missing[0]
        return f"No {role} worker is running, so the job waits. Start one with `fetchyard worker --role {role}`."
    return None
