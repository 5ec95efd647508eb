"""How likely it is that the pages cover a question, and what to say when they hardly do.

The weights are a logistic regression, which `benchmarks/confidence.py` fits and checks.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fetchyard.kinds.search import SearchHit
from fetchyard_worker.research.ranking.passages import Candidate
from fetchyard_worker.research.ranking.reranker import is_foreign, probability

DECLINED, WEAK = 0.3, 0.6
_WITH_COSINE = {"ibm-granite/granite-embedding-30m-english": (0.15, 40.0, -28.0)}
"""The weights of the logit and the cosine, and the bias. A cosine means something else under each embedder."""
_WITHOUT_COSINE = (0.38, 1.0, -0.3)
"""The weights of the logit and the coverage, and the bias."""
_BEST = 10
_LARGE_SCOPE = 2000
"""So many passages hold nearly all ordinary words, so a word that none has is a subject that none treats."""
_IDENTIFIER = re.compile(r"\w[_.][^\W\d]|[a-z][A-Z]")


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
        terms = ", ".join(f'"{term}"' for term in self.unknown_terms)
        return f" No page has {terms}." if terms else ""

    @property
    def warning(self) -> str | None:
        if self.declines:
            return f"The pages probably do not answer this; these are only the nearest.{self.lacking}"
        if self.confidence is not None and self.confidence < WEAK:
            return f"The match is weak (confidence {self.confidence:.2f}), so check it.{self.lacking}"
        return None


def evidence(ranked: Sequence[Candidate]) -> tuple[float, float | None, float] | None:
    """The highest logit, cosine and coverage among the best passages."""
    best = [candidate for candidate in ranked if candidate.understood and candidate.logit is not None][:_BEST]
    if not best:
        return None
    cosine = None if best[0].similarity is None else max(each.similarity or 0 for each in best)
    return max(each.logit or 0 for each in best), cosine, max(each.coverage for each in best)


def judge(query: str, ranked: Sequence[Candidate], unknown_terms: list[str], passages: int, embedder: str) -> Verdict:
    """`passages` is how many were searched."""
    lacks_subject = any(passages >= _LARGE_SCOPE or _is_a_name(term, query) for term in unknown_terms)
    if not (found := evidence(ranked)):
        return Verdict(None, unknown_terms, lacks_subject)
    logit, cosine, coverage = found
    if cosine is not None and embedder in _WITH_COSINE:
        of_logit, of_cosine, bias = _WITH_COSINE[embedder]
        confidence = probability(of_logit * logit + of_cosine * cosine + bias)
    else:
        of_logit, of_coverage, bias = _WITHOUT_COSINE
        confidence = probability(of_logit * logit + of_coverage * coverage + bias)
    return Verdict(round(confidence * DECLINED if lacks_subject else confidence, 3), unknown_terms, lacks_subject)


def judge_snippets(hits: Sequence[SearchHit]) -> Verdict:
    """Of web results that were not read. A snippet says little of its page, so this never declines."""
    relevance = max((hit.relevance for hit in hits if hit.relevance is not None), default=None)
    return Verdict() if relevance is None else Verdict(round(max(relevance, DECLINED), 3))


def _is_a_name(term: str, query: str) -> bool:
    """An identifier, or a word whose capital is not owed to its place, to a headline's style or to German."""
    words = query.split()
    capitals_count = sum(word[0].isupper() for word in words) <= len(words) / 2 and not is_foreign(query)
    return bool(_IDENTIFIER.search(term)) or (capitals_count and term[0].isupper() and not query.startswith(term))
