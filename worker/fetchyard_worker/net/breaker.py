"""Passes over a service that keeps failing, so that a batch does not wait out its timeout once for each row."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fetchyard.failures import FetchyardError

_FAILURES_TO_OPEN = 3
_SHORTEST_PAUSE_SECONDS = 30
_PAUSE_TO_WAIT = 2
"""A pause lasts this many times as long as the failure took, so that trials fill little of a batch's time."""


class Breaker:
    """Counts transient errors in a row; a rate limit or any other error shows that the service answers. Thread-safe."""

    def __init__(self) -> None:
        self._failures = self._trials = 0
        self._last: FetchyardError | None = None
        self._open_until = 0.0
        self._changing = threading.Lock()

    @property
    def fails_fast(self) -> bool:
        """Whether trying it costs little, so that a caller who is waiting may as well."""
        return self._last is None or self._last.code != "timeout"

    def refusal(self) -> FetchyardError | None:
        """The error for a call that is passed over: during a pause, and during the one trial that follows it."""
        last, left = self._last, self._open_until - time.monotonic()
        if last is None or self._failures < _FAILURES_TO_OPEN or (left <= 0 and not self._trials):
            return None
        cause = f"{last.cause} It keeps failing, so it is passed over for now and tried again later."
        wait = left if left > 0 else _SHORTEST_PAUSE_SECONDS
        return FetchyardError(last.code, cause, last.cure, blame="us", transient=True, retry_after=wait)

    @contextmanager
    def attempt(self, *, insist: bool) -> Iterator[None]:
        """Goes around one call. Unless the caller insists, it raises the refusal if there is one."""
        with self._changing:
            if not insist and (refusal := self.refusal()):
                raise refusal
            is_trial = self._failures >= _FAILURES_TO_OPEN
            self._trials += is_trial
        started, failure = time.monotonic(), None
        try:
            yield
        except FetchyardError as error:
            failure = error if error.transient and error.code != "rate_limited" else None
            raise
        finally:
            now = time.monotonic()
            with self._changing:
                self._trials -= is_trial
                self._failures, self._last = self._failures + 1 if failure else 0, failure
                self._open_until = now + max(_SHORTEST_PAUSE_SECONDS, _PAUSE_TO_WAIT * (now - started))
