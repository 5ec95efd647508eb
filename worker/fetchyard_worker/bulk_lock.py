"""Has a process compute on one bulk page at a time."""

import threading
from collections.abc import Callable


class BulkLock:
    """Threads that compute at once only take the interpreter from each other, and from a caller who waits."""

    def __init__(self) -> None:
        self.give_way: Callable[[], None] = lambda: None
        """Each holder calls it first, which holds up all the others too."""
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()
        self.give_way()

    def __exit__(self, *_: object) -> None:
        self._lock.release()
