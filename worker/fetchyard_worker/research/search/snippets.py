"""The few words of a passage that show why it was found."""

from fetchyard.text.terms import reads_as_english, terms_of
from fetchyard_worker.research.answer.sentences import sentences
from fetchyard_worker.research.ranking.bm25 import Query, Scorer
from fetchyard_worker.research.ranking.plain import plain

_LENGTH = 300


def snippet_of(passage: str, query: str) -> str:
    """It starts at the sentence from which its length takes in most of the query."""
    parts = [plain(passage[sentence.start : sentence.end]) for sentence in sentences(passage)] or [plain(passage)]
    windows = [shorten(" ".join(parts[first : first + 12]), _LENGTH) for first in range(len(parts))]
    bodies = [terms_of(window, english=reads_as_english(query)) for window in windows]
    scorer = Scorer.over(Query.parse(query), bodies)
    return windows[max(range(len(windows)), key=lambda at: scorer.coverage(bodies[at]))]


def shorten(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    space = text.rfind(" ", length - 30, length)
    return text[: space if space > 0 else length - 1] + "…"
