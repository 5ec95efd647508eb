"""Makes one score of a passage's signals. Unlike fusion by rank, a wide margin in any of them counts for more."""

import re
from collections.abc import Sequence
from statistics import median

from fetchyard_worker.research.ranking.passages import Candidate
from fetchyard_worker.research.ranking.reranker import probability

_WORDS, _MEANING, _PAGE = 2.0, 5.0, 1.5
_RERANKER_BESIDE_MEANING, _RERANKER_ALONE, _RERANKER_IN_ANOTHER_LANGUAGE = 3.0, 8.0, 0.35
_LOGIT_SPREAD, _LEAST_COSINE_SPREAD, _COSINES_COMPARED = 6, 0.04, 100
_LATER_IN_SECTION, _NAVIGATION, _RELEASE_NOTES, _MERE_MENTION = 0.92, 0.7, 0.85, 0.85
_AFTER_A_DEFINED_NAME = r"(?:\(\))?[*` ]*+(?:\((?!\))|\||$)"
IDENTIFIER = re.compile(r"\b[^\W\d_]+(?:[_.][^\W_]+)+")
_INDEX = re.compile(r"(general |module |alphabetical )?(index|(table of )?contents|site ?map)\b *($|[-–—|:·])", re.I)
_NOTES = re.compile(r"release notes|change ?log|what.s new|\brelease \d+(\.\d+)*$", re.I)
_ABOUT_RELEASES = re.compile(r"releas|version|chang|\b(new|added|removed|deprecated|fixed)\b|\d\.\d", re.I)
_LINK = re.compile(r"\[[^\[\]\n]*\]\([^)\s]*\)")
_WORD = re.compile(r"[^\W\d]+")
_FEWEST_LINKS = 4


def fuse(first_stage: Sequence[float], logits: Sequence[float] | None, understood: bool) -> list[float]:
    """Scores from 0 to 1, for texts that have no vectors."""
    if not logits:
        return list(first_stage)
    best, weight = max(logits), _rerankers_weight(understood, has_vector=False)
    return [
        (_WORDS * share + weight * _share(logit, best, _LOGIT_SPREAD)) / (_WORDS + weight)
        for share, logit in zip(first_stage, logits, strict=True)
    ]


class Fusion:
    """Scores the candidates of one phrasing, from 0 to 1. Each signal counts as a share of the best candidate's."""

    def __init__(self, query: str, candidates: Sequence[Candidate]) -> None:
        names = "|".join(map(re.escape, IDENTIFIER.findall(query)))
        self._definition = (
            re.compile(rf"^[-#|> *`]*+(?:{names}){_AFTER_A_DEFINED_NAME}", re.MULTILINE) if names else None
        )
        self._mention = _MERE_MENTION**2 if IDENTIFIER.fullmatch(query) else _MERE_MENTION
        self._wants_releases = bool(_ABOUT_RELEASES.search(query))
        cosines = sorted((each.similarity for each in candidates if each.similarity is not None), reverse=True)
        self._best_cosine = cosines[0] if cosines else None
        self._best_page = max((each.page_similarity or 0 for each in candidates), default=0)
        # Embedders differ in how widely their cosines spread.
        self._spread = max(cosines[0] - median(cosines[:_COSINES_COMPARED]), _LEAST_COSINE_SPREAD) if cosines else 1

    def score(self, candidate: Candidate, best_logit: float | None = None) -> float:
        signals = [(_WORDS, candidate.lexical)]
        if self._best_cosine is not None and candidate.similarity is not None:
            signals.append((_MEANING, _share(candidate.similarity, self._best_cosine, self._spread)))
            signals.append((_PAGE, _share(candidate.page_similarity or 0, self._best_page, self._spread)))
        if best_logit is not None and candidate.logit is not None:
            weight = _rerankers_weight(candidate.understood, has_vector=candidate.similarity is not None)
            signals.append((weight, _share(candidate.logit, best_logit, _LOGIT_SPREAD)))
        mean = sum(weight * share for weight, share in signals) / sum(weight for weight, _ in signals)
        return mean * self._prior(candidate)

    def _prior(self, candidate: Candidate) -> float:
        """An index names everything and explains nothing, and release notes say what changed, not how it is.

        An identifier is defined where a line begins with it, and goes on with its arguments, its type or another cell.
        """
        prior = 1 if candidate.opens_section else _LATER_IN_SECTION
        if _INDEX.match(candidate.page.title) or _is_mostly_links(candidate.text):
            prior *= _NAVIGATION
        if self._definition and not self._definition.search(candidate.text):
            prior *= self._mention
        if not self._wants_releases and _NOTES.search(candidate.page.title):
            prior *= _RELEASE_NOTES
        return prior


def _rerankers_weight(understood: bool, *, has_vector: bool) -> float:
    if not understood:
        return _RERANKER_IN_ANOTHER_LANGUAGE
    return _RERANKER_BESIDE_MEANING if has_vector else _RERANKER_ALONE


def _share(value: float, best: float, spread: float) -> float:
    return 2 * probability((value - best) / spread)


def _is_mostly_links(text: str) -> bool:
    rest, links = _LINK.subn(" ", text)
    return links >= _FEWEST_LINKS and len(_WORD.findall(rest)) < 2 * links
