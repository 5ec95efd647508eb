"""Ranks the passages of stored pages: those that a search covers, or those of given pages."""

import threading
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, zip_longest

from fetchyard.kinds.search import QuerySpec, SearchHit
from fetchyard.kinds.summarize import Citation
from fetchyard.settings import Settings
from fetchyard.store.collections import reading
from fetchyard.store.db.database import Connection, Database
from fetchyard.store.pages import library
from fetchyard.store.pages.library import SearchablePage, Searched
from fetchyard.store.pages.page_store import read_snapshots
from fetchyard.store.search import passage_search
from fetchyard.store.search.passage_index import IndexEntry, entry_from
from fetchyard.store.search.passage_search import SearchScope
from fetchyard_worker.research.ranking.bm25 import Query
from fetchyard_worker.research.ranking.code import reopening
from fetchyard_worker.research.ranking.passages import Candidate, rerank, shortlist
from fetchyard_worker.research.ranking.reranker import Report, Reranker
from fetchyard_worker.research.search.filters import Filters
from fetchyard_worker.research.search.retrieval import PagesOf, retrieve

_REMEMBERED_SCOPES = 8
_OPENING_PASSAGES, _OVERVIEW_PASSAGES, _FEWEST_WORDS = 4, 8, 20


class Library:
    def __init__(self, settings: Settings, database: Database, reranker: Reranker) -> None:
        self._depth, self._database, self._reranker = settings.rerank_depth, database, reranker
        self._scopes: dict[tuple[Searched, tuple[str, ...]], SearchScope] = {}
        self._remembering = threading.Lock()

    def searched_by(self, spec: QuerySpec) -> Searched:
        with self._database.read() as connection:
            return library.searched_by(connection, spec)

    def candidates(
        self, queries: Sequence[str], searched: Searched, filters: Filters, pages: int, report: Report | None = None
    ) -> list[Candidate]:
        """By BM25 alone, and without their text."""
        with self._database.read() as connection:

            def pages_of(texts: Collection[int]) -> dict[int, SearchablePage]:
                # Of several addresses with one text, the shortest is shown.
                found = sorted(library.pages_with_texts(connection, searched, texts), key=lambda page: -len(page.url))
                return {page.text_id: page for page in found if filters.admits_page(page)}

            scope = self._scope(connection, searched, filters.hosts)
            return _retrieve(connection, scope, queries, pages_of, pages, report)

    def candidates_in(self, queries: Sequence[str], snapshot_ids: Sequence[str]) -> list[Candidate]:
        """Every page gives some: where words do not match, its opening passages stand last."""
        with self._database.read() as connection:
            known = library.pages_by_id(connection, snapshot_ids)
            shown = {known[id].text_id: known[id] for id in reversed(snapshot_ids) if id in known}
            scope = passage_search.scope_of(connection, shown)
            found = _retrieve(connection, scope, queries, lambda texts: {id: shown[id] for id in texts}, len(shown))
            lines = passage_search.passage_lines(connection, shown)
        openings = (
            [Candidate(page, entry_from(line), 0, 0) for line in lines.get(text_id, [])[:_OPENING_PASSAGES]]
            for text_id, page in reversed(shown.items())
        )
        return _each_once([*found, *_in_turns(openings)])

    def overview(self, snapshot_ids: Sequence[str]) -> list[Candidate]:
        """For a summary: each page's opening, and passages from all through it. The pages take turns."""
        with self._database.read() as connection:
            known = library.pages_by_id(connection, snapshot_ids)
            shown = {known[id].text_id: known[id] for id in snapshot_ids if id in known}
            lines = passage_search.passage_lines(connection, shown)
        each = max(_OVERVIEW_PASSAGES // max(len(shown), 1), 1)
        rows = (
            [Candidate(page, entry, 1, 1) for entry in _spread(lines.get(id, []), each)] for id, page in shown.items()
        )
        return self.with_text(_in_turns(rows))

    def name_collections(self, spec: QuerySpec, found: Sequence[SearchHit | Citation]) -> None:
        """Two collections can hold two versions of one address, which only this tells apart."""
        if spec.collection:
            with self._database.read() as connection:
                ids = [each.snapshot_id for each in found if each.snapshot_id]
                names = reading.holders(connection, spec.collection, ids)
            for each in found:
                each.collection = names.get(each.snapshot_id or "")

    def is_empty(self, searched: Searched) -> bool:
        with self._database.read() as connection:
            return not self._scope(connection, searched, ()).passages

    def rank(
        self, query: str, candidates: list[Candidate], pages: int, per_page: int, report: Report
    ) -> list[Candidate]:
        chosen = self.with_text(shortlist(candidates, self._depth, pages, per_page))
        return rerank(self._reranker, query, chosen, report)

    def with_text(self, candidates: list[Candidate]) -> list[Candidate]:
        """Leaves out those whose page was pruned a moment ago."""
        with self._database.read() as connection:
            snapshots = read_snapshots(connection, {candidate.page.snapshot_id for candidate in candidates})
        for candidate in candidates:
            if snapshot := snapshots.get(candidate.page.snapshot_id):
                candidate.text = snapshot.markdown[candidate.entry.start : candidate.entry.end]
                candidate.page_text = snapshot.markdown
                candidate.reopening = reopening(snapshot.markdown, candidate.entry.start)
        return [candidate for candidate in candidates if candidate.text]

    def _scope(self, connection: Connection, searched: Searched, hosts: tuple[str, ...]) -> SearchScope:
        if searched.whole_library and not hosts:
            return passage_search.scope_of(connection)
        if scope := self._scopes.get((searched, hosts)):
            return scope
        scope = passage_search.scope_of(connection, library.text_ids(connection, searched, hosts))
        if searched.settled:
            with self._remembering:
                if len(self._scopes) >= _REMEMBERED_SCOPES:
                    del self._scopes[next(iter(self._scopes))]
                self._scopes[searched, hosts] = scope
        return scope


def _retrieve(
    connection: Connection,
    scope: SearchScope,
    queries: Sequence[str],
    pages_of: PagesOf,
    pages: int,
    report: Report | None = None,
) -> list[Candidate]:
    """A passage that several phrasings find keeps its best score, and gains a little from the others."""
    rankings = [retrieve(connection, scope, Query.parse(query), pages_of, pages, report) for query in queries]
    if len(rankings) == 1:
        return rankings[0]
    merged: dict[tuple[int, int], Candidate] = {}
    for candidate in sorted((each for ranking in rankings for each in ranking), key=lambda each: -each.lexical):
        first = merged.setdefault(_place(candidate), candidate)
        if first is not candidate:
            first.lexical += candidate.lexical / len(rankings)
            first.coverage = max(first.coverage, candidate.coverage)
    best = max((candidate.lexical for candidate in merged.values()), default=0) or 1
    for candidate in merged.values():
        candidate.lexical /= best
    return sorted(merged.values(), key=lambda candidate: -candidate.lexical)


def _spread(lines: list[str], count: int) -> list[IndexEntry]:
    """Where a page has enough sections, a section's first passage says what the rest is about."""
    entries = [entry_from(line) for line in lines]
    prose = [entry for entry in entries if entry.body.count(" ") >= _FEWEST_WORDS] or entries
    openings = [next(section) for _, section in groupby(prose, key=lambda entry: entry.heading)]
    pool = openings if len(openings) >= count else prose
    return [pool[at] for at in sorted({turn * len(pool) // count for turn in range(count)}) if pool]


def _in_turns(rows: Iterable[list[Candidate]]) -> list[Candidate]:
    return [candidate for turn in zip_longest(*rows) for candidate in turn if candidate]


def _each_once(candidates: list[Candidate]) -> list[Candidate]:
    first: dict[tuple[int, int], Candidate] = {}
    return [candidate for candidate in candidates if first.setdefault(_place(candidate), candidate) is candidate]


def _place(candidate: Candidate) -> tuple[int, int]:
    return candidate.page.text_id, candidate.entry.start
