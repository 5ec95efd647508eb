"""One worker process: a Celery worker whose one task works a lane until it is empty."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from typing import IO, Any

from celery import bootsteps

from fetchyard import broker, logs
from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings, load_from_parent
from fetchyard.store.db.database import Database
from fetchyard.store.db.schema import open_database
from fetchyard.store.engine import leases, workers
from fetchyard.store.engine.claims import Claimant
from fetchyard.work import Lane
from fetchyard_worker import handlers
from fetchyard_worker.context import Context
from fetchyard_worker.runtime.lanes import LaneRunner
from fetchyard_worker.runtime.supervisor import take_stdout
from fetchyard_worker.runtime.sweeper import Sweeper

_FINISH_SECONDS = 5
_log = logging.getLogger("fetchyard_worker.runtime.process")


def _slots(role: str, settings: Settings) -> dict[Lane, int]:
    if role == "fetch":
        return {Lane.FETCH: max(1, settings.worker_slots // 2), Lane.FETCH_BULK: settings.worker_slots}
    return {Lane.RESEARCH: 8, Lane.RESEARCH_BULK: 4}


class WorkerProcess:
    def __init__(self, database: Database, role: str, claimant: Claimant, stop: threading.Event) -> None:
        self._database, self._claimant, self._stop = database, claimant, stop
        self._context = Context(database.settings, database)
        self._context.recorder.start_worker(claimant.id)
        self._broker = broker.Broker(database.settings)
        self._runners = {
            lane: LaneRunner(lane, slots, self._context, claimant, self._broker)
            for lane, slots in _slots(role, database.settings).items()
        }
        if role == "fetch":
            self._runners[Lane.FETCH_BULK].gives_way_to = self._runners[Lane.FETCH]
        self._sweeper = Sweeper(database, claimant, role, self._runners, self._broker, stop)

    def run(self) -> None:
        app, sweeper, runners = self._broker.app, self._sweeper, self._runners

        @app.task(name=broker.TASK, shared=False)
        def work_lane(lane: str) -> None:
            runners[Lane(lane)].work()

        class SweeperStep(bootsteps.StartStopStep):
            requires = ("celery.worker.components:Pool",)

            def start(self, parent: Any) -> None:
                sweeper.start()
                if hub := getattr(parent, "hub", None):
                    # Acknowledgements wait for the event loop's next turn, and further messages wait for them.
                    hub.call_repeatedly(0.1, lambda: None)

        if not self._broker.shared:
            app.conf.broker_transport = "fetchyard_worker.runtime.memory_transport:Transport"
        app.steps["worker"].add(SweeperStep)
        app.set_default()
        threading.Thread(target=self._leave_when_told, daemon=True).start()
        controller: Any = app.WorkController
        worker = controller(
            hostname=self._claimant.id,
            pool_cls="threads",
            # A thread for each lane, and some for the wake-ups that find their lane at work.
            concurrency=len(runners) + 6,
            queues=[broker.queue_name(lane) for lane in runners],
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        # Each page makes thousands of short-lived objects, and the usual threshold would scan them many times over.
        gc.freeze()
        gc.set_threshold(30_000, 10, 10)
        try:
            worker.start()
        finally:
            self._stop.set()
            threading.Event().wait()

    def _leave_when_told(self) -> None:
        """Finish the steps that end soon, and hand back the rest. Threads cannot be stopped, so the exit is abrupt."""
        self._stop.wait()
        try:
            for runner in self._runners.values():
                runner.stop_claiming()
            deadline = time.monotonic() + _FINISH_SECONDS
            while time.monotonic() < deadline and any(runner.in_flight() for runner in self._runners.values()):
                time.sleep(0.02)
            with self._database.write() as connection:
                leases.free_worker(connection, self._claimant.id, lost=False)
                workers.remove(connection, self._claimant.id)
            self._context.close()
        except FetchyardError as error:
            _log.warning("The steps in flight go back when their leases run out. %s", error.message)
        finally:
            os._exit(0)


def _keep_in_touch(pipe: IO[bytes], stop: threading.Event) -> None:
    def beat() -> None:
        try:
            while True:
                pipe.write(b".")
                pipe.flush()
                time.sleep(0.5)
        except OSError:
            stop.set()

    def wait_for_farewell() -> None:
        while os.read(0, 1):
            pass
        stop.set()

    for target in (beat, wait_for_farewell):
        threading.Thread(target=target, daemon=True).start()


def _open_when_reachable(settings: Settings, replaces: str, stop: threading.Event) -> Database:
    while not stop.is_set():
        try:
            database = open_database(settings)
            with database.write() as connection:
                # The supervisor saw our forerunner die, so its steps need not wait for their leases to run out.
                leases.free_worker(connection, replaces, lost=True)
                workers.remove(connection, replaces)
            return database
        except FetchyardError as error:
            _log.warning(error.message)
            stop.wait(1)
    sys.exit(0)


def main(role: str, worker_id: str, pool: str, replaces: str) -> None:
    stop = threading.Event()
    # Ctrl-C reaches the whole process group; the supervisor then stops us in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    settings = load_from_parent(sys.stdin.buffer.readline())
    _keep_in_touch(take_stdout(), stop)
    logs.configure(settings)
    database = _open_when_reachable(settings, replaces, stop)
    handlers.load(role)
    WorkerProcess(database, role, Claimant(worker_id, pool or None), stop).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
