"""One lane's slots in one worker: which job may claim next, and the claims and commits that its tasks make."""

import logging
import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from fetchyard.failures import FetchyardError
from fetchyard.store.db.database import OUTAGES, disk_full
from fetchyard.store.engine import claims
from fetchyard.store.engine.claims import Claimant, ReadyJob
from fetchyard.store.engine.commits import Committed, Finished
from fetchyard.work import Fail, Lane, Outcome, Ready, Snooze, Step
from fetchyard_worker.context import Context
from fetchyard_worker.cores import pin_thread
from fetchyard_worker.runtime import step_runner

_TURN_SECONDS = 1
_RIGHT_OF_WAY_SECONDS = 0.05
# Bulk work earns patience as it works, so a stream of callers leaves it a third of the time.
_WAITING_PER_WORK, _MOST_PATIENCE_SECONDS = 2, 0.5
# How long the sweeper leaves the lane alone.
_REST_AFTER_CLAIM_SECONDS = 0.12
_REST_WITHOUT_BROKER_SECONDS = 0.05
_REST_AFTER_ERROR_SECONDS = 0.5
_LONGEST_REST_SECONDS = 0.25
_TROUBLE_SECONDS = 3
_log = logging.getLogger(__name__)


class _Turn(NamedTuple):
    """Slots and a host that are kept for a job until its task claims them, or seems lost."""

    slots: int
    host: str
    lapses_at: float


