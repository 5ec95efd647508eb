"""Searches the web for several phrasings at once, merges the replies, and ranks them by their snippets."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any, TypeVar

from fetchyard import urls
from fetchyard.failures import FetchyardError
from fetchyard.kinds.search import SearchHit, SearchResult, SearchSpec
from fetchyard.kinds.summarize import SummarizeSpec
from fetchyard.settings import Settings
from fetchyard.store.db.database import Database
from fetchyard.store.search import search_cache
from fetchyard.text.terms import reads_as_english, terms_of
from fetchyard_worker.research.ranking.bm25 import Query, Scorer
from fetchyard_worker.research.ranking.fusion import fuse
from fetchyard_worker.research.ranking.reranker import Report, Reranker, probability
from fetchyard_worker.research.search.failover import Failover
from fetchyard_worker.research.search.filters import Filters
from fetchyard_worker.research.search.replies import WebHit, WebQuery, WebReply

_FUSION_CONSTANT = 60
_DEGRADED_SECONDS = 300
_MOST_SITE_HINTS = 5
_Value = TypeVar("_Value")


class WebSearch:
    def __init__(self, settings: Settings, database: Database, reranker: Reranker) -> None:
        self._settings, self._database, self._reranker = settings, database, reranker
        self._back_ends = Failover(settings)

    def search(
        self,
        spec: SearchSpec | SummarizeSpec,
        queries: list[str],
        filters: Filters,
        report: Report,
        kept: dict[str, Any],
    ) -> SearchResult:
        """Every admitted hit, best first. Replies go into `kept`, so that a throttled step asks for none twice."""
        engines = tuple(sorted({name.strip().lower() for names in spec.engines for name in names.split(",")} - {""}))

        def ask(text: str) -> WebReply | FetchyardError:
            query = WebQuery(text, spec.category, engines, spec.language, spec.time_range, spec.pageno)
            try:
                return self._within_domains(query, filters, spec.fresh, report.bulk, kept)
            except FetchyardError as error:
                return error

        with ThreadPoolExecutor(len(queries)) as pool:
            outcomes = list(pool.map(ask, queries))
        replies = [outcome for outcome in outcomes if isinstance(outcome, WebReply)]
        failures = [
            (text, each) for text, each in zip(queries, outcomes, strict=True) if isinstance(each, FetchyardError)
        ]
        if failures and all(reply.is_empty for reply in replies):
            raise failures[0][1]
        report.warn(*(f"The search for {text[:80]!r} failed: {error.message}" for text, error in failures))
        report.warn(*(warning for reply in replies for warning in reply.warnings))
        if failed := _united(reply.failed_engines for reply in replies):
            report.warn(f"Some engines failed, so results may be missing: {', '.join(failed)}.")
        merged = merge([reply.hits for reply in replies])
        admitted = [(hit, share) for hit, share in merged if filters.admits(hit.url)]
        if merged and not admitted:
            report.warn(
                f"All {len(merged)} results were left out by include_domains, exclude_domains or the block list."
            )
        depth = max(self._settings.rerank_depth * 2, spec.max_results)
        return SearchResult(
            results=self._rank(queries, admitted[:depth], filters, report),
            ranker=report.ranker,
            queries=queries,
            cached=not failures and all(reply.cached for reply in replies),
            answers=_united(reply.answers for reply in replies),
            infoboxes=_united(reply.infoboxes for reply in replies),
            corrections=_united(reply.corrections for reply in replies),
            suggestions=_united(reply.suggestions for reply in replies),
        )

    def _within_domains(
        self, query: WebQuery, filters: Filters, fresh: bool, bulk: bool, kept: dict[str, Any]
    ) -> WebReply:
        """Engines are asked to stay on the included domains. Some cannot, and then find nothing, so we ask again."""
        if not 0 < len(filters.hosts) <= _MOST_SITE_HINTS:
            return self._reply(query, fresh, bulk, kept)
        sites = " OR ".join(f"site:{host}" for host in dict.fromkeys(filters.hosts))
        hinted = query._replace(text=f"{query.text} ({sites})" if " " in sites else f"{query.text} {sites}")
        try:
            first = self._reply(hinted, fresh, bulk, kept)
        except FetchyardError as error:
            # Finding nothing is an error too, whenever one engine is down.
            if not error.transient or error.retry_after:
                raise
            first = WebReply(warnings=[f"The search within include_domains failed: {error.message}"])
            kept[self._key(hinted)] = first.model_dump()
        if any(filters.admits(hit.url) for hit in first.hits):
            return first
        reply = self._reply(query, fresh, bulk, kept)
        reply.warnings = [*first.warnings, *reply.warnings]
        return reply

    def _key(self, query: WebQuery) -> str:
        instances = self._settings.searxng_url
        return urls.digest(instances and instances.get_secret_value(), self._settings.ddgs_engines, query)

    def _reply(self, query: WebQuery, fresh: bool, bulk: bool, kept: dict[str, Any]) -> WebReply:
        key = self._key(query)
        if key not in kept and not fresh:
            with self._database.read() as connection:
                if stored := search_cache.get(connection, key):
                    kept[key] = {**stored, "cached": True}
        if key not in kept:
            reply = self._back_ends.search(query, bulk=bulk)
            kept[key] = reply.model_dump()
            if seconds := min(self._settings.cache_ttl_seconds, _longest_life(reply)):
                with self._database.write(durable=False) as connection:
                    search_cache.put(connection, key, kept[key], seconds)
        return WebReply.model_validate(kept[key])

    def _rank(
        self, queries: list[str], hits: list[tuple[WebHit, float]], filters: Filters, report: Report
    ) -> list[SearchHit]:
        texts = [f"{hit.title}: {hit.snippet}" for hit, _ in hits]
        shares = [share for _, share in hits]
        by_query = [self._scores(query, texts, shares, report) for query in sorted(queries)]
        scores = [fmean(each) for each in zip(*(scores for scores, _ in by_query), strict=True)]
        logits = [max(each) for each in zip(*(logits for _, logits in by_query if logits), strict=True)]
        ranked = [
            SearchHit(
                **hit.model_dump(),
                ref=0,
                score=filters.weigh(scores[at], hit.url, hit.published),
                relevance=probability(logits[at]) if logits else None,
            )
            for at, (hit, _) in enumerate(hits)
        ]
        return sorted(ranked, key=lambda hit: -hit.score)

    def _scores(
        self, query: str, texts: list[str], shares: list[float], report: Report
    ) -> tuple[list[float], list[float] | None]:
        """Under one phrasing: each text's fused score, and its logit."""
        logits = self._reranker.logits(query, texts, report)
        if not (texts and self._reranker.enabled):
            report.ranker = "engine"
        elif logits is None:
            shares = [(share + 2 * words) / 3 for share, words in zip(shares, _bm25(query, texts), strict=True)]
        report.understood = self._reranker.understands(query, texts)
        return fuse(shares, logits, report.understood), logits


