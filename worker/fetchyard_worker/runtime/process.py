"""A supervisor's child: a Celery worker of one role, which leaves when the supervisor says so or dies."""

import logging
import os
import signal
import sys
import threading
import time
from typing import IO, Any

from fetchyard import logs
from fetchyard.broker import queue_name
from fetchyard.failures import FetchyardError
from fetchyard.roles import ROLES
from fetchyard.settings import Settings, load_from_parent
from fetchyard.store.db.database import Database
from fetchyard.store.db.schema import open_database
from fetchyard.store.engine import leases, workers
from fetchyard.store.engine.claims import Claimant
from fetchyard_worker.runtime.app import create_app
from fetchyard_worker.runtime.supervisor import take_stdout

_log = logging.getLogger("fetchyard_worker.runtime.process")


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


def main(role: str, worker_id: str, pool: str, replaces: str, core: str) -> None:
    stop = threading.Event()
    # Ctrl-C reaches the whole process group; the supervisor then stops us in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    settings = load_from_parent(sys.stdin.buffer.readline())
    _keep_in_touch(take_stdout(), stop)
    logs.configure(settings)
    database = _open_when_reachable(settings, replaces, stop)
    app: Any = create_app(settings)
    controller = app.WorkController(
        hostname=worker_id,
        queues=[queue_name(lane) for lane in ROLES[role]],
        database=database,
        claimant=Claimant(worker_id, pool or None),
        core=int(core) if core else None,
    )

    def leave_when_told() -> None:
        stop.wait()
        app.fetchyard_worker.leave()

    threading.Thread(target=leave_when_told, daemon=True).start()
    controller.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