class LaneSlots:
    """A task is sent only for a job that has a turn, so few tasks find nothing to do.

    The lane's tasks go to the database one at a time, which leaves connections for the other lanes.
    """

    def __init__(
        self,
        lane: Lane,
        slots: int,
        context: Context,
        claimant: Claimant,
        send_task: Callable[[Ready], bool],
        core: int | None = None,
    ) -> None:
        self.lane, self.slots = lane, slots
        self.threads = ThreadPoolExecutor(slots, thread_name_prefix=lane, initializer=pin_thread, initargs=(core,))
        """For the steps of slices. A waiting caller's step runs in its task's own thread."""
        self.gives_way_to: LaneSlots | None = None
        self.claiming = True
        self.last_prefetch: dict[str, int] = {}
        """Of the slice that closed last, by its job's id, for that job's next one."""
        self._context, self._claimant, self._send_task = context, claimant, send_task
        self._at_database = threading.Lock()
        self._held: dict[tuple[int, str], Step] = {}
        self._running_since: dict[tuple[int, str], float] = {}
        self._turns: dict[str, _Turn] = {}
        self._slices: dict[str, Callable[[], None]] = {}
        """For each job with an open slice, what wakes it."""
        self._had_task: deque[str] = deque(maxlen=1000)
        """Jobs whose task has come here lately, so that no first task is to be waited for."""
        self._rest_until = self._gave_way_at = self._patience = 0.0
        self._trouble: Exception | None = None
        self._troubled_at = -math.inf

    @property
    def waits_for_disk(self) -> bool:
        lasts = time.monotonic() - self._troubled_at < _TROUBLE_SECONDS
        return lasts and isinstance(self._trouble, FetchyardError) and self._trouble.code == "disk_full"

    def in_flight(self) -> list[Step]:
        """The steps whose leases we hold."""
        return list(self._held.values())

    def running_since_before(self, moment: float) -> list[Step]:
        """A step whose outcome only waits for the database is no longer running."""
        started = self._running_since.copy()
        return [step for step in self.in_flight() if started.get((step.id, step.token), math.inf) < moment]

    def has_just_looked(self) -> bool:
        """Looking for ready jobs again so soon would cost more than it could bring."""
        return time.monotonic() < self._rest_until

    def is_hurrying(self) -> bool:
        """It claims or commits, or has a step too young to be waiting for a slow site."""
        recently = time.monotonic() - _RIGHT_OF_WAY_SECONDS
        return self._at_database.locked() or any(started > recently for started in self._running_since.copy().values())

    def give_way(self) -> None:
        """On busy cores each of a caller's statements waits its turn, so bulk work stands aside for a moment."""
        started = time.monotonic()
        patience = min(self._patience + (started - self._gave_way_at) * _WAITING_PER_WORK, _MOST_PATIENCE_SECONDS)
        deadline = started + min(patience, _RIGHT_OF_WAY_SECONDS)
        while self.gives_way_to and self.gives_way_to.is_hurrying() and time.monotonic() < deadline:
            time.sleep(0.003)
        self._gave_way_at = time.monotonic()
        self._patience = patience - (self._gave_way_at - started)

    def open_slice(self, job_id: str, wake: Callable[[], None]) -> bool:
        """Have the job's turns go to the task that asks, unless another task gets them already."""
        with self._at_database:
            self._had_task.append(job_id)
            if job_id in self._slices or len(self._slices) >= self.slots:
                return False
            self._slices[job_id] = wake
            return True

    def close_slice(self, job_id: str) -> None:
        with self._at_database:
            del self._slices[job_id]
            self._turns.pop(job_id, None)

    def has_turn(self, job_id: str) -> bool:
        return job_id in self._turns

    def give_turns(self, *, unless_busy: bool = False) -> None:
        """Split the free slots between the jobs that are ready, and wake each one's slice or send it a task."""
        if not self._at_database.acquire(blocking=not unless_busy):
            return
        try:
            chosen = [(job, self._slices.get(job.id)) for job in self._choose_jobs()]
        except Exception as error:
            self._report(error)
            return
        finally:
            self._at_database.release()
        for job, wake in chosen:
            if wake:
                wake()
            elif not self._send_task(Ready(job.id, job.kind, self.lane)):
                with self._at_database:
                    self._turns.pop(job.id, None)
                self._rest_until = time.monotonic() + _REST_WITHOUT_BROKER_SECONDS

    def claim(self, job_id: str, prefetch: int = 1) -> list[Step]:
        """Fill as many slots with the job's steps as its turn allows. Without a turn that is one, if a slot is free."""
        self.give_way()
        with self._at_database:
            if not self.lane.bulk:
                self._had_task.append(job_id)
            turn = self._turns.pop(job_id, None)
            most = min(turn.slots if turn else 1, self._free_slots())
            try:
                claimed = self._lease(job_id, most, prefetch) if self.claiming and most > 0 else []
            except Exception as error:
                self._report(error)
                return []
            if self.lane.bulk:  # A commit follows each claim that got something, and looks anyway.
                self._rest_until = time.monotonic() + most_in_a_slot(claimed) * _REST_AFTER_CLAIM_SECONDS
            for step in claimed:
                self._held[step.id, step.token] = step
                self._running_since[step.id, step.token] = time.monotonic()
            return claimed

    def run(self, step: Step) -> Outcome:
        outcome = self._context.recorder.running(step, lambda: step_runner.run(step, self._context))
        del self._running_since[step.id, step.token]
        return outcome

    def pass_over(self, step: Step) -> Outcome:
        """The outcome of a step that is not to be run after all."""
        del self._running_since[step.id, step.token]
        return Snooze(has_run=False)

    def commit(self, finished: Sequence[Finished]) -> list[Committed]:
        """Outcomes are kept until they can be written, so an outage costs no work. Nothing is claimed meanwhile."""
        self.give_way()
        with self._at_database:
            while True:
                try:
                    committed = self._write(finished)
                    break
                except Exception as error:
                    self._report(error)
                    time.sleep(_REST_AFTER_ERROR_SECONDS)
            self._trouble = None
            for step, _ in finished:
                del self._held[step.id, step.token]
                self._turns.pop(step.job.id, None)  # Its next one counts the slots that this has freed.
            return committed

    def _free_slots(self) -> int:
        now = time.monotonic()
        self._turns = {job_id: turn for job_id, turn in self._turns.items() if turn.lapses_at > now}
        return self.slots - len({token for _, token in self._held}) - sum(turn.slots for turn in self._turns.values())

    def _kept_hosts(self) -> set[str]:
        return {turn.host for turn in self._turns.values() if turn.host}

    def _choose_jobs(self) -> list[ReadyJob]:
        free, started = self._free_slots(), time.monotonic()
        if not self.claiming or free <= 0:
            return []
        self._check_disk()
        chosen: list[ReadyJob] = []
        # One job for each host, since the first to claim may fill it.
        hosts = self._kept_hosts()
        for job in claims.ready_jobs(self._context.database, self._claimant, self.lane, self.slots):
            if len(chosen) < free and job.host not in hosts and self._needs_turn(job):
                chosen.append(job)
                if job.host:
                    hosts.add(job.host)
        now = time.monotonic()
        for job in chosen:
            self._turns[job.id] = _Turn(free // len(chosen) if self.lane.bulk else 1, job.host, now + _TURN_SECONDS)
        if not chosen:  # A vain look is dear when hundreds of jobs wait for one host.
            self._rest_until = now + min(10 * (now - started), _LONGEST_REST_SECONDS)
        return chosen

    def _needs_turn(self, job: ReadyJob) -> bool:
        if job.id in self._turns:
            return False
        if job.id in self._slices:
            return True
        task_is_coming = job.is_new and self._context.settings.broker_url and job.id not in self._had_task
        return not task_is_coming and len(self._slices) < self.slots

    def _lease(self, job_id: str, most: int, prefetch: int) -> list[Step]:
        self._check_disk()
        database = self._context.database
        return claims.claim(
            database, self._claimant, self.lane, job_id, most, skip_hosts=self._kept_hosts(), prefetch=prefetch
        )

    def _check_disk(self) -> None:
        if not self._context.database.has_room():
            raise disk_full()

    def _write(self, finished: Sequence[Finished]) -> list[Committed]:
        try:
            return [self._context.commit(finished)]
        except Exception as error:
            if _is_outage(error):
                raise
            # One outcome that cannot be stored must not take the others with it.
            if len(finished) > 1:
                return [committed for one in finished for committed in self._write([one])]
            step = finished[0][0]
            return [self._fail(step, _as_failure(step, error))]

    def _fail(self, step: Step, failure: FetchyardError) -> Committed:
        """If not even that can be stored, the step's whole job fails, since it would block the lane for all others."""
        try:
            return self._context.commit([(step, Fail(failure))])
        except Exception as error:
            if _is_outage(error):
                raise
            return self._context.abandon(step.job.id, _as_failure(step, error))

    def _report(self, error: Exception) -> None:
        if str(error) != str(self._trouble):
            _log.error("The %s lane waits: %s", self.lane, error, exc_info=not isinstance(error, FetchyardError))
        self._trouble, self._troubled_at = error, time.monotonic()
        self._rest_until = self._troubled_at + _REST_AFTER_ERROR_SECONDS


def most_in_a_slot(claimed: Sequence[Step]) -> int:
    """A claim may prefetch less than it was asked to, as from a host with a delay."""
    return max(Counter(step.token for step in claimed).values(), default=0)


def _is_outage(error: Exception) -> bool:
    return isinstance(error, FetchyardError) and error.code in OUTAGES


def _as_failure(step: Step, error: Exception) -> FetchyardError:
    return error if isinstance(error, FetchyardError) else step_runner.our_fault(step, error)
