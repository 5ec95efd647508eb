"""The supervisor that a client starts on demand. It leaves a while after its pool's last job, once indexing is done."""

import signal
import sys
import threading
import time

from filelock import FileLock, Timeout

from fetchyard import logs
from fetchyard.client import on_demand
from fetchyard.failures import FetchyardError
from fetchyard.settings import load_from_parent
from fetchyard.store.db.schema import open_database
from fetchyard.store.engine import workers
from fetchyard.store.search import index_progress
from fetchyard_worker.runtime.supervisor import supervise


class _Pool:
    def __init__(self) -> None:
        self.settings = load_from_parent(sys.stdin.buffer.readline())
        self.name = sys.argv[1]
        self.lock_file = on_demand.lock_file(self.settings, self.name)
        self.told_to_stop = threading.Event()
        self._database = open_database(self.settings)
        self._looked_at = time.monotonic()

    def has_jobs(self) -> bool:
        """Whether a job is pending, or has ended within the idle time."""
        try:
            with self._database.read() as connection:
                return workers.pool_is_in_use(connection, self.name, self.settings.idle_exit_seconds)
        except FetchyardError:
            return True

    def has_indexing(self) -> bool:
        try:
            with self._database.read() as connection:
                return index_progress.read(connection, self.settings, self.name).waiting > 0
        except FetchyardError:
            return True

    def should_stop(self) -> bool:
        if self.lock_file.with_suffix(".stop").exists() or not self.lock_file.exists():
            self.told_to_stop.set()
        if self.told_to_stop.is_set():
            return True
        if time.monotonic() - self._looked_at < 1:
            return False
        self._looked_at = time.monotonic()
        return not (self.has_jobs() or self.has_indexing())


def main() -> None:
    pool = _Pool()
    logs.configure(pool.settings)
    signal.signal(signal.SIGTERM, lambda *_: pool.told_to_stop.set())
    pool.lock_file.parent.mkdir(exist_ok=True)
    needed = pool.has_jobs() or pool.has_indexing()
    while needed and not pool.told_to_stop.is_set():
        try:
            with FileLock(pool.lock_file, timeout=1):
                pool.lock_file.with_suffix(".stop").unlink(missing_ok=True)
                supervise(pool.settings, pool.should_stop, pool=pool.name)
        except Timeout:
            return
        # A job that came while we were leaving saw the lock held, so it started no other supervisor.
        needed = pool.has_jobs()


if __name__ == "__main__":
    main()
