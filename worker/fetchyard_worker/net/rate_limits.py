"""The pause that a service has asked for, which all calls to it from this process keep."""

import math
import threading
import time
from functools import cache

from fetchyard.failures import FetchyardError

_SHORTEST_PAUSE_SECONDS, _LONGEST_GUESS_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 60, 3600
_HOPELESS_SECONDS = 600
"""A service that has refused every call for this long is no longer waited for."""


class Throttled(Exception):
    """The step is to run again after `seconds`, because of a rate limit."""

    def __init__(self, seconds: float, *, by_model: bool = False) -> None:
        self.seconds, self.by_model = seconds, by_model


class Pause:
    """Thread-safe."""

    def __init__(self) -> None:
        self._until = -math.inf
        self._refusing_since: float | None = None
        self._cause, self._will_pass = "", True
        self._changing = threading.Lock()

    def refusal(self, cure: str) -> FetchyardError | None:
        """The error for a call during the pause. It has `retry_after` if waiting is likely to help."""
        with self._changing:
            if (left := self._until - time.monotonic()) <= 0:
                return None
            wait = left if self._will_pass else None
            return FetchyardError("rate_limited", self._cause, cure, blame="tier", transient=True, retry_after=wait)

    def begin(self, cause: str, asked: float | None, usual: float, *, will_pass: bool) -> None:
        """Where the service has not `asked` for a length, pauses start at `usual` and double."""
        with self._changing:
            now = time.monotonic()
            if self._refusing_since is None or now - self._until > _HOPELESS_SECONDS:
                self._refusing_since = now
            refused_for = now - self._refusing_since
            # A server that keeps asking for a moment's pause is asked less and less often too.
            least = usual + refused_for if asked is None else _SHORTEST_PAUSE_SECONDS + refused_for / 2
            seconds = max(asked or 0, min(least, _LONGEST_GUESS_SECONDS))
            self._cause = cause
            self._will_pass = will_pass and refused_for < _HOPELESS_SECONDS and seconds <= _LONGEST_PAUSE_SECONDS
            self._until = max(self._until, now + min(seconds, _LONGEST_PAUSE_SECONDS))

    def note_answer(self) -> None:
        with self._changing:
            self._refusing_since = None


@cache
def pause_of(address: str, authorization: str | None) -> Pause:
    """Limits are counted for each key, so one account's pause does not hold up another."""
    return Pause()
