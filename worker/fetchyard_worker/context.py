"""What a handler works with. One context serves all threads of a worker that run jobs under the same settings."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import TYPE_CHECKING, Any, TypeGuard, TypeVar

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings
from fetchyard.store.db.database import Database
from fetchyard.store.engine import commits, job_settings, jobs
from fetchyard.store.engine.commits import Committed, Finished
from fetchyard.telemetry import redaction
from fetchyard.telemetry.recorder import Recorder
from fetchyard.work import Fail, JobFacts, Outcome, Step
from fetchyard_worker.bulk_lock import BulkLock
from fetchyard_worker.crawling.known_links import KnownLinks

if TYPE_CHECKING:
    from fetchyard_worker.fetching.cascade import Cascade
    from fetchyard_worker.research.researcher import Researcher

_Part = TypeVar("_Part")
_MOST_IDLE_CONTEXTS = 8


class Context:
    """Parts are made when first used, so a fetch worker never loads a model."""

    def __init__(self, settings: Settings, database: Database, *, on_demand: bool = False) -> None:
        self.settings = settings
        self.database = database
        self.on_demand = on_demand
        self.recorder = Recorder(database)
        self.known_links = KnownLinks()
        self.bulk_lock = BulkLock()
        self.warning: str | None = None
        """What jobs must be told about the settings that they got."""
        self._parts: dict[object, Any] = {}
        self._making = threading.Lock()
        self._of_jobs: OrderedDict[str, Context] = OrderedDict()
        self._choosing = threading.Lock()
        self._users = 0

    @property
    def cascade(self) -> "Cascade":
        from fetchyard_worker.fetching.cascade import Cascade

        return self._part(Cascade)

    @property
    def researcher(self) -> "Researcher":
        from fetchyard_worker.research.researcher import Researcher

        return self._part(Researcher)

    @contextmanager
    def of(self, job: JobFacts) -> Iterator["Context"]:
        """The context with the job's settings."""
        with self._choosing:
            context = self._under(job.settings_id) if job.settings_id else self
            context._users += 1
        try:
            yield context
        finally:
            with self._choosing:
                context._users -= 1

    def commit(self, finished: Sequence[Finished]) -> Committed:
        committed = commits.commit(self.database, [each for each in finished if not _ends_job(each[1])])
        self.recorder.committed(committed)
        self.known_links.learn(committed.accepted)
        for step, outcome in finished:
            if _ends_job(outcome):
                committed.ended_jobs += self.abandon(step.job.id, outcome.error, by=step).ended_jobs
        return committed

    def abandon(self, job_id: str, error: FetchyardError, *, by: Step | None = None) -> Committed:
        ended = self.database.transact(lambda connection: jobs.abandon(connection, job_id, error, by=by))
        self.recorder.cancelled(ended)
        return Committed(ended_jobs=ended)

    def close(self) -> None:
        self.recorder.close()
        for context in {self, *self._of_jobs.values()}:
            context._close_parts()

    def _under(self, settings_id: str) -> "Context":
        if settings_id not in self._of_jobs:
            with self.database.read() as connection:
                settings, warning = job_settings.in_force(
                    connection, self.settings, settings_id, on_demand=self.on_demand
                )
            self._close_idle()
            same = not (warning or settings._kept_domains) and settings.model_dump() == self.settings.model_dump()
            self._of_jobs[settings_id] = self if same else self._with(settings, warning)
        self._of_jobs.move_to_end(settings_id)
        return self._of_jobs[settings_id]

    def _with(self, settings: Settings, warning: str | None) -> "Context":
        redaction.hide_secrets_of(settings)
        context = copy(self)
        context.settings, context.warning, context._parts, context._users = settings, warning, {}, 0
        return context

    def _close_idle(self) -> None:
        idle = [id for id, context in self._of_jobs.items() if not context._users]
        for id in idle[:-_MOST_IDLE_CONTEXTS]:
            if (context := self._of_jobs.pop(id)) is not self:
                context._close_parts()

    def _close_parts(self) -> None:
        for part in self._parts.values():
            part.close()

    def _part(self, make: Callable[[Settings, Database], _Part]) -> _Part:
        with self._making:
            if make not in self._parts:
                self._parts[make] = make(self.settings, self.database)
            part: _Part = self._parts[make]
            return part


def _ends_job(outcome: Outcome) -> TypeGuard[Fail]:
    return isinstance(outcome, Fail) and outcome.ends_job