def same_page_key(url: str) -> str:
    return urls.normalize(url).partition("://")[2].removeprefix("www.").removesuffix("/")


def merge(rankings: Sequence[Sequence[WebHit]]) -> list[tuple[WebHit, float]]:
    """Reciprocal rank fusion over normalised URLs. Each hit comes with its score as a share of the best."""
    scores: dict[str, float] = defaultdict(float)
    merged: dict[str, WebHit] = {}
    for hits in rankings:
        counted = set()
        for position, hit in enumerate(hits, 1):
            key = same_page_key(hit.url)
            first = merged.setdefault(key, hit)
            first.engines = _united((first.engines, hit.engines))
            first.snippet, first.published = max(first.snippet, hit.snippet, key=len), first.published or hit.published
            if key not in counted:
                counted.add(key)
                scores[key] += 1 / (_FUSION_CONSTANT + position)
    best = max(scores.values(), default=1)
    return [(merged[key], scores[key] / best) for key in sorted(scores, key=lambda key: -scores[key])]


def _longest_life(reply: WebReply) -> float:
    """A lone infobox or answer does not make a search whose engines failed worth keeping."""
    if reply.failed_engines and not reply.hits:
        return 0
    return _DEGRADED_SECONDS if reply.failed_engines or reply.warnings or reply.is_empty else math.inf


def _bm25(query: str, texts: list[str]) -> list[float]:
    bodies = [terms_of(text, english=reads_as_english(query)) for text in texts]
    scores = list(map(Scorer.over(Query.parse(query), bodies).score, bodies))
    best = max(scores) or 1
    return [score / best for score in scores]


def _united(lists: Iterable[list[_Value]]) -> list[_Value]:
    united: list[_Value] = []
    for value in (value for values in lists for value in values):
        if value not in united:
            united.append(value)
    return united
