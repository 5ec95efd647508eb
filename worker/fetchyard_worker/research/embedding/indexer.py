"""Gives stored texts their vectors: at once for a caller who waits, or by way of the background queue."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from fetchyard.failures import FetchyardError
from fetchyard.store.db.database import Connection, Database
from fetchyard.store.search import embedding_queue, passage_search, vectors
from fetchyard.store.search.passage_search import SearchScope
from fetchyard_worker.research.embedding.embedder import WORDS_ALONE, Embedder, Vectors, joined
from fetchyard_worker.research.ranking.loading import model_failure
from fetchyard_worker.research.ranking.passages import reading_of
from fetchyard_worker.research.ranking.reranker import Report

_ASKED_TEXTS = 2000
"""The most that one search queues, so that a search of a huge store starts no weeks of work."""
_ASK_AGAIN_SECONDS = 10
_NOW_SECONDS = 1.0


class Indexer:
    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database, self._embedder, self._model = database, embedder, embedder.model
        self._last_asked = (0, -math.inf)

    def ask_for(self, scope: SearchScope) -> None:
        """Have the scope's texts indexed next, even past the bound. It returns at once, and never fails a search."""
        asked, asked_at = self._last_asked
        if not self._embedder.enabled or (asked == hash(scope) and time.monotonic() - asked_at < _ASK_AGAIN_SECONDS):
            return
        self._last_asked = (hash(scope), time.monotonic())
        with suppress(FetchyardError):
            with self._database.read() as connection:
                missing = vectors.missing(connection, self._model, scope, _ASKED_TEXTS)
            self._queue_first(missing)

    def index_now(self, text_ids: Collection[int], report: Report, seconds: float = _NOW_SECONDS) -> None:
        """Index as many of the texts as fit into about `seconds`, shortest first. The rest are indexed next."""
        if not self._embedder.enabled:
            return
        with self._database.read() as connection:
            sizes = embedding_queue.sizes(connection, self._missing(connection, text_ids))
        left, budget = sorted(sizes, key=sizes.__getitem__, reverse=True), _Budget(seconds)
        try:
            while left and budget.allows(sizes[left[-1]]):
                if not self.index(left[-1:], bulk=report.bulk, go_on=budget.go_on):
                    break
                left.pop()
        except FetchyardError as error:
            report.wait_out(error)
            report.warn(f"{WORDS_ALONE}: {error.message}")
        with suppress(FetchyardError):
            self._queue_first(left)

    def index(self, text_ids: Sequence[int], *, bulk: bool, go_on: Callable[[int, int], bool]) -> bool:
        """Embed the texts and take them off the queue, unless `go_on` says no.

        It is asked after each batch, with the number of passages in that batch and of those still to come.
        """
        with self._database.read() as connection:
            texts = embedding_queue.passages_of(connection, self._missing(connection, text_ids))
        readings = [reading_of(*passage) for passages in texts.values() for passage in passages]
        batches, to_come = [], len(readings)
        for batch in self._embedder.passage_batches(readings, bulk=bulk):
            batches.append(batch)
            to_come -= len(batch)
            if not go_on(len(batch), to_come) and to_come:
                return False
        sizes = {text_id: len(passages) for text_id, passages in texts.items()}
        try:
            matrix = joined(batches)
            self._database.transact(lambda connection: self._store(connection, sizes, matrix, text_ids), durable=False)
        except ValueError as error:  # A server has put a model of another size behind the same name.
            cure = "Give the new model another name in FETCHYARD_EMBEDDER_MODEL"
            raise model_failure(f"{str(error).rstrip('.')}. {cure}") from None
        return True

    def _store(self, connection: Connection, sizes: dict[int, int], matrix: Vectors, done: Sequence[int]) -> None:
        first = 0
        for text_id, size in sizes.items():
            vectors.add(connection, self._model, text_id, matrix[first : first + size])
            first += size
        embedding_queue.remove(connection, self._model, done)

    def _missing(self, connection: Connection, text_ids: Collection[int]) -> list[int]:
        return vectors.missing(connection, self._model, passage_search.scope_of(connection, text_ids), len(text_ids))

    def _queue_first(self, text_ids: Collection[int]) -> None:
        if text_ids:
            self._database.transact(
                lambda connection: embedding_queue.add(connection, self._model, text_ids, searched=True), durable=False
            )


class _Budget:
    """Says whether more passages fit, at the pace so far. It starts after the first batch, which may load the model."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._passages = seconds, 0
        self._started_at: float | None = None

    def go_on(self, embedded: int, to_come: int) -> bool:
        if self._started_at is None:
            self._started_at = time.monotonic()
        else:
            self._passages += embedded
        return self.allows(to_come)

    def allows(self, more: int) -> bool:
        if self._started_at is None or not self._passages:
            return True
        return (time.monotonic() - self._started_at) * (1 + more / self._passages) <= self._seconds
