"""What one worker process holds beside Celery: its lanes, its sweeper, and its leases, until it leaves."""

import logging
import os
import threading
import time
from collections.abc import Sequence

from celery.worker import state

from fetchyard.broker import Broker
from fetchyard.failures import FetchyardError
from fetchyard.roles import ROLES
from fetchyard.settings import Settings
from fetchyard.store.db.database import Database
from fetchyard.store.engine import job_settings, leases, workers
from fetchyard.store.engine.claims import Claimant
from fetchyard.telemetry.redaction import Redactor
from fetchyard.work import Lane, Ready
from fetchyard_worker import handlers
from fetchyard_worker.context import Context
from fetchyard_worker.runtime.lanes import LaneSlots
from fetchyard_worker.runtime.supervisor import STOP_SECONDS
from fetchyard_worker.runtime.sweeper import Sweeper
from fetchyard_worker.runtime.tasks import SingleStep, Slice

_FINISH_SECONDS, _FAREWELL_SECONDS = 5, 1
_SPARE_THREADS = 8
_log = logging.getLogger(__name__)


class JobFailedError(Exception):
    """Fails the task that ended a failed job, so that Celery's monitors show it."""


def _slots(settings: Settings) -> dict[Lane, int]:
    fetch = {Lane.FETCH: max(1, settings.worker_slots // 2), Lane.FETCH_BULK: settings.worker_slots}
    return {**fetch, Lane.RESEARCH: 8, Lane.RESEARCH_BULK: 4}


def pool_size(settings: Settings) -> int:
    """Enough threads that no task waits for one. A bulk lane has as many open slices as slots, and as many closed."""
    return sum(2 * slots if lane.bulk else slots for lane, slots in _slots(settings).items()) + _SPARE_THREADS


class RunningWorker:
    def __init__(
        self,
        database: Database,
        broker: Broker,
        claimant: Claimant,
        roles: Sequence[str],
        threads: int,
        core: int | None,
    ) -> None:
        self.queue = f"fetchyard.worker.{claimant.id}"
        """Its own queue, for the tasks that it has kept slots for."""
        self.consuming = False
        self.celery_stopped = threading.Event()
        self._database, self._broker, self._claimant, self._threads = database, broker, claimant, threads
        self._context = Context(database.settings, database, on_demand=claimant.pool is not None)
        self._redact = Redactor(database.settings)
        self._leaving = threading.Lock()
        for role in roles:
            handlers.load(role)
        slots = _slots(database.settings)
        self._lanes = {
            lane: LaneSlots(lane, slots[lane], self._context, claimant, self._send_task, core)
            for role in roles
            for lane in ROLES[role]
        }
        if Lane.FETCH in self._lanes:
            self._lanes[Lane.FETCH_BULK].gives_way_to = self._lanes[Lane.FETCH]
            self._context.bulk_lock.give_way = self._lanes[Lane.FETCH_BULK].give_way
        self._sweeper = Sweeper(database, claimant, roles, self._lanes, lambda: self.leave(status=1))

    def start(self) -> None:
        if self._claimant.pool is None and not self._broker.shared:
            job_settings.leave_for_adopters(self._database.settings)
        self._context.recorder.start_worker(self._claimant.id)
        self._sweeper.start()
        if Lane.RESEARCH in self._lanes:
            from fetchyard_worker.research.embedding.background import BackgroundIndexer

            indexer = BackgroundIndexer(self._database, self._claimant.id)
            threading.Thread(target=indexer.run, name="indexing", daemon=True).start()

    def run_task(self, job_id: str, lane: Lane) -> dict[str, int]:
        task = (Slice if lane.bulk else SingleStep)(job_id, self._lanes[lane], self._broker)
        task.run()
        if (job := task.ended_job) and job.state == "failed":
            raise JobFailedError(f"{job.error_code}: {self._redact(job.error_message or '')}")
        return {"steps": task.steps}

    def leave(self, status: int = 0) -> None:
        """Begin to end the process. This returns at once, so a signal handler may call it."""
        if self._leaving.acquire(blocking=False):
            threading.Thread(target=self._finish_and_exit, args=(status,), name="leave").start()

    def _send_task(self, ready: Ready) -> bool:
        # With a small --concurrency, tasks queue up for a thread, and more would only repeat them.
        has_thread = len(state.reserved_requests) < self._threads
        return self.consuming and has_thread and self._broker.send(ready, self.queue)

    def _finish_and_exit(self, status: int) -> None:
        """Finish the steps that end soon, and hand back the rest. Threads cannot be stopped, so the exit is abrupt."""
        threading.Timer(STOP_SECONDS, os._exit, [status]).start()  # The database may have gone silent.
        try:
            self._sweeper.stop_announcing()
            for lane in self._lanes.values():
                lane.claiming = False
            state.should_stop = status  # type: ignore[assignment]
            deadline = time.monotonic() + _FINISH_SECONDS
            while time.monotonic() < deadline and any(lane.in_flight() for lane in self._lanes.values()):
                time.sleep(0.02)
            with self._database.write() as connection:
                leases.free_worker(connection, self._claimant.id, lost=False)
                workers.remove(connection, self._claimant.id)
            self._context.close()
            if self._broker.shared:  # Celery tells its monitors, and removes its queues and its pid file.
                self.celery_stopped.wait(_FAREWELL_SECONDS)
        except FetchyardError as error:
            _log.warning("The steps in flight go back when their leases run out. %s", error.message)
        finally:
            os._exit(status)
