"""Reading a long page in parts: windows, its outline, and literal matches.

Every position is a character offset into the page's markdown, so each part can lead to the next.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from fetchyard.text.passages import blocks, label

# Pieces of text and their cost in tokens. The caller's tokenizer is unknown, so these err on the high side.
_PIECES = (
    (r" ?[A-Za-z]{20}", 12),  # A run this long is a code, not a word.
    (r" ?[a-z]?[b-df-hj-np-tv-xz]{4}", 3),  # And so, mostly, is a run of consonants.
    (r"[\u0410-\u044f]", 0.6),
    (r" ?[A-Z]?[a-z]{1,5}| ?[A-Z]{1,2}|[0-9]{1,2}| {1,8}(?![!-/:-~])|\n{1,2}| ?[!-/:-@\[-`{-~]{1,2}|[\0-\u052f]", 1),
    (
        r"[\u0590-\u06ff\u0900-\u097f\u0e00-\u0e7f\u1e00-\u206f\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff00-\uff5e]",
        1.5,
    ),
    (r"[\u0530-\u07ff]", 2),
    (r"[\u0800-\uffff]", 3),
    (r"(?s:.)", 4),
)
_PIECE = re.compile("|".join(f"({pattern})" for pattern, _ in _PIECES))
_COSTS = (0, *(cost for _, cost in _PIECES))
# Where a window may end, best first.
_BREAKS = tuple(map(re.compile, (r"\n\n+", r"\n", r"[.!?] |[。！？।؟]", r"\s|[，、；]")))
_UNDERLINED = re.compile(r"([^\n]+)\n(?:(=+)|--+) *\r?")
_MARK = re.compile(r"\\*(?:[^\w\\]|_)|\\+")
_CONTEXT_CHARACTERS = 160


class Part(NamedTuple):
    start: int
    end: int


class Heading(NamedTuple):
    level: int
    title: str
    start: int
    end: int
    """Where its section ends: at the next heading of its level or above."""


def count_tokens(text: str) -> int:
    """An estimate: about four characters of English to a token, and far fewer in other scripts."""
    return math.ceil(sum(_COSTS[piece.lastindex or 0] for piece in _PIECE.finditer(text)))


def window_end(text: str, within: Part, *, tokens: int, characters: int | None = None) -> int:
    """Where a window that starts `within` ends. It is never empty, and ends at a break if one is near."""
    start, end = within.start, min(within.end, within.start + characters) if characters else within.end
    spent = 0.0
    for piece in _PIECE.finditer(text, start, end):
        spent += _COSTS[piece.lastindex or 0]
        if spent > tokens:
            end = max(piece.start(), start + 1)
            break
    if end == within.end:
        return end
    earliest = end - (end - start) // 5
    breaks = (match for pattern in _BREAKS for match in [*pattern.finditer(text, earliest, end)][-1:])
    return found.end() if (found := next(breaks, None)) else end


def outline(markdown: str) -> list[Heading]:
    """The headings in order, without those inside code, quotes and lists."""
    headings: list[Heading] = []
    unclosed: list[int] = []
    for level, title, start in _heading_lines(markdown):
        while unclosed and headings[unclosed[-1]].level >= level:
            index = unclosed.pop()
            headings[index] = headings[index]._replace(end=start)
        unclosed.append(len(headings))
        headings.append(Heading(level, title, start, len(markdown)))
    return headings


def find(markdown: str, wanted: str, within: Part) -> Iterator[Part]:
    """Excerpts around the matches of literal text in any letter case, with `|` between alternatives.

    Each match is whole in one excerpt, and none overlaps another, so a search may go on from any excerpt's end.
    """
    alternatives = sorted(filter(None, map(str.strip, re.split(r"\\?\|", wanted))), key=len, reverse=True)
    pattern = re.compile("|".join(map(_literal, alternatives or [wanted])), re.IGNORECASE)
    position = within.start
    while position < within.end and (match := pattern.search(markdown, position, within.end)):
        start = max(position, match.start() - _CONTEXT_CHARACTERS)
        start = max(start, markdown.rfind("\n", start, match.start()) + 1)
        end = min(within.end, match.end() + _CONTEXT_CHARACTERS)
        if (line_end := markdown.find("\n", match.end(), end)) >= 0:
            end = line_end
        for later in pattern.finditer(markdown, match.end(), within.end):
            if later.start() >= end:
                break
            end = max(end, later.end())
        yield Part(start, end)
        position = end


def _heading_lines(markdown: str) -> Iterator[tuple[int, str, int]]:
    for block in blocks(markdown):
        if block.indent:
            continue
        if block.kind == "heading":
            marks, _, title = block.first_line.partition(" ")
            yield len(marks), label(re.sub(r" #+\s*$", "", title[:1000])), block.start
        elif block.kind == "text" and (underlined := _UNDERLINED.fullmatch(markdown, block.start, block.end)):
            yield 1 if underlined[2] else 2, label(underlined[1]), block.start


def _literal(text: str) -> str:
    """Matches the text as a reader sees it: markdown may have escaped a mark, or wrapped a line."""
    return r"\s{1,40}".join(_MARK.sub(_perhaps_escaped, word) for word in text.split()) or re.escape(text)


def _perhaps_escaped(found: re.Match[str]) -> str:
    # A run of backslashes is one counted repeat. As a row of optional ones it would backtrack exponentially.
    backslashes, mark = len(found[0]) - len(found[0].lstrip("\\")), found[0].lstrip("\\")
    return rf"\\{{{backslashes},{2 * backslashes + len(mark)}}}{re.escape(mark)}"
