"""Finds the sentences of markdown. A table row, a term and a block of code each count as one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fetchyard.text.passages import blocks

_SKIPPED = r"`[^`\n]*`|\]\([^)\s\[]*+\)"
_MARKS = r"(?:[ ]?\[\d+(?:[,;–-] ?\d+)*\])*"
_END = re.compile(rf"{_SKIPPED}|(?P<end>[.!?][\"”’')*]*{_MARKS}\.?(?=\s+[^\sa-z])|[。！？।؟][”」』）]*{_MARKS})")
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|cf|approx|fig|no|dr|mr|mrs|ms|prof|st|inc|ltd|jr|bzw|ca|nr|z\. ?b)|(?<![\w'’])(?-i:[A-Z]))$",
    re.IGNORECASE,
)
# German writes "am 3. Mai" and "im 19. Jahrhundert".
_ORDINAL = re.compile(r"\b(?:am|im|vom|zum|dem|den|der|des|das|die|bis|und|ab) \d{1,3}$", re.IGNORECASE)
_BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)]) +")


class Sentence(NamedTuple):
    start: int
    end: int
    kind: str
    """As `passages.Block.kind`."""
    block: int
    """Where its block starts."""

    def moved(self, by: int) -> "Sentence":
        return Sentence(self.start + by, self.end + by, self.kind, self.block + by)


def sentences(markdown: str, reopening: str = "") -> Iterator[Sentence]:
    """`reopening` is the fence of a block of code that the markdown starts in."""
    shift = len(reopening)
    for start, end, kind, block in _sentences(reopening + markdown):
        if start >= shift or any(map(str.isalnum, markdown[: end - shift])):
            yield Sentence(max(start - shift, 0), end - shift, kind, block - shift)


def _sentences(markdown: str) -> Iterator[Sentence]:
    for block in blocks(markdown):
        start, kind = block.start, str(block.kind)
        if kind in ("item", "term") and (bullet := _BULLET.match(markdown, start)):
            start = bullet.end()
        if kind == "term":
            line_end = block.start + len(block.first_line)
            yield from _trimmed(markdown, Sentence(start, line_end, kind, block.start))
            start, kind = line_end, "text"
        if kind in ("item", "text"):
            for match in _END.finditer(markdown, start, block.end):
                before = markdown[max(start, match.start() - 12) : match.start()]
                if match["end"] and not (match[0] == "." and (_ABBREVIATION.search(before) or _ORDINAL.search(before))):
                    yield from _trimmed(markdown, Sentence(start, match.end(), kind, block.start))
                    start = match.end()
        yield from _trimmed(markdown, Sentence(start, block.end, kind, block.start))


def _trimmed(markdown: str, sentence: Sentence) -> Iterator[Sentence]:
    text = markdown[sentence.start : sentence.end]
    if any(character.isalnum() for character in text):
        start = sentence.end - len(text.lstrip("\n\t >" if sentence.kind == "text" else None))
        yield sentence._replace(start=start, end=sentence.start + len(text.rstrip()))
