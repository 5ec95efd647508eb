"""Has a process compute on one bulk page at a time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LONGEST_WAIT_SECONDS = 1


class BulkLock:
    """Threads that compute at once only take the interpreter from each other, and from a caller who waits."""

    def __init__(self) -> None:
        self.give_way: Callable[[], None] = lambda: None
        """Each holder calls it first, which holds up all the others too."""
        self._lock = threading.Lock()

    @contextmanager
    def held(self) -> Iterator[None]:
        """It only saves time, so behind a page that is slow to convert, the others go on without it."""
        acquired = self._lock.acquire(timeout=_LONGEST_WAIT_SECONDS)
        try:
            self.give_way()
            yield
        finally:
            if acquired:
                self._lock.release()
