"""How likely it is that the pages cover a question, and what to say when they hardly do.

The weights are a logistic regression, which `benchmarks/confidence.py` fits and checks.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fetchyard.kinds.search import SearchHit
from fetchyard.text.terms import terms_of
from fetchyard_worker.research.ranking.bm25 import Query, Scorer
from fetchyard_worker.research.ranking.passages import Candidate
from fetchyard_worker.research.ranking.reranker import is_foreign, probability

DECLINED, WEAK = 0.5, 0.7
_BY_MEANING = {"ibm-granite/granite-embedding-30m-english": (2.0, 31.6, 6.25, 0.95, -29.2)}
"""The weights of the signals after the logit, and the bias. A cosine means something else under each embedder."""
_BY_RERANKER = (0.26, 1.3, -0.5)
"""The weights of the logit and the coverage, and the bias."""
_SURE_LOGIT, _DOUBTING_LOGIT = 7, -2
_BEST, _WITHOUT_SUBJECT = 10, 0.3
_LARGE_SCOPE = 2000
"""So many passages hold nearly all ordinary words, so a word that none has is a subject that none treats."""
_IDENTIFIER = re.compile(r"\w[_.][^\W\d]|[a-z][A-Z]")
_NUMBER = re.compile(r"v?\d[\d.,]*(?:x|%|[kmgt]i?b|[mn]?s|min|[hkm]|px|st|nd|rd|th)?", re.IGNORECASE)
"""A value or a version. It is mostly the asker's own, so a page can answer without it."""
_ASIDES = frozenset(("hi", "hello", "hey", "please", "thanks", "thank", "e.g", "i.e", "etc"))


class Verdict(NamedTuple):
    confidence: float | None = None
    """None without a reranker that knows the language."""
    unknown_terms: list[str] = []
    lacks_subject: bool = False
    """What the question is about is among the unknown terms."""

    @property
    def declines(self) -> bool:
        return self.lacks_subject or (self.confidence is not None and self.confidence < DECLINED)

    @property
    def lacking(self) -> str:
        return f" No page has {_quoted(self.unknown_terms)}." if self.unknown_terms else ""

    @property
    def warning(self) -> str | None:
        if self.declines:
            return f"The pages probably do not answer this; these are only the nearest.{self.lacking}"
        if self.confidence is not None and self.confidence < WEAK:
            return f"The match is weak (confidence {self.confidence:.2f}), so check it.{self.lacking}"
        if numbers := _quoted(filter(_NUMBER.fullmatch, self.unknown_terms)):
            return f"No page has {numbers}, so check that the match applies."
        return None


class Signals(NamedTuple):
    """The first four are the highest among the best passages."""

    logit: float
    coverage: float
    cosine: float | None = None
    page_cosine: float = 0
    length: float = 0
    """The logarithm of the query's number of words. A short query is near to more passages."""


def signals(ranked: Sequence[Candidate]) -> Signals | None:
    best = [candidate for candidate in ranked if candidate.understood and candidate.logit is not None][:_BEST]
    if not best:
        return None
    return Signals(
        max(each.logit or 0 for each in best),
        max(each.coverage for each in best),
        None if best[0].similarity is None else max(each.similarity or 0 for each in best),
        max(each.page_similarity or 0 for each in best),
        math.log(len(best[0].query.split()) or 1),
    )


def judge(query: str, ranked: Sequence[Candidate], unknown_terms: list[str], passages: int, embedder: str) -> Verdict:
    """`passages` is how many were searched."""
    subjects = [term for term in unknown_terms if term.casefold() not in _ASIDES and not _NUMBER.fullmatch(term)]
    lacks_subject = any(passages >= _LARGE_SCOPE or _is_a_name(term, query) for term in subjects)
    if not (found := signals(ranked)):
        return Verdict(None, unknown_terms, lacks_subject)
    confidence = _confidence(found, embedder)
    return Verdict(
        round(confidence * _WITHOUT_SUBJECT if lacks_subject else confidence, 3), unknown_terms, lacks_subject
    )


def judge_snippets(queries: Sequence[str], hits: Sequence[SearchHit]) -> Verdict:
    """Of web results that were not read."""
    relevance = max((hit.relevance for hit in hits if hit.relevance is not None), default=None)
    if relevance is None:
        return Verdict()
    logit = math.log(max(relevance, 1e-6) / max(1 - relevance, 1e-6))
    bodies = [terms_of(f"{hit.title} {hit.snippet}", english=True) for hit in hits]
    coverage = max(Scorer.over(Query.parse(query), bodies).coverage(body) for query in queries for body in bodies)
    return Verdict(round(_confidence(Signals(logit, coverage), ""), 3))


def _confidence(found: Signals, embedder: str) -> float:
    of_logit, of_coverage, bias = _BY_RERANKER
    by_reranker = probability(of_logit * found.logit + of_coverage * found.coverage + bias)
    if found.cosine is None or embedder not in _BY_MEANING:
        return by_reranker
    *weights, bias = _BY_MEANING[embedder]
    values = (found.coverage, found.cosine, found.page_cosine, found.length)
    by_meaning = probability(sum(weight * value for weight, value in zip(weights, values, strict=True)) + bias)
    # The embedder reads only a passage's start, and the reranker all of it, so a firm word from the reranker counts.
    if found.logit >= _SURE_LOGIT:
        return max(by_meaning, by_reranker)
    return min(by_meaning, (DECLINED + WEAK) / 2) if found.logit <= _DOUBTING_LOGIT else by_meaning


def _is_a_name(term: str, query: str) -> bool:
    """An identifier, or a word whose capital is not owed to its place, to a headline's style or to German."""
    words = query.split()
    capitals_count = sum(word[0].isupper() for word in words) <= len(words) / 2 and not is_foreign(query)
    opens_a_sentence = re.search(rf"(?:^|[.!?]\s|\n)\W{{0,3}}{re.escape(term)}", query)
    return bool(_IDENTIFIER.search(term)) or (capitals_count and term[0].isupper() and not opens_a_sentence)


def _quoted(terms: Iterable[str]) -> str:
    return ", ".join(f'"{term}"' for term in terms)
