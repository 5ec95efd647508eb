"""Orders candidate passages by fusing BM25 with the reranker, and groups them by page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from fetchyard.kinds.search import Passage
from fetchyard.store.pages.library import SearchablePage
from fetchyard.store.search.passage_index import IndexEntry
from fetchyard.text.passages import HEADING_SEPARATOR
from fetchyard_worker.research.ranking.code import closed
from fetchyard_worker.research.ranking.plain import plain
from fetchyard_worker.research.ranking.reranker import Report, Reranker, probability
from fetchyard_worker.research.ranking.rows import with_labelled_rows

_TRUST = {True: 0.8, False: 0.15}
"""The reranker's share of the fused score, by whether it knows the language."""
_LOGIT_SPREAD = 12
_GLANCE = 200
_ALWAYS_RERANKED, _FAR_BEHIND = 6, 0.5


@dataclass
class Candidate:
    page: SearchablePage
    entry: IndexEntry
    lexical: float
    """BM25, as a share of the best candidate's."""
    coverage: float
    """How much of the query it holds."""
    text: str = ""
    page_text: str = field(default="", repr=False, compare=False)
    """The whole page's markdown."""
    reopening: str = ""
    """The fence of a block of code that began before the text."""
    logit: float | None = None
    understood: bool = False
    """Whether `logit` comes from a model that knows its language."""
    score: float = 0

    @property
    def relevance(self) -> float | None:
        return None if self.logit is None else probability(self.logit)

    @property
    def passage(self) -> Passage:
        start, end, heading = self.entry[:3]
        fenced = None if (markdown := self.markdown) == self.text else markdown
        return Passage(
            text=self.text, snapshot_id=self.page.snapshot_id, start=start, end=end, heading=heading, fenced=fenced
        )

    @property
    def markdown(self) -> str:
        """The text, with fences around code that was cut at either end."""
        return closed(self.reopening + self.text)

    @property
    def setting(self) -> str:
        return setting_of(self.page.title, self.entry.heading)

    @property
    def reading(self) -> str:
        """What the reranker reads."""
        return reading_of(self.page.title, self.entry.heading, self.text)


def reading_of(title: str, heading: str, text: str) -> str:
    """A passage as the models read it. A change here needs a new `READING_FORMAT`, since stored vectors rest on it."""
    return f"{setting_of(title, heading)}: {plain(with_labelled_rows(text, heading))}"


def setting_of(title: str, heading: str) -> str:
    """Where a passage stands, for a model to read before it."""
    return ". ".join((title[:80], *(name for name in heading.split(HEADING_SEPARATOR)[-2:] if name not in title)))


def shortlist(candidates: Sequence[Candidate], depth: int, pages: int, per_page: int) -> list[Candidate]:
    """The `depth` best but for those far behind, and what it takes to give the best `pages` pages their passages."""
    wanted = set(list(dict.fromkeys(candidate.page.snapshot_id for candidate in candidates))[:pages])
    taken: Counter[str] = Counter()
    chosen = []
    for position, candidate in enumerate(candidates):
        page = candidate.page.snapshot_id
        has_a_chance = position < depth and (position < _ALWAYS_RERANKED or candidate.lexical >= _FAR_BEHIND)
        if has_a_chance or (page in wanted and taken[page] < per_page):
            taken[page] += 1
            chosen.append(candidate)
    return chosen


def rerank(reranker: Reranker, query: str, candidates: list[Candidate], report: Report) -> list[Candidate]:
    texts = [candidate.reading for candidate in candidates]
    understood = report.understood = reranker.understands(query, texts)
    # Another language takes a model several times the tokens, for a score that counts for little.
    logits = reranker.logits(query, texts if understood else [text[:_GLANCE] for text in texts], report)
    understood = understood and logits is not None
    scores = fuse([candidate.lexical for candidate in candidates], logits, understood)
    for position, candidate in enumerate(candidates):
        candidate.score, candidate.understood = scores[position], understood
        candidate.logit = logits[position] if logits else None
    return sorted(candidates, key=lambda candidate: -candidate.score)


def fuse(first_stage: Sequence[float], logits: Sequence[float] | None, understood: bool) -> list[float]:
    """Scores from 0 to 1. Unlike fusion by rank, it lets a wide margin in either ranking count for more."""
    if not logits:
        return list(first_stage)
    best, trust = max(logits), _TRUST[understood]
    return [
        trust * 2 * probability((logit - best) * 2 / _LOGIT_SPREAD) + (1 - trust) * share
        for share, logit in zip(first_stage, logits, strict=True)
    ]


def by_page(ranked: Sequence[Candidate]) -> dict[str, list[Candidate]]:
    """By snapshot id, in the order of each page's best passage."""
    pages: dict[str, list[Candidate]] = {}
    for candidate in ranked:
        pages.setdefault(candidate.page.snapshot_id, []).append(candidate)
    return pages
