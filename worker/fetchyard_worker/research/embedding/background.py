"""A research worker's thread that indexes stored pages by meaning whenever no job is at work."""

import logging
import math
import time
from contextlib import suppress

from fetchyard.failures import FetchyardError
from fetchyard.store.db.database import OUTAGES, Database, disk_full
from fetchyard.store.engine import leases
from fetchyard.store.search import embedding_queue, index_progress, vectors
from fetchyard.store.search.index_progress import IndexPlan
from fetchyard_worker.research.embedding.embedder import Embedder
from fetchyard_worker.research.embedding.indexer import Indexer
from fetchyard_worker.research.ranking.loading import first_line

_QUEUED_AT_ONCE = 200
_IDLE_SECONDS, _LOOK_SECONDS = 1, 0.25
_REFRESH_SECONDS, _TIDY_SECONDS = 30, 3600
_QUIET_LOOKS = 3
"""So many looks in a row must find no step at work, since a crawl has moments without one."""
_TURN_SECONDS = 1
_PATIENCE_SECONDS, _SEARCHED_PATIENCE_SECONDS = 30, 4
"""After standing aside for this long, it takes a turn in spite of the jobs."""
_FAILURES_TO_REPORT, _LONGEST_PAUSE_SECONDS = 3, 60
_log = logging.getLogger(__name__)


class BackgroundIndexer:
    def __init__(self, database: Database, worker: str) -> None:
        self._database, self._worker = database, worker
        self._plan = IndexPlan.under(database.settings)
        self._model = self._plan.model
        self._indexer = Indexer(database, Embedder(database.settings))
        self._failures = self._quiet_looks = 0
        self._looked_up_to: int | None = None
        """The newest text when a look last found nothing more to queue."""
        self._turn_ends_at = self._refreshed_at = self._tidied_at = -math.inf

    def run(self) -> None:
        while True:
            time.sleep(self.step())

    def step(self) -> float:
        """Do a little work, and say how many seconds to rest."""
        try:
            if time.monotonic() - self._refreshed_at > _REFRESH_SECONDS:
                if not self._announce():
                    return _LOOK_SECONDS
                # On Postgres, a text may be committed after a newer one.
                self._refreshed_at, self._looked_up_to = time.monotonic(), None
            if self._plan.off:
                return _REFRESH_SECONDS
            worked = self._work()
            self._failures = 0
            self._report(None)
            if worked:
                return 0
            self._quiet_looks = 0  # A crawl may start while it rests.
            return _IDLE_SECONDS
        except Exception as error:  # Whatever it is, this thread must go on.
            self._quiet_looks = 0
            return self._after_failure(error)

    def _work(self) -> bool:
        with self._database.read() as connection:
            front = embedding_queue.front(connection, self._model, self._worker)
            newest = embedding_queue.newest_text(connection)
        if front is None and newest == self._looked_up_to:
            return self._tidy()
        if not self._database.has_room():
            raise disk_full()
        self._stand_aside()
        if (front is None or front < 0) and not self._queue_more():
            self._looked_up_to = newest
        claimed = self._database.transact(
            lambda connection: embedding_queue.claim(connection, self._model, self._worker), durable=False
        )
        if claimed:
            self._index(claimed)
        return bool(claimed)

    def _queue_more(self) -> bool:
        """The newest texts that lack vectors, as far as the bound allows."""
        with self._database.read() as connection:
            room = self._plan.max_passages - vectors.coverage(connection, self._model, None)[0]
            missing = vectors.missing(connection, self._model, None, _QUEUED_AT_ONCE) if room > 0 else []
            sizes = embedding_queue.sizes(connection, missing)
        chosen = []
        for text_id in missing:
            if room > 0:
                chosen.append(text_id)
                room -= sizes.get(text_id, 0)
        if chosen:
            self._database.transact(
                lambda connection: embedding_queue.add(connection, self._model, chosen, searched=False), durable=False
            )
        return bool(chosen)

    def _index(self, text_ids: list[int]) -> None:
        def go_on(embedded: int, to_come: int) -> bool:
            if to_come:
                self._stand_aside()
            return True

        try:
            self._indexer.index(text_ids, bulk=True, go_on=go_on)
        except Exception as error:
            if not _only_delays(error):
                self._database.transact(
                    lambda connection: embedding_queue.put_last(connection, self._model, text_ids), durable=False
                )
            raise

    def _stand_aside(self) -> None:
        """Return when no step is at work on any worker, or when a turn is due."""
        started = time.monotonic()
        while time.monotonic() >= self._turn_ends_at:
            with self._database.read() as connection:
                self._quiet_looks = 0 if leases.any_held(connection) else self._quiet_looks + 1
                if self._quiet_looks >= _QUIET_LOOKS:
                    return
                searched = (embedding_queue.front(connection, self._model, self._worker) or 0) > 0
            if time.monotonic() - started >= (_SEARCHED_PATIENCE_SECONDS if searched else _PATIENCE_SECONDS):
                self._turn_ends_at = time.monotonic() + _TURN_SECONDS
            else:
                time.sleep(_LOOK_SECONDS)

    def _tidy(self) -> bool:
        if time.monotonic() - self._tidied_at < _TIDY_SECONDS:
            return False
        self._stand_aside()
        if self._database.transact(vectors.drop_unused, durable=False):
            return True
        self._tidied_at = time.monotonic()
        return False

    def _after_failure(self, error: Exception) -> float:
        if isinstance(error, FetchyardError) and _only_delays(error):
            return error.retry_after or _IDLE_SECONDS
        self._failures += 1
        if self._failures >= _FAILURES_TO_REPORT:
            known = isinstance(error, FetchyardError)
            problem = error.message if isinstance(error, FetchyardError) else f"{first_line(error)}."
            if not self._plan.problem:
                _log.warning("Indexing by meaning fails, and is tried again: %s", problem, exc_info=not known)
            with suppress(FetchyardError):
                self._report(problem)
        return min(2.0 ** min(self._failures - 2, 10), _LONGEST_PAUSE_SECONDS)

    def _report(self, problem: str | None) -> None:
        if problem != self._plan.problem:
            self._plan = self._plan.model_copy(update={"problem": problem})
            self._announce()

    def _announce(self) -> bool:
        with self._database.write(durable=False) as connection:
            return index_progress.announce(connection, self._worker, self._plan)


def _only_delays(error: Exception) -> bool:
    """A rate limit that will pass, or a database that is away, says nothing against the texts or the embedder."""
    if not isinstance(error, FetchyardError):
        return False
    return (error.code == "rate_limited" and bool(error.retry_after)) or (
        error.code in OUTAGES and error.code != "disk_full"
    )
