"""Runs the search and summarize handlers on a real database, with pages put straight into it."""

import secrets
import time

from fetchyard import urls
from fetchyard.kinds.search import SearchResult
from fetchyard.kinds.summarize import SummaryResult
from fetchyard.store.db.compression import pack
from fetchyard.store.pages import page_store
from fetchyard.store.search import passage_index
from fetchyard.work import JobFacts, Lane, Snooze, Step
from fetchyard_worker.context import Context
from fetchyard_worker.handlers import search, summarize


def store(database, *documents, **columns):
    """Each document is (url, title, markdown). Returns the ids of their snapshots."""
    writes = []
    for url, title, markdown in documents:
        row = {"url": url, "final_url": url, "title": title, "tier": "http", "attempts": [], "warnings": [], **columns}
        key, digest, index = urls.digest(url), urls.digest(markdown), passage_index.prepare(markdown, title)
        snapshot = page_store.NewSnapshot({**row, "links": pack("[]")}, digest, pack(markdown), index)
        writes.append(page_store.PageWrite(key, page_store.new_snapshot_id(), digest, None, None, None, key, snapshot))
    with database.write(durable=False) as connection:
        page_store.write(connection, writes, time.time())
    return [write.snapshot_id for write in writes]


class Bench:
    """Keyword arguments are settings."""

    def __init__(self, database, **settings):
        self.database = database
        self.settings = type(database.settings)(**{**database.settings.model_dump(), **settings})
        self.context = Context(self.settings, database)

    def run(self, handler, payload, lane=Lane.RESEARCH):
        job = JobFacts(secrets.token_hex(8), "search", payload["spec"], {}, (), 0, None)
        return handler.run(
            Step(1, "token", job, "key", "search", lane, payload, "", 0, 0, False, 0, 0, 0), self.context
        )

    def search(self, query, **request):
        return SearchResult.model_validate(self._finished(search, {"query": query, **request}))

    def summarize(self, query, **request):
        return SummaryResult.model_validate(self._finished(summarize, {"query": query, **request}))

    def markdown(self, snapshot_id):
        with self.database.read() as connection:
            return page_store.read_snapshots(connection, [snapshot_id])[snapshot_id].markdown

    def _finished(self, handler, spec):
        outcome = self.run(handler, {"spec": spec})
        assert not isinstance(outcome, Snooze), "only the engine can run a step that waits"
        return outcome.result
