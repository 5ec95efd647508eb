"""Cuts markdown into passages along its structure, so that a term stays with its definition."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fetchyard.text.terms import without_link_targets

MAX_PASSAGE = 1500
HEADING_SEPARATOR = " > "
_TARGET = 750
_SHORT = 200
_MOST_PASSAGES = 50_000
"""Roughly. A huge page of tiny sections would otherwise hold up the database while it is indexed."""
_LONGEST_LABEL = 120
_FIRST_TERM_LEVEL = 7

_LINE = re.compile(r"^((?:[ >]++|[^\S\n])*+)(\S[^\n]*)", re.MULTILINE)
_OPENING = re.compile(
    r"(?:[-*+] |\d{1,9}[.)] )*(?P<fence>`{3,}(?=[^`]*$)|~{3,})|(?P<heading>#{1,6}) |(?P<item>[-*+] |\d{1,9}[.)] )|\|"
)
_ASIDE = re.compile(r"(note|tip|warning|caution|important|see also)\W*$", re.IGNORECASE)
_MARKUP = re.compile(r"[`*\[\]¶]|\\(?=\W|_)")
_ARGUMENTS = re.compile(r"(?<=\w)\(.*")
# Where a block that is too long may be cut, best first.
_BREAKS = tuple(map(re.compile, (r"\n[ >]*\n", r"\n", r"[.!?]\s|[。！？।؟]", r"[,;:]\s|[，、；]", r"\s")))


class Span(NamedTuple):
    start: int
    end: int
    headings: tuple[str, ...]
    """The headings and defined terms that it stands under, outermost first."""
    table_header: str = ""
    """For rows that were cut off from the top of their table."""


class Block(NamedTuple):
    kind: Literal["heading", "term", "item", "row", "code", "text"]
    start: int
    end: int
    indent: int
    first_line: str


def blocks(markdown: str) -> Iterator[Block]:
    """Paragraphs, list items, table rows, headings and fences. A term is an item whose first line ends in a break."""
    held: Block | None = None
    end = 0
    fence = ""
    for line in _LINE.finditer(markdown):
        margin, text = line.groups()
        if fence:
            if text.startswith(fence) and not text.rstrip().strip(fence[0]):
                fence = ""
            end = line.end()
            continue
        opening = None if text[0].isalpha() else _OPENING.match(text)
        if opening or not held or line.start() > end + 1 or held.kind in ("heading", "row", "code"):
            if held:
                yield Block(held.kind, held.start, end, held.indent, held.first_line)
            fence = (opening and opening["fence"]) or ""
            held = Block(_kind(opening, text), line.start(2), 0, len(margin), text)
        end = line.end()
    if held:
        yield Block(held.kind, held.start, end, held.indent, held.first_line)


def _kind(opening: re.Match[str] | None, text: str) -> Literal["heading", "term", "item", "row", "code", "text"]:
    if not opening:
        return "text"
    if opening["fence"]:
        return "code"
    if opening["heading"]:
        return "heading"
    if opening["item"]:
        is_name = text[2:3] in "`*" and text[-1] == text[2:3] and text.count(text[-1] * (1 + (text[-1] == "*"))) == 2
        return "term" if text[0] == "-" and (text.endswith("  ") or is_name) else "item"
    return "row"


def cut(markdown: str) -> list[Span]:
    """Passages in order. None overlaps another, and none is longer than MAX_PASSAGE."""
    spans: list[Span] = []
    trail: list[tuple[int, str]] = []
    headings: tuple[str, ...] = ()
    table_header = ""
    previous: Block | None = None
    for block in blocks(markdown):
        moved = _follow(trail, block)
        in_table = block.kind == "row" and previous is not None and previous.kind == "row"
        if not in_table:
            table_header = label(block.first_line).strip("| ") if block.kind == "row" else ""
        if moved:
            headings = tuple(name for _, name in trail)
        if previous and _joins(markdown, spans[-1], previous, block, moved):
            last = spans.pop()
            span = Span(last.start, block.end, headings, last.table_header)
        else:
            span = Span(block.start, block.end, headings, table_header if in_table else "")
        spans += _pieces(markdown, span) if span.end - span.start > MAX_PASSAGE else (span,)
        previous = block
    return spans


def label(line: str) -> str:
    """A heading or a term as plain text."""
    return _MARKUP.sub("", without_link_targets(line[:1000])).strip()[:_LONGEST_LABEL]


def _follow(trail: list[tuple[int, str]], block: Block) -> bool:
    """Bring the trail of headings and terms up to this block, and say whether it changed."""
    level, name = _FIRST_TERM_LEVEL + block.indent, ""
    if block.kind == "heading" and not block.indent:
        marks, _, rest = block.first_line.partition(" ")
        if not _ASIDE.match(rest):
            level, name = len(marks), label(rest)
    elif block.kind == "term":
        name = _ARGUMENTS.sub("", label(block.first_line[2:]))
    moved = bool(name)
    while trail and trail[-1][0] >= level:
        trail.pop()
        moved = True
    if name:
        trail.append((level, name))
    return moved


def _joins(markdown: str, span: Span, previous: Block, block: Block, moved: bool) -> bool:
    size = block.end - span.start
    if size < len(markdown) // _MOST_PASSAGES:
        return True
    if previous.kind == "heading":
        return previous.end - span.start < _TARGET
    if moved or size > MAX_PASSAGE:
        return False
    if block.kind == "heading":
        return span.end - span.start < _SHORT
    introduced = block.kind == "code" or markdown[previous.end - 1] in ":："
    return size <= _TARGET or introduced or span.end - span.start < _SHORT


def _pieces(markdown: str, span: Span) -> Iterator[Span]:
    start = span.start
    while (left := span.end - start) > MAX_PASSAGE:
        # Even pieces, so that the last is not a scrap.
        reach = start + min(MAX_PASSAGE, left // -(-left // 1000) + 200)
        breaks = (match for pattern in _BREAKS for match in [*pattern.finditer(markdown, start + 400, reach)][-1:])
        end = found.end() if (found := next(breaks, None)) else reach
        yield span._replace(start=start, end=start + len(markdown[start:end].rstrip()))
        start = end
        while start < span.end and markdown[start].isspace():
            start += 1
    if start < span.end:
        yield span._replace(start=start)
