"""Works one lane in one process: claims steps in batches, runs them on threads, and commits them in batches."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from fetchyard.broker import Broker
from fetchyard.failures import FetchyardError
from fetchyard.store.db.database import disk_full
from fetchyard.store.engine import claims
from fetchyard.store.engine.claims import Claimant
from fetchyard.store.engine.commits import Finished
from fetchyard.work import Fail, Lane, Step
from fetchyard_worker.context import Context
from fetchyard_worker.runtime import step_runner

_GATHER_SECONDS, _LULL_SECONDS = 0.12, 0.03
_IDLE_SECONDS = 0.5
_RIGHT_OF_WAY_SECONDS = 0.05
_log = logging.getLogger(__name__)


class LaneRunner:
    def __init__(self, lane: Lane, slots: int, context: Context, claimant: Claimant, broker: Broker) -> None:
        self._lane, self._slots, self._context, self._claimant, self._broker = lane, slots, context, claimant, broker
        self._threads = ThreadPoolExecutor(slots, thread_name_prefix=lane)
        self._changed = threading.Condition()
        self._in_flight: dict[tuple[int, str], tuple[Step, float]] = {}
        self._finished: list[Finished] = []
        self._working = self._poked = False
        self._claiming = True
        self._rest_until = 0.0
        self._trouble: Exception | None = None
        self._in_database = False
        self.gives_way_to: LaneRunner | None = None

    @property
    def waits_for_disk(self) -> bool:
        return isinstance(self._trouble, FetchyardError) and self._trouble.code == "disk_full"

    def in_flight(self) -> list[Step]:
        """The steps whose leases we hold."""
        with self._changed:
            return [step for step, _ in self._in_flight.values()]

    def running_since_before(self, moment: float) -> list[Step]:
        """A step whose outcome only waits for the database is no longer running."""
        with self._changed:
            ended = {step.id for step, _ in self._finished}
            return [step for step, started in self._in_flight.values() if started < moment and step.id not in ended]

    def needs_no_reminder(self) -> bool:
        """It has just looked for steps, and looking again so soon would cost more than it could bring."""
        return time.monotonic() < self._rest_until and len(self._in_flight) > 0

    def poke(self) -> bool:
        """Have the lane look for steps, and say whether anybody is working it."""
        with self._changed:
            self._poked = True
            if not self._finished:  # Else a commit is on its way, and a claim follows it.
                self._changed.notify()
            return self._working

    def stop_claiming(self) -> None:
        self._claiming = False

    def work(self) -> None:
        """Run steps until there are none. If another thread is at it, leave it to that one."""
        with self._changed:
            if self.poke():
                return
            self._working = True
        while self._wait_for_news():
            try:
                for turn in (self._commit, self._claim):
                    self._give_way()
                    self._in_database = True
                    turn()
                self._trouble = None
            except Exception as error:
                # Outcomes are kept until they can be written, so an outage costs no work.
                self._report(error)
                time.sleep(0.5)
            finally:
                self._in_database = False

    def is_hurrying(self) -> bool:
        """It claims or commits, or has a step too young to be waiting for a slow site."""
        recently = time.monotonic() - _RIGHT_OF_WAY_SECONDS
        with self._changed:
            return self._in_database or any(started > recently for _, started in self._in_flight.values())

    def _give_way(self) -> None:
        """On busy cores each of a caller's statements waits its turn, so bulk work stands aside for a moment."""
        deadline = time.monotonic() + _RIGHT_OF_WAY_SECONDS
        while self.gives_way_to and self.gives_way_to.is_hurrying() and time.monotonic() < deadline:
            time.sleep(0.003)

    def _wait_for_news(self) -> bool:
        with self._changed:
            if not self._changed.wait_for(lambda: self._finished or self._poked, _IDLE_SECONDS) and not self._in_flight:
                self._working = False
                return False
            if self._finished and self._lane.bulk:
                self._gather()
            self._poked = False
            return True

    def _gather(self) -> None:
        """A commit costs much the same for one page as for ten, so wait a little while outcomes keep coming."""
        deadline, count = time.monotonic() + _GATHER_SECONDS, 0
        while count < len(self._finished) < len(self._in_flight) and time.monotonic() < deadline:
            count = len(self._finished)
            self._changed.wait(_LULL_SECONDS)

    def _claim(self) -> None:
        free = self._slots - len(self._in_flight)
        if not (free and self._claiming):
            return
        if not self._context.database.has_room():
            raise disk_full()
        started, self._poked = time.monotonic(), False
        claimed = claims.claim(self._context.database, self._claimant, self._lane, free)
        # A crawl claims after each commit anyway. A vain look is dear when hundreds of jobs wait for one host.
        rest = (
            _GATHER_SECONDS * self._lane.bulk if claimed else min(10 * (time.monotonic() - started), _IDLE_SECONDS / 2)
        )
        self._rest_until = time.monotonic() + rest
        with self._changed:
            self._in_flight |= {(step.id, step.token): (step, time.monotonic()) for step in claimed}
        for step in claimed:
            self._threads.submit(self._run, step)

    def _run(self, step: Step) -> None:
        outcome = self._context.recorder.running(step, lambda: step_runner.run(step, self._context))
        with self._changed:
            self._finished.append((step, outcome))
            self._changed.notify()

    def _commit(self) -> None:
        with self._changed:
            finished = list(self._finished)
        if not finished:
            return
        self._write(finished)
        with self._changed:
            del self._finished[: len(finished)]
            for step, _ in finished:
                del self._in_flight[step.id, step.token]

    def _write(self, finished: list[Finished]) -> None:
        try:
            committed = self._context.commit(finished)
        except FetchyardError:
            raise
        except Exception as error:
            # One outcome that cannot be stored must not take the others with it.
            if len(finished) > 1:
                for one in finished:
                    self._write([one])
                return
            step = finished[0][0]
            committed = self._context.commit([(step, Fail(step_runner.our_fault(step, error)))])
        if self._broker.shared and (lanes := {ready.lane for ready in committed.ready} - {self._lane}):
            self._broker.wake(lanes)

    def _report(self, error: Exception) -> None:
        if str(error) != str(self._trouble):
            self._trouble = error
            _log.error("The %s lane waits: %s", self._lane, error, exc_info=not isinstance(error, FetchyardError))
