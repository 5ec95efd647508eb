"""What a Celery task does: one step for a waiting caller, or one slice of a crawl or a batch."""

import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Sequence

from fetchyard.broker import Broker
from fetchyard.store.engine.commits import Finished
from fetchyard.store.engine.open_job import JobRow
from fetchyard.work import Done, Fail, Outcome, Skip, Step
from fetchyard_worker.runtime.lanes import LaneSlots, most_in_a_slot

_SLICE_SECONDS = 2
_IDLE_SECONDS = 0.5
_GATHER_SECONDS, _LULL_SECONDS = 0.12, 0.03
_MOST_PREFETCHED, _BATCH_SECONDS = 4, 0.5
# A prefetched batch that is cut short must be claimed again, so it gets time for a large page.
_PREFETCHED_GATHER_SECONDS, _PREFETCHED_LULL_SECONDS = 1, 0.25


class JobTask(ABC):
    def __init__(self, job_id: str, slots: LaneSlots, broker: Broker) -> None:
        self._job_id, self._slots, self._broker = job_id, slots, broker
        self.steps = 0
        """How many it has committed."""
        self.ended_job: JobRow | None = None
        """The job, if one of this task's commits ended it."""

    @abstractmethod
    def run(self) -> None: ...

    def _commit(self, finished: Sequence[Finished]) -> None:
        for committed in self._slots.commit(finished):
            self.steps += len(committed.accepted)
            self.ended_job = next((job for job in committed.ended_jobs if job.id == self._job_id), self.ended_job)
            # Bulk work is left to the sweepers: each worker wants one slice of it, not a task for every commit.
            for ready in committed.ready:
                if self._broker.shared and ready.lane != self._slots.lane and not ready.lane.bulk:
                    self._broker.send(ready)


class SingleStep(JobTask):
    """Claims one step, runs it in Celery's own thread, and commits it."""

    def run(self) -> None:
        for step in self._slots.claim(self._job_id):
            self._slots.give_turns()  # Such as to the other pages of a search.
            self._commit([(step, self._slots.run(step))])
            self._slots.give_turns()


class Slice(JobTask):
    """Claims, runs and commits one job's steps in batches, for a short time.

    Then it closes, and the job's next turn goes to a new task. So a slow page keeps only its own slice waiting.
    """

    def __init__(self, job_id: str, slots: LaneSlots, broker: Broker) -> None:
        super().__init__(job_id, slots, broker)
        self._changed = threading.Condition()
        self._finished: list[Finished] = []
        self._in_flight = 0
        self._unstarted: dict[str, deque[Step]] = defaultdict(deque)
        """By token: the steps that wait for the one before them in their slot."""
        self._prefetch, self._claimed_at = slots.last_prefetch.get(job_id, 1), 0.0
        self._prefetched = 1
        """What the last claim gave a slot."""
        self._open = False
        self._closes_at = time.monotonic() + _SLICE_SECONDS

    def run(self) -> None:
        self._open = self._slots.open_slice(self._job_id, self._wake)
        if self._open and not self._slots.has_turn(self._job_id):
            self._slots.give_turns()
            if not self._slots.has_turn(self._job_id):
                self._close()
        while self._open or self._in_flight:
            finished = self._wait_for_news()
            if finished:
                self._commit(finished)
                self._in_flight -= len(finished)
            idle = not (finished or self._in_flight or self._has_turn())
            if self._open and (idle or self.ended_job or time.monotonic() > self._closes_at):
                self._close()
                self._slots.give_turns()
            elif finished:
                self._slots.give_turns()
            if self._has_turn():
                self._start_steps()

    def _has_turn(self) -> bool:
        return self._open and self._slots.has_turn(self._job_id)

    def _close(self) -> None:
        self._slots.last_prefetch = {self._job_id: self._prefetch}
        self._slots.close_slice(self._job_id)
        self._open = False

    def _wake(self) -> None:
        with self._changed:
            if not self._finished:  # Else a commit is on its way, and a claim follows it.
                self._changed.notify()

    def _wait_for_news(self) -> list[Finished]:
        with self._changed:
            self._changed.wait_for(lambda: self._finished or self._has_turn(), _IDLE_SECONDS)
            # A commit costs much the same for one page as for ten, so wait a little while outcomes keep coming.
            gather, lull = _GATHER_SECONDS, _LULL_SECONDS
            if self._prefetched > 1:
                gather, lull = _PREFETCHED_GATHER_SECONDS, _PREFETCHED_LULL_SECONDS
            deadline, count = time.monotonic() + gather, 0
            while count < len(self._finished) < self._in_flight and time.monotonic() < deadline:
                count = len(self._finished)
                self._changed.wait(lull)
            if self._in_flight:
                self._adjust_prefetch()
            self._hand_back_unstarted()
            finished, self._finished = self._finished, []
            return finished

    def _adjust_prefetch(self) -> None:
        """Where pages come at once, claims and commits are much of their cost, so each slot takes several."""
        if len(self._finished) < self._in_flight or not all(_went_well(outcome) for _, outcome in self._finished):
            self._prefetch = 1
        else:
            each = (time.monotonic() - self._claimed_at) / self._prefetched
            self._prefetch = max(1, min(int(_BATCH_SECONDS / each), _MOST_PREFETCHED))

    def _hand_back_unstarted(self) -> None:
        for steps in self._unstarted.values():
            self._finished += [(step, self._slots.pass_over(step)) for step in steps]
        self._unstarted.clear()

    def _start_steps(self) -> None:
        claimed = self._slots.claim(self._job_id, self._prefetch)
        self._in_flight += len(claimed)
        self._claimed_at, self._prefetched = time.monotonic(), most_in_a_slot(claimed) or 1
        with self._changed:
            for step in claimed:
                self._unstarted[step.token].append(step)
            for token in dict.fromkeys(step.token for step in claimed):
                self._slots.threads.submit(self._run_steps, self._unstarted[token].popleft())

    def _run_steps(self, step: Step) -> None:
        """This one, and then the others of its slot."""
        while True:
            outcome = self._slots.run(step)
            with self._changed:
                self._finished.append((step, outcome))
                self._changed.notify()
                if not _went_well(outcome):  # The host may want a pause.
                    self._hand_back_unstarted()
                if not (waiting := self._unstarted.get(step.token)):
                    return
                step = waiting.popleft()


def _went_well(outcome: Outcome) -> bool:
    """A missing page says nothing against its host."""
    return isinstance(outcome, Done | Skip) or (isinstance(outcome, Fail) and outcome.error.code == "not_found")
