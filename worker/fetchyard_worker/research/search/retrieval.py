"""Finds the passages that BM25 ranks first, reading a bounded part of the index however large it is."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import combinations

from fetchyard.store.db.database import Connection
from fetchyard.store.pages.library import SearchablePage
from fetchyard.store.search import passage_search
from fetchyard.store.search.passage_index import NAMED_MARK, NUMBER_BITS, IndexEntry, entry_from
from fetchyard.store.search.passage_search import Match, SearchScope
from fetchyard_worker.research.ranking.bm25 import Query, Scorer, rarity
from fetchyard_worker.research.ranking.passages import Candidate
from fetchyard_worker.research.ranking.reranker import Report

PagesOf = Callable[[Collection[int]], dict[int, SearchablePage]]
"""The page to show for each of these texts. A text that the search must leave out has none."""

_POSTINGS, _POSTINGS_A_TERM = 20_000, 2000
_COMMON_TERMS, _POSTINGS_A_HINT = 5, 500
_RESCORED, _MOST_ROUNDS = 200, 30
_NAMED_BONUS = 0.6
_TOO_COMMON = (
    "The query's words are so common here that not every passage with them was ranked, and later pages may be missing."
    " Add a rarer word, or search one job's pages."
)


def retrieve(
    connection: Connection,
    scope: SearchScope,
    query: Query,
    pages_of: PagesOf,
    pages: int,
    report: Report | None = None,
) -> list[Candidate]:
    """Best first. It looks on until the candidates come from `pages` pages, if that many match."""
    holders, rarities = _holders(connection, scope, query, report or Report())
    rough: dict[int, float] = defaultdict(float)
    for term, ids in holders.items():
        bare = term.removeprefix(NAMED_MARK)
        worth = query.weights[bare] * rarities[bare] * (1 if term == bare else _NAMED_BONUS)
        for id in ids:
            rough[id] += worth
    ordered = sorted(sorted(rough, reverse=True), key=rough.__getitem__, reverse=True)
    if scope.text_ids is not None:
        ordered = [id for id in ordered if id >> NUMBER_BITS in scope.text_ids]
    found = _read(connection, ordered, pages_of, pages)
    scorer = Scorer(query, rarities, sum(entry.body.count(" ") + 1 for _, entry in found) / max(len(found), 1))
    scores = [scorer.score(entry.body, entry.name, entry.context) for _, entry in found]
    best = max(scores, default=0) or 1
    candidates = [
        Candidate(page, entry, score / best, scorer.coverage(" ".join(entry[3:])))
        for (page, entry), score in zip(found, scores, strict=True)
    ]
    return sorted(candidates, key=lambda candidate: -candidate.lexical)


def _holders(
    connection: Connection, scope: SearchScope, query: Query, report: Report
) -> tuple[dict[str, set[int]], dict[str, float]]:
    """The passages known to hold each term, and each term's rarity.

    A rare term's list is read whole. Of a common term, only its overlaps with the other terms are.
    """
    terms = list(query.weights)
    limit = min(_POSTINGS_A_TERM, _POSTINGS // max(len(terms), 1))
    lists = passage_search.matching(connection, scope, [Match([term]) for term in terms], limit)
    counts = {term: _count(ids, limit, scope) for term, ids in zip(terms, lists, strict=True)}
    holders = {term: set(ids) for term, ids in zip(terms, lists, strict=True)}
    rare = [term for term in terms if 0 < len(holders[term]) < limit]
    common = sorted((term for term in terms if len(holders[term]) == limit), key=counts.__getitem__)[:_COMMON_TERMS]
    with_rare = [Match([term], rare) for term in common if rare]
    named = [Match([NAMED_MARK + term]) for term in terms if holders[term]]
    together = [Match(group) for group in _groups(common)]
    cut_short = len(common) == 1
    for matches, most in ((with_rare, limit), (named + together, _POSTINGS_A_HINT)):
        for match, ids in zip(matches, passage_search.matching(connection, scope, matches, most), strict=True):
            cut_short |= match in together[:1] and len(ids) == most
            for term in match.all_of:
                holders.setdefault(term, set()).update(ids)
    if cut_short and not rare:
        report.warn(_TOO_COMMON)
    return holders, {term: rarity(counts[term], scope.passages) for term in terms}


def _count(ids: list[int], limit: int, scope: SearchScope) -> float:
    """A list that was cut short is judged by how far into the scope it got."""
    if len(ids) < limit:
        return len(ids)
    return min(limit * (scope.last - scope.first + 1) / ((max(ids) >> NUMBER_BITS) - scope.first + 1), scope.passages)


def _groups(common: Sequence[str]) -> list[Sequence[str]]:
    """All of them, all but one, and the two rarest."""
    groups = [tuple(common), *combinations(common, max(len(common) - 1, 0)), tuple(common[:2])]
    return [group for group in dict.fromkeys(groups) if len(group) > 1]


def _read(
    connection: Connection, ordered: list[int], pages_of: PagesOf, pages: int
) -> list[tuple[SearchablePage, IndexEntry]]:
    found: list[tuple[SearchablePage, IndexEntry]] = []
    seen: set[int] = set()
    for _ in range(_MOST_ROUNDS):
        if len(found) >= _RESCORED // 2:
            if len(seen) >= pages:
                break
            ordered = [id for id in ordered if id >> NUMBER_BITS not in seen]
        ids, ordered = ordered[:_RESCORED], ordered[_RESCORED:]
        if not ids:
            break
        shown = pages_of({id >> NUMBER_BITS for id in ids})
        lines = passage_search.passage_lines(connection, shown)
        seen.update(lines)
        places = (divmod(id, 1 << NUMBER_BITS) for id in ids)
        found += [(shown[text], entry_from(lines[text][number])) for text, number in places if text in lines]
    return found
