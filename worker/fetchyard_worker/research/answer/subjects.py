"""Finds the command or table row that a paragraph speaks of, in the page above it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fetchyard.text.passages import label
from fetchyard.text.terms import terms_of
from fetchyard_worker.research.answer.sentences import Sentence, sentences
from fetchyard_worker.research.ranking.bm25 import Query
from fetchyard_worker.research.ranking.code import reopening
from fetchyard_worker.research.ranking.rows import is_header

REFERS_BACK = re.compile(
    r"(this|these|that|those|it|its|they|their|he|she|his|her|however|otherwise|instead|but|thus|therefore"
    r"|such|if so)\b",
    re.IGNORECASE,
)
# A paragraph that starts in lower case goes on with the sentence that the command began.
_POINTS_UP = re.compile(
    r"^[a-z]|^Here\b|(?i:\b(?:above|preceding|previous|this|that) (?:command|example|query|statement|code|call|line)"
    r"|\b(?:command|example|query|statement|code)s? above)"
)
_END_ROW = re.compile(r"\b(first|last) (?:row|entry)\b", re.IGNORECASE)
_LOOK_BACK, _MOST_CODE, _MOST_BETWEEN, _MOST_ROWS_BETWEEN = 20_000, 800, 300, 1500


class Subject(NamedTuple):
    parts: list[Sentence]
    """To quote before the paragraph's sentences, with offsets into the page."""
    table_header: str = ""
    explained_below: bool = False
    """The page puts explanations after their commands here, so the next command is another matter."""


def subject_of(markdown: str, start: int, end: int) -> Subject | None:
    """What the prose from `start` to `end` explains."""
    before = _sentences_before(markdown, start, end)
    own = next((part for part in before if part.end > start), None)
    if not own or own.kind != "text":
        return None
    above = [part for part in before if part.start < own.block]
    between = [part for part in before if part.block == own.block and part.end <= start]
    if not above or start - own.block > _MOST_BETWEEN:
        return None
    prose = markdown[own.block : end]
    if above[-1].kind == "row":
        subject = _row(markdown, above, prose)
    else:
        subject = _command(markdown, above, prose, introduces=_introduces(markdown, own))
    return subject and subject._replace(parts=[*subject.parts, *between])


def _sentences_before(markdown: str, start: int, end: int) -> list[Sentence]:
    first = markdown.rfind("\n", 0, max(start - _LOOK_BACK, 0)) + 1
    return [part.moved(first) for part in sentences(markdown[first:end], reopening(markdown, first))]


def _introduces(markdown: str, part: Sentence) -> bool:
    """Whether its paragraph ends in a colon."""
    paragraph = re.split(r"\n[ >]*\n", markdown[part.start : part.start + _LOOK_BACK], maxsplit=1)[0]
    return paragraph.rstrip().endswith((":", "："))


def _command(markdown: str, above: Sequence[Sentence], prose: str, *, introduces: bool) -> Subject | None:
    """A command and its output may be two blocks."""
    first = len(above)
    while first and above[first - 1].kind == "code" and above[-1].end - above[first - 1].start <= _MOST_CODE:
        first -= 1
    if not (code := list(above[first:])):
        return None
    introduced = first > 0 and markdown[above[first - 1].end - 1] in ":："
    code_terms = terms_of(markdown[code[0].start : code[-1].end].partition("\n")[2], english=True).split()
    shares_words = bool(Query.parse(prose).weights.keys() & code_terms)
    if REFERS_BACK.match(prose) or _POINTS_UP.search(prose) or (not introduces and (shares_words or not introduced)):
        return Subject(code, explained_below=not (introduced or introduces))
    return None


def _row(markdown: str, above: Sequence[Sentence], prose: str) -> Subject | None:
    """The row whose first cell the prose names, or which it calls the first or the last."""
    rows: list[Sentence] = []
    for header in reversed(above):
        if header.kind != "row":
            return None
        if is_header(markdown, header.end):
            break
        rows.insert(0, header)
    else:
        return None
    words = f" {terms_of(prose, english=True)} "
    keys = {row: terms_of(markdown[row.start : row.end].split("|")[1], english=True) for row in rows}
    named = [row for row, key in keys.items() if len(key) > 1 and f" {key} " in words]
    if not named and (which := _END_ROW.search(prose)):
        named = rows[:1] if which[1].lower() == "first" else rows[-1:]
    if not named or above[-1].end - (row := max(named, key=lambda row: len(keys[row]))).start > _MOST_ROWS_BETWEEN:
        return None
    return Subject([row], label(markdown[header.start : header.end]).strip("| "))
